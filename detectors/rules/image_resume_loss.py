from collections.abc import Iterator, Mapping
from typing import Any

from ..events import Hook
from ..findings import Cut, Told
from ..messages import Step, steps_newest_first
from ..rule import Rule, on_hook
from ..values import items, mapping, string
from ._image_census import ATTACHED, LOADED, left_out
from ._image_counts import carriers_in, held_by

ID = "image-resume-loss"
PLACEHOLDER = "\n[screenshot]"
HANDLE = "\n[Image attached"
IMAGE_TOOLS = ("vision_analyze", "browser_vision", "computer_use")
RELOADED = "reloaded between turns"


def is_flattened(message: Mapping[str, Any]) -> bool:
    return string(message.get("content")).endswith(PLACEHOLDER)


def images_lost_in(step: Step) -> int:
    # The oldest builds store a row without its tool's name.
    calls = [string(row.get("tool_call_id")) for row in step.rows if is_flattened(row)]
    functions = step.calls() if calls else {}
    return sum(functions.get(call, {}).get("name") in IMAGE_TOOLS for call in calls)


def count(event: Hook) -> list[Cut]:
    history = items(event.payload.get("conversation_history"))
    flattened = [message for message in map(mapping, history) if is_flattened(message)]
    texts = [message["content"] for message in flattened if message.get("role") == "user"]
    attached = sum(min(text.count(PLACEHOLDER), text.count(HANDLE)) for text in texts)
    loaded = sum(map(images_lost_in, steps_newest_first(history))) if len(flattened) > len(texts) else 0
    known, lost = event.memory.get(ID), attached + loaded
    event.memory[ID] = lost
    if lost > (known or 0):
        kept = held_by(carriers_in(history[:-1])).count  # the last message is the new one
        kind = RELOADED if known is not None else ATTACHED if attached else LOADED
        event.turn_memory[ID] = Cut(kept, kept + lost, "images", kind=kind)
    return []


def report(event: Hook) -> Iterator[Cut]:
    """Stored history has these placeholders whether or not it was ever resumed, so only a live request counts."""
    if ID in event.turn_memory:
        yield event.turn_memory.pop(ID)


RULE = Rule(
    id=ID,
    aliases=["history-rebuild-drops-images"],
    title="A conversation that is read back from the store has lost its images",
    topic="images",
    told=Told.NOBODY,
    emitter="run_agent.py, as it writes to hermes_state.py",
    happens="The session store keeps the word `[screenshot]` in place of each image. A resumed session gets that word, "
    "beside text which still says that the image is there.",
    fix="attach the image again, or ask the agent to load it again.",
    gaps="An attachment is known by the line that names its file, so one that was sent without that line is missed. "
    "A card is shown once after a resume, whether or not the answer needed the image, and none where a host reads the "
    "store between turns.",
    checks=[on_hook(count, "pre_llm_call"), on_hook(report, "pre_api_request")],
    tell=lambda cut: f"the conversation came back from the session store without {left_out(cut)}",
    deserves_card=lambda cut: cut.kind == ATTACHED,
)
