"""The REST API. Its routes call the same functions as the pages, behind the same access rules."""
