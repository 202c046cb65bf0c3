"""The published methods, one module each. Free of Django."""
