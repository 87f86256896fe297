"""Finds losses without reading any marker, by comparing two things that should hold the same text."""
