"""Checking a study, or a checksum file, without trusting it."""
