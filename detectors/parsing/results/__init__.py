"""Reads the calls and results of Hermes's tools."""
