"""Scenarios about what goes into the prompt."""
