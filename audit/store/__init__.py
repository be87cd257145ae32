"""The ledger on disk and in git, and the rules of the gate."""
