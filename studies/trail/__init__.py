"""A study's audit trail, as administrators read it."""
