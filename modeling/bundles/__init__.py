"""A study as it may be shared: approved, redacted text with sharing consent, and the runs that were made on it."""
