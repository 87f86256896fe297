"""The one error that every layer raises for a person to read."""


class OffcutsError(Exception):
    """Something could not run. The message is one line: the cause, then what to try."""
