"""One small reader for each tool's export."""
