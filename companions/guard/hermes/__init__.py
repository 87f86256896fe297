"""The guard inside a running Hermes."""
