"""Rules about the context."""
