"""What may leave a study, how people are described in it, and the record of who took it."""
