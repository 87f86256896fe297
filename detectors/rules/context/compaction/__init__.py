"""Rules about compaction."""
