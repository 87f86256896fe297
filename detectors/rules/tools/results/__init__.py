"""Rules about the result of any tool."""
