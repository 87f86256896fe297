"""The curator inside a running Hermes."""
