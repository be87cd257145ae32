"""Measures of how well a model, a judge or a rater does, alone or against another."""
