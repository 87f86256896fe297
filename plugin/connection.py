"""Our side of Hermes's `ctx`: what this build offers, what we have registered, and what has gone wrong."""

import contextlib
import logging
import re
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..host.channels import CHANNELS
from .host import hermes_version, is_isolated, plugin_with_command

STORES_NO_CARD = re.compile(r"v?0\.(?:1[0-9]|20)\b")  # nothing but the version tells, until a reply is made
REVIEW_THREAD = "bg-review"
MOST_LOGGED_FAULTS = 3


class Connection:
    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.is_isolated = is_isolated()
        self.can_post = hasattr(ctx, "post_message") and not self.is_isolated
        self.stores_cards = not STORES_NO_CARD.match(hermes_version())
        self.hooks: dict[str, Callable[..., Any]] = {}
        self.has_middleware = self.has_prompt_section = False
        self.fired = dict.fromkeys(CHANNELS, 0)  # a `Counter` would cost each hook several microseconds
        self.faults: Counter[str] = Counter()
        self._fork_origin = getattr(ctx, "fork_origin", None)

    @property
    def command(self) -> str:
        """The slash command that reaches us."""
        return "/limits" if self.may_use_command("limits") else "/offcuts"

    @property
    def is_shared(self) -> bool:
        """Whether this process serves chats, or is a daemon that may."""
        return hasattr(self.ctx, "post_message") or self.fired["pre_gateway_dispatch"] > 0

    def may_use_command(self, name: str) -> bool:
        return plugin_with_command(name) in ("", "offcuts")

    def offer(self, method: str, *arguments: Any, **options: Any) -> bool:
        """Older builds lack some methods, and an isolated plugin host has methods that it then refuses."""
        try:
            getattr(self.ctx, method)(*arguments, **options)
        except Exception:
            return False
        return True

    def inject(self, message: str) -> bool:
        """Starts a turn with this message. False where the surface or the build cannot."""
        with contextlib.suppress(Exception):
            return self.ctx.inject_message(message) is True
        return False

    def ask(self, method: str) -> str:
        """A fact about the running session, or nothing on a build that does not give it."""
        with contextlib.suppress(Exception):
            return str(getattr(self.ctx, method)() or "")
        return ""

    def in_a_fork(self) -> bool:
        """A background review or a side question runs under the user's own session id, and is no turn of theirs."""
        return threading.current_thread().name == REVIEW_THREAD or bool(self._fork_origin and self.ask("fork_origin"))

    def guarded(self, name: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception:
            self.ignore_fault(name)
            return None

    def ignore_fault(self, name: str) -> None:
        self.faults[name] += 1
        if self.faults[name] <= MOST_LOGGED_FAULTS:
            logging.getLogger(__name__).info("Offcuts ignored a fault of its own in %s", name, exc_info=True)
