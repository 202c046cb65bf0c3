"""Find identifiers in text and choose surrogates for them. Free of Django."""
