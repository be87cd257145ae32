"""One module per method, each with `compute(endpoint, sample)`."""
