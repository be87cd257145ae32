"""Data gathered elsewhere: from a file's cells to typed records."""
