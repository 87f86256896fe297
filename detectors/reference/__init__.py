"""Limits that no detector covers. One file a topic, each with a list named `LIMITS`."""
