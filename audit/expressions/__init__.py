"""The expression language: syntax, types, bounds and evaluation."""
