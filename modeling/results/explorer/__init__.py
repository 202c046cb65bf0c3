"""A run's patterns, passages and neighbours, arranged for a reader."""
