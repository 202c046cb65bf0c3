"""The discourse measures that one text decides alone, a module for each family."""
