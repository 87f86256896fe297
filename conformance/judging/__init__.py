"""Turns recordings into verdicts, and compares builds."""
