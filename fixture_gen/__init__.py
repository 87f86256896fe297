"""Runs scenarios on real Hermes builds and records what happened."""
