"""Rules about the web tools."""
