"""Looks into what is missing: its text, what stands in it, and whether the turn was about it."""
