"""The panels that show what a method relied on. Free of Django."""
