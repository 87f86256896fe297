"""Finds, pins and installs builds of Hermes."""
