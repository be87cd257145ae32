"""Protocols: their models, how they are read, and what makes them valid."""
