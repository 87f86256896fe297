"""The `offcuts` command, one file a subcommand."""
