"""Keeping people out of git: pseudonyms, withheld tables and erasure."""
