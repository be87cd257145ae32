"""Regression by formula, and its short spellings."""
