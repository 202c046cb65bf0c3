"""Features of one redacted text. Free of Django."""
