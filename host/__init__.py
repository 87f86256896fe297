"""Facts about a Hermes install: its homes, its config, its fingerprint, its hooks and its wires."""
