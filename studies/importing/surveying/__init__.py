"""The first pass over an import, which writes nothing: who is in it, what it says, and what must be asked."""
