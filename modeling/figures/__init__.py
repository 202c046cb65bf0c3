"""Plotly figures as plain dicts, drawn from a run's summary. Free of Django."""
