"""Whom an id names, the order of their visits, and who is sealed in a holdout."""
