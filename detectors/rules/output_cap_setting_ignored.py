from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, never, on_hook
from ..values import whole_number

ID = "output-cap-setting-ignored"


def detect(hook: Hook) -> Iterator[Cut]:
    if ID not in hook.memory:  # the first request of a session settles it
        hook.memory[ID] = cap = whole_number(hook.machine.setting("model.max_tokens"))
        if cap and hook.payload.get("max_tokens", cap) is None:
            yield Cut(None, cap, "tokens of reply")


RULE = Rule(
    id=ID,
    title="`model.max_tokens` is not sent",
    topic="settings",
    told=Told.NOBODY,
    emitter="agent/agent_init.py",
    happens="Hermes leaves the configured output cap out of its requests, so the route's own default decides how long "
    "a reply can be.",
    fix="set the cap on the model's server, where it has such a setting.",
    gaps="It is read from the agent's own cap at a session's first request, and was recorded on the chat wire alone.",
    checks=[on_hook(detect, "pre_api_request")],
    tell=lambda cut: f"the configured cap of {cut.total:,} tokens on a reply was not sent to the provider",
    deserves_card=never,  # a reply that it cuts off has one
)
