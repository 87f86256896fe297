"""Rules about what goes into the prompt."""
