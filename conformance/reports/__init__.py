"""Writes verdicts and recordings out for people."""
