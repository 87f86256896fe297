class GuardError(Exception):
    """Its text is for the user."""
