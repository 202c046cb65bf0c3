"""Features of one recording. Free of Django."""
