"""A test set's items, which a design crosses with its factors. The file is hashed, and never stored."""
