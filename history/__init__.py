"""Stored conversations, turned into the events that the detectors read."""
