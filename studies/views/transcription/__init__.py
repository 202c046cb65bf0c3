"""The list of transcripts, one transcript's page, and what its editor asks for."""
