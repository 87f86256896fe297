"""Scenarios about images."""
