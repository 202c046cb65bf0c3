"""Redact stored samples, and record what reviewers decide about them."""
