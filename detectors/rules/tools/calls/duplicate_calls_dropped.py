from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, never, on
from ....tracking.trackers.tool_calls import CallsDropped


def detect(event: CallsDropped) -> Iterator[Cut]:
    # Surplus delegations are dropped too, by another limit.
    if event.witness and "delegate_task" not in event.kept.values():
        yield Cut(len(event.kept), event.made, "calls", tool=event.kept[event.witness], call_id=event.witness)


RULE = Rule(
    id="duplicate-calls-dropped",
    title="Identical calls in one reply run only once",
    topic="tools",
    told=Told.NOBODY,
    emitter="run_agent.py",
    happens="Where one reply makes the same call several times, all but the first are removed before anything runs, "
    "and from the conversation too. That matters only where repeating has an effect, such as pressing a key twice.",
    fix="ask the agent to make such calls one at a time.",
    gaps="It compares the number of calls in the reply with the number kept, so it names a call of that reply and not "
    "the one that was repeated. Replies that also delegate are passed over, and stored history holds no trace.",
    checks=[on(CallsDropped, detect)],
    tell=lambda cut: f"only {cut.seen:,} of the {cut.total:,} calls in one reply ran; the rest were repeats",
    deserves_card=never,
)
