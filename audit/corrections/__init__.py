"""How a ledger outlives the faults of the tool that wrote it."""
