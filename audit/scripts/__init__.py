"""Scripts, notebooks and Inspect tasks that run as they are: what goes in, what comes out, and what is kept."""
