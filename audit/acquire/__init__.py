"""Getting records: trials, model calls and imported tables."""
