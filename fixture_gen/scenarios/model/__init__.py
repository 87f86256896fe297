"""Scenarios about model calls."""
