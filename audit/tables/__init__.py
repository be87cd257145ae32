"""Columns of records and results, with a batch axis."""
