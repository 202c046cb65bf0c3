"""Everything learned from more than one sample."""
