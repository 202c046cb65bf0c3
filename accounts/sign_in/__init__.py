"""The ways to sign in, and what keeps a session valid."""
