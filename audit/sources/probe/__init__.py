"""Asking language models, with every call on the record."""
