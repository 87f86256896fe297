class CuratorError(Exception):
    """Its text is for the user."""
