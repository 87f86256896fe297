"""The subcommands for those who build on Hermes, or change it."""
