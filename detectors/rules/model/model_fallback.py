from collections.abc import Iterator

from ...findings import Cut, Told
from ...rule import Rule, on
from ...tracking.trackers.model_calls import BackupAnswered
from ..shared.failures import cause_in, cut_for, fix_for

SWITCHES, LATER_TURNS = "switches", "later turns"


def detect(event: BackupAnswered) -> Iterator[Cut]:
    if event.later_turns:
        yield cut_for(event.cause, event.later_turns, LATER_TURNS, subject=event.model, told=Told.NOBODY)
    else:
        yield cut_for(event.cause, 1, SWITCHES, subject=event.model)


def tell(cut: Cut) -> str:
    if cut.unit.startswith(LATER_TURNS):
        return f"a backup model is still answering, since the main one failed: {cause_in(cut)}"
    return f"a backup model answered, because the main one failed: {cause_in(cut)}"


RULE = Rule(
    id="model-fallback",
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
    checks=[on(BackupAnswered, detect)],
    tell=tell,
    fix_for=fix_for,
    # At the switch, where Hermes's own line may lack the cause, and at the first turn that stays.
    deserves_card=lambda cut: cut.seen == 1,
)
