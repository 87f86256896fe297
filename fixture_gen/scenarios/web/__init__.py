"""Scenarios about the web tools."""
