"""Rules about reading and searching files."""
