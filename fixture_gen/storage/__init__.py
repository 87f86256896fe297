"""How recordings are kept on disk, and when they go stale."""
