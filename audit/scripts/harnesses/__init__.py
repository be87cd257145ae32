"""Programs that carry out one trial. Each gets its settings as JSON in its argument, and the trial's on its input."""
