"""Checksum files, as other tools write them."""
