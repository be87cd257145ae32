"""Simulated societies."""
