"""Find the speakers and times of a typed transcript from what repeats at the start and the end of its lines."""
