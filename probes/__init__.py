"""Wordings, encoders and societies whose agents are language models."""
