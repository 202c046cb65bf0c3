"""Encrypted files, uploads in transit, and the cache that pages share."""
