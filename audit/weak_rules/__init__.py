"""Rules that would hold too easily. Filing refuses them, unless a prediction says `despite`."""
