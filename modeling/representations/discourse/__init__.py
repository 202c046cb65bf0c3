"""The discourse features that are learned from a corpus: LSA, k-near and n-gram models."""
