"""Reads tables that were gathered elsewhere, by the types that the protocol declares."""
