"""Read the files that sites have into plain records. Free of Django."""
