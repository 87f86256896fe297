from collections.abc import Iterator, Sequence

from ....base.values import items, mapping, string, whole_number
from ....host.machine import Machine
from ...findings import Cut, Told
from ...parsing.causes import NO_CONNECTION, SERVER_FAULT, TIMED_OUT, TOO_LARGE, Cause
from ...rule import Rule, on
from ...tracking.trackers.model_calls import Attempt, AttemptFailed, CallSettled
from ..shared.failures import by_cause, cause_in, fix_for, times

AGGREGATORS = ("openrouter", "nous")


def detect(event: AttemptFailed) -> Iterator[Cut]:
    """A turn that dies fires no further hook, so this is the last chance to say why."""
    attempts, most, spent, machine = event
    kind = (attempts[-1].cause or Cause()).kind
    if kind == TOO_LARGE:  # Hermes compacts and tries again, or gives up at once if that gains nothing
        yield from by_cause(attempts, certain=False)
    elif spent:
        made = sum(attempt.route == attempts[-1].route for attempt in attempts)
        starts_over = made <= most * further_rounds(machine, attempts, kind)
        yield from by_cause(attempts, certain=not starts_over and not backup_left(machine, attempts))


def further_rounds(machine: Machine, attempts: Sequence[Attempt], kind: str) -> int:
    """How often Hermes waits out an outage and spends its retries anew."""
    if kind not in (NO_CONNECTION, TIMED_OUT, SERVER_FAULT):
        return 0
    route = attempts[-1].route
    new_client = kind != SERVER_FAULT and route == attempts[0].route and route[1] not in AGGREGATORS
    return new_client + (whole_number(machine.setting("agent.auto_recovery_cycles")) or 0)


def backup_left(machine: Machine, attempts: Sequence[Attempt]) -> bool:
    backups = [*items(machine.setting("fallback_providers")), machine.setting("fallback_model")]
    models = {string(mapping(backup).get("model")) for backup in backups} - {""}
    return bool(models - {attempt.route[0] for attempt in attempts})


RULE = Rule(
    id="reply-failed",
    title="A reply failed, and the message may not say why",
    topic="model",
    told=Told.USER,
    emitter="agent/turn_api_error.py",
    happens="When every attempt at a model call fails, the turn ends with an error about the last attempt. What the "
    "earlier ones met, such as the empty account that sent Hermes to a backup, can be missing from it.",
    fix="mend the cause that `/limits why` names.",
    gaps="No hook says that a turn has died. The finding is made at an error that Hermes will not retry, and is "
    "withdrawn if an attempt answers after all. It is only possible while a backup is untried, while compacting "
    "might help, or while Hermes may start over after an outage. "
    "A refused connection looks like a dropped one. The matrix proves the causes dead key, no "
    "credit, model not loaded, rate limit, request too large and lost connection; the others come from reading.",
    checks=[on(AttemptFailed, detect)],
    tell=lambda cut: f"the reply {'failed' if cut.certain else 'may have failed'}: {cause_in(cut)}{times(cut)}",
    fix_for=fix_for,
    deserves_card=lambda cut: cut.certain,
    is_running_total=True,
    withdrawn_by=[CallSettled],
)
