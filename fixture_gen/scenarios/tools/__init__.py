"""Scenarios about tools."""
