"""Scenarios about reading and searching files."""
