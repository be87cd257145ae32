"""What a draft would say of simulated data."""
