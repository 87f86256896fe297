"""Reads a POSIX shell command as bash would."""
