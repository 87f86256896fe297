"""Rules about commands and scripts."""
