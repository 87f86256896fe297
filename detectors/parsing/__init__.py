"""Reads what Hermes hands over: results, messages, markers and file formats. Nothing here keeps state."""
