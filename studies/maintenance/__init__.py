"""Work on the whole installation: rotating the key, and compacting the database."""
