"""Tables of features that were computed elsewhere: reading, storing and looking them up."""
