"""Sealed files: test sets that only so many protocols may read."""
