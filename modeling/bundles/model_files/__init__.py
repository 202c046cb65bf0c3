"""A locked run as one file of weights, which scores new people at any installation."""
