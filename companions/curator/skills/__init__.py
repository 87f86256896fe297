"""Reads skills and compares them. Nothing here writes, or needs Hermes, a model or a network."""
