"""Readers of transcripts and timelines, one module a format, and the choice of the speaker."""
