"""The example study. Its people, sites and texts are generated from a seed; none is real."""
