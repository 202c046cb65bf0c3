"""Fit a method inside one training fold, and score the people whom it has not seen. Free of Django."""
