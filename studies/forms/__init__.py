"""The forms and list filters of a study's pages."""
