"""Estimates with their intervals, and tests. Free of Django."""
