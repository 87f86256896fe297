"""What the panes show and do."""

from typing import Any

from .. import commands, reports
from ..errors import GuardError
from ..keeping import auditing
from . import host

FAULTS = (GuardError, OSError)
MOST_EVENTS = 50


def move_in() -> None:
    """An older dashboard loads no plugin's hooks, and its writes would look like a stranger's."""
    if not host.has_loaded_the_guard():
        auditing.listen(host.store())


def overview() -> dict[str, Any]:
    store = host.capped_store()
    status = reports.status(store, host.version())
    return status | reports.log(store, MOST_EVENTS) | {"warnings": list(commands.warnings_in(status))}


def diff(number: int) -> dict[str, Any]:
    return reports.diff(host.store(), number)


def command(*words: str) -> dict[str, Any]:
    answer = commands.answer(host.capped_store(), words, host.version(), in_a_chat=True)
    return {"text": answer.text, "ok": not answer.status, "can_force": answer.data.get("can_force", False)}
