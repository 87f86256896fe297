"""Scenarios about compaction."""
