from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule
from ._attempts import Attempt, Route, once_answered
from ._causes import Cause, fix_for, named

ID = "model-fallback"
REPORTED = f"{ID} reported"
SWITCHES, LATER_TURNS = "switches", "later turns"


class Backup(NamedTuple):
    route: Route
    cause: Cause  # what the main model met
    later_turns: int = 0


def detect(attempts: Sequence[Attempt], hook: Hook) -> Iterator[Cut]:
    main, answered = attempts[0].route, attempts[-1].route
    backup: Backup | None = hook.memory.get(ID)
    if answered != main:
        causes = [attempt.cause for attempt in attempts if attempt.route == main]
        hook.memory[ID] = backup = Backup(answered, causes[-1] or Cause())
        hook.turn_memory[REPORTED] = True
        yield backup.cause.cut(1, SWITCHES, subject=answered[0])
    elif backup and backup.route != answered:
        del hook.memory[ID]
    elif backup and REPORTED not in hook.turn_memory:
        hook.memory[ID] = backup = backup._replace(later_turns=backup.later_turns + 1)
        hook.turn_memory[REPORTED] = True
        yield backup.cause.cut(backup.later_turns, LATER_TURNS, subject=answered[0], told=Told.NOBODY)


def tell(cut: Cut) -> str:
    if cut.unit.startswith(LATER_TURNS):
        return f"a backup model is still answering, since the main one failed: {named(cut)}"
    return f"a backup model answered, because the main one failed: {named(cut)}"


RULE = Rule(
    id=ID,
    aliases=["fallback-switch-sticky"],
    title="A backup model answers, and can stay",
    topic="model",
    told=Told.USER,
    emitter="agent/chat_completion_helpers.py",
    happens="When the main model fails, the next entry of `fallback_providers` takes over for the rest of the turn. "
    "After a rate limit or an empty account it also keeps the turns that begin within a cool-down of a minute or "
    "more. Most builds print a line at the switch, and none at those later turns.",
    fix="mend the cause that `/limits why` names, then go back to the main model with /model.",
    gaps="Without the `api_request_error` hook the cause is unknown. A switch after empty replies is missed, and so "
    "is a backup with the main model's name and provider. Choosing the backup's model with /model right after a "
    "switch passes for staying on it.",
    checks=once_answered(detect),
    tell=tell,
    fix_for=fix_for,
    # At the switch, where Hermes's own line may lack the cause, and at the first turn that stays.
    deserves_card=lambda cut: cut.seen == 1,
    supersedes=["reply-failed"],
)
