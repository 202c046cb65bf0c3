"""Classifiers and their grids. Free of Django."""
