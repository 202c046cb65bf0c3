"""spaCy pipelines: fetch, load, run. Free of Django."""
