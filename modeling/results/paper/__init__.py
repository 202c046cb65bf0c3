"""What a paper needs from a run: its methods in words, the TRIPOD+AI checklist and the table of scores."""
