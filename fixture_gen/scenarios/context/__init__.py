"""Scenarios about the context."""
