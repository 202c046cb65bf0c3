"""From uploaded files to published rows: start, survey, store, redact, publish."""
