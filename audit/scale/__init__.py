"""The scale audit: checklists, path tables, Levels 1 and 2, and forecasts."""
