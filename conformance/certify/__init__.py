"""Proves what works of anybody's plugin, on each build."""
