"""Estimators particular to the two studies."""
