"""An upload's files: archives, encodings, what their paths say, and which recording goes with which."""
