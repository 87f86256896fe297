"""Scenarios about words that a model gets in place of an image or a video."""
