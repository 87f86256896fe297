"""Where a turn's user is, and whether a card may go there."""

LOCAL = frozenset({"cli", "tui", "desktop"})
# A program reads these replies, or nobody does.
SCHEDULER = "cron"
UNATTENDED = frozenset({"", "api_server", SCHEDULER, "subagent", "webhook"})


def takes_cards(surface: str, mode: str) -> bool:
    """In a chat a card is a real message that a whole group sees, so there it must be switched on."""
    return mode != "off" and (surface in LOCAL or (mode == "on" and surface not in UNATTENDED))
