"""The donation game, played by language models."""
