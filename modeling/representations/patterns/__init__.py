"""Word graphs, and the wildcard patterns that are mined from them."""
