"""Drivers that do what a front end does before a turn."""
