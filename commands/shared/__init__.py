"""What several subcommands, and /limits, have in common."""
