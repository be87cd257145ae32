"""What the record shows about whether a run's data were known before its filing, and which attempt it is."""
