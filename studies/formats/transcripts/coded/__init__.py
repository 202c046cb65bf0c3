"""CHAT and SALT, whose transcribers code morphemes, mazes and errors."""
