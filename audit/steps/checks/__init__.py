"""The sections of `audit verify`, one in each file."""
