"""Scenarios about commands and scripts."""
