"""Reads `state.db`."""
