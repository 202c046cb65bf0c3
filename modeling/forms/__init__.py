"""The forms of the analysis and measures pages."""
