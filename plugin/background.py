"""Work that must not hold up a turn."""

import contextvars
import threading
from collections.abc import Callable


def briefly(action: Callable[[], object], seconds: float) -> bool:
    """Run `action` on a thread of its own, and wait a little. Returns whether it finished in that time."""
    # Hermes keeps the session and the profile in context variables.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(action,), name="offcuts", daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()
