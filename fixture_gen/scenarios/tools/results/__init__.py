"""Scenarios about the result of any tool."""
