"""Folds, fitting, held-out scores and their statistics. Every method runs through this. Free of Django."""
