"""What is stored about a run, as typed and versioned records. Free of Django."""
