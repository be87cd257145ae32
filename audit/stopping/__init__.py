"""Stopping rules: their keys and checks, the looks, and inference that allows for them."""
