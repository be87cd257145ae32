"""The logs of evaluation harnesses, as one row for each model, task, item and epoch."""
