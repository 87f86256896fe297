"""Verdicts and standing: all that the running plugin needs of the harness."""
