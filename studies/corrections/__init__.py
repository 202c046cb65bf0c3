"""Keep a study right as its data is corrected: who said what, what follows from it, merging, and open doubts."""
