"""Seeds from a drand beacon, which did not exist at filing."""
