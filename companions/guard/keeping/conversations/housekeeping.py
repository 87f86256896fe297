"""The forms in which Hermes ends, reopens and tidies any conversation, whether it rests or not."""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

OF_A_SESSION = re.compile(r"ended_at|end_reason|expiry_finalized|auto_archived|(?:last|git|handoff|compression)_.*")
INDEX = ("display_identity", "display_order")  # of a message
OF_A_MESSAGE = (*INDEX, "display_metadata")
SLACK_SECONDS = 600
RECOVERABLE = re.compile(r"agent_close|superseded_by_resume|.*orphan.*")  # the ends that a gateway takes back unasked
HANDOFF_STATES = ("pending", "running", "completed", "failed")
Row = Mapping[str, Any]


class Singly(NamedTuple):
    """Hermes writes this to one conversation at a time: at somebody's word, or with a new reading of the clock."""

    column: str
    instant: float = 0.0


Form = bool | Singly  # False if Hermes never writes it, and True if it does to any number of rows


def of_a_session(column: str, old: Row, new: Row, began: float) -> Form:
    was, value = old[column], new[column]
    if column in ("ended_at", "end_reason"):
        return _of_an_ending(old, new, began)
    if column == "expiry_finalized":  # a gateway's
        return value == 1 and (bool(new.get("session_key")) or new.get("source") != "cli" or Singly(column))
    if column == "auto_archived":
        return Singly(column) if value == 0 else value == 1 and bool(new.get("archived")) and not old.get("archived")
    if column.startswith("last_"):
        return _of_activity(column, old, new, began)
    if column.startswith("git_"):
        return _of_git(column, old, new)
    if column.startswith("handoff_"):
        state, platform, error = (new.get(f"handoff_{each}") for each in ("state", "platform", "error"))
        fits = state in HANDOFF_STATES and _is_text(platform) and (error is None) != (state == "failed")
        return fits and ((old.get("handoff_state"), state) == ("running", "failed") or Singly(column))
    if column.endswith(("_streak", "_count")):
        return isinstance(value, int) and value >= 0 and Singly(column)
    if column.endswith(("_until", "_deadline")):
        return (value is None or _is_number(value)) and Singly(column)
    return was is None or Singly(column)


def _of_an_ending(old: Row, new: Row, began: float) -> Form:
    at, reason = new.get("ended_at"), new.get("end_reason")
    if at is None:
        return reason is None and (bool(RECOVERABLE.fullmatch(str(old.get("end_reason")))) or Singly("ended_at"))
    if at == old["ended_at"]:
        return reason == "superseded_by_repair"
    return _is_now(at, began) and _is_text(reason) and ("orphan" in str(reason) or Singly("ended_at", at))


def _of_activity(column: str, old: Row, new: Row, began: float) -> Form:
    value = new[column]
    if column == "last_read_at" and value == 0:  # marked as unread
        return Singly(column)
    if column in ("last_read_at", "last_activity_at"):
        return _is_now(value, began) and Singly(column, value)
    if column in ("last_activity_description", "last_activity_provenance"):  # they go with the time, or are cleared
        has_a_new_time = old.get("last_activity_at") != new.get("last_activity_at")
        return isinstance(value, str) and (has_a_new_time or (value in ("", "unknown") and Singly(column)))
    return old[column] is None or Singly(column)


def _of_git(column: str, old: Row, new: Row) -> Form:
    was, value = old[column], new[column]
    if column == "git_metadata_generation":
        return isinstance(value, int) and value > (was if isinstance(was, int) else 0) and Singly(column)
    if value is None:  # only when the folder is set
        return any(old.get(each) != new.get(each) for each in ("cwd", "git_metadata_generation"))
    return _is_text(value) and ((column == "git_repo_root" and not was and bool(new.get("cwd"))) or Singly(column))


def of_metadata(old: Row, new: Row, *, is_in_use: bool) -> Form:
    """Anybody may react to any message. The rest of it is written as the message is."""
    was, now = (_decoded(each["display_metadata"]) for each in (old, new))
    if was is None or now is None:
        return now is not None and is_in_use
    reactions, _ = now.pop("reactions", None), was.pop("reactions", None)
    if was == now:
        return bool(reactions) or Singly("display_metadata")
    return is_in_use and (bool(now) or any(old[each] != new[each] for each in old if each not in OF_A_MESSAGE))


def fits_the_index(column: str, new: Row) -> bool:
    """A trigger blanks both of its columns, and the next reader fills them in."""
    identity, order = (new.get(each) for each in INDEX)
    if column == "display_identity":
        return identity is None or (isinstance(identity, bytes) and len(identity) == 32)
    return isinstance(order, int) or (order is None and identity is None)


def _decoded(text: Any) -> dict[str, Any] | None:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        return value if isinstance(value := json.loads("{}" if text is None else text), dict) else None
    return None


def _is_now(value: Any, began: float) -> bool:
    return _is_number(value) and began - SLACK_SECONDS < value < time.time() + SLACK_SECONDS


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)
