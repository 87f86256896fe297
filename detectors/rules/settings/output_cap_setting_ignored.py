from collections.abc import Iterator

from ....base.values import whole_number
from ...findings import Cut, Told
from ...rule import Rule, never, on
from ...tracking.trackers.exchanges import SentWithoutCap


def detect(event: SentWithoutCap) -> Iterator[Cut]:
    if cap := whole_number(event.machine.setting("model.max_tokens")):
        yield Cut(None, cap, "tokens of reply")


RULE = Rule(
    id="output-cap-setting-ignored",
    title="`model.max_tokens` is not sent",
    topic="settings",
    told=Told.NOBODY,
    emitter="agent/agent_init.py",
    happens="Hermes leaves the configured output cap out of its requests, so the route's own default decides how long "
    "a reply can be.",
    fix="set the cap on the model's server, where it has such a setting.",
    gaps="It is read from the agent's own cap at a session's first request, and was recorded on the chat wire alone.",
    checks=[on(SentWithoutCap, detect)],
    tell=lambda cut: f"the configured cap of {cut.total:,} tokens on a reply was not sent to the provider",
    deserves_card=never,  # a reply that it cuts off has one
)
