"""Drivers that connect Hermes to a stand-in for a service or a program."""
