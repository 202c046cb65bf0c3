"""From cached per-sample values to a classifier's input. Whatever they learn, they learn in `fit`. Free of Django."""
