from collections.abc import Iterator

from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.tool_calls import CallNeverRan


def detect(call: CallNeverRan) -> Iterator[Cut]:
    yield Cut(0, 1, "calls", tool=call.tool)


RULE = Rule(
    id="broken-call-dropped",
    title="A call whose arguments are not JSON never runs",
    topic="tools",
    told=Told.NOBODY,
    emitter="run_agent.py; later agent/message_sanitization.py",
    happens="When Hermes cannot repair a call's arguments, it throws the reply away and sends the same request again. "
    "The model is not told, so it may then answer as if the call had been made.",
    fix="check that the work was done, and ask for it again in smaller steps if it was not.",
    gaps="A call is reported only if its tool does not run later in the turn. Its name comes from Hermes's log, whose "
    "line names no session, so it is missed while several turns run in one process.",
    checks=[on(CallNeverRan, detect)],
    tell=lambda cut: "this call never ran, because its arguments were not JSON",
)
