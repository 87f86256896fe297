"""Runs cases on a real Hermes, in a sandbox."""
