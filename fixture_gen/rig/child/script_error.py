"""A script that asks for something which is not there."""

MISSCRIPTED = 4  # the exit status


class ScriptError(Exception):
    """Its words are all that the harness says."""
