"""The consent panel of a participant's page."""
