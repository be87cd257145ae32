"""Whole games between model agents, in which presentation can matter more than payoffs."""
