"""Preregistration that runs: file predictions in git, then let the filed rules judge them."""

__version__ = "0.1.0"
