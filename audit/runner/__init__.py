"""Carries out trials: workers, the work log, the private copy and clusters."""
