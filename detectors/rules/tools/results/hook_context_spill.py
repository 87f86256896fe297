import re
from collections.abc import Iterator

from .....base.values import NUMBER, number, whole_number
from .....host.machine import Machine
from ....findings import Cut, Told, share
from ....rule import Rule, on
from ....tracking.trackers.exchanges import MessageSent
from ....tracking.view.lacks import OnlyEnds
from ....tracking.view.sources import Kind, Name

HEADING = re.compile(
    rf" output truncated — ({NUMBER}) chars; full content (?:saved to ([^\n]{{1,4096}})|[^\n]{{1,80}})\]\n"
    r"--- head ---\n"
)
TAIL = "\n--- tail ---\n"
DEFAULT_END = 500
CONTEXT = Name(Kind.MESSAGE, "the context that a plugin added")


def detect(event: MessageSent) -> Iterator[Cut]:
    text, typed, machine = event
    for heading in HEADING.finditer(text):
        head, tail, total = _kept(machine, "head"), _kept(machine, "tail"), number(heading[1])
        middle, saved = heading.end() + head, heading[2] or ""
        if text.startswith(TAIL, middle) and total > head + tail and heading[0] not in typed:
            ends = text[heading.end() : middle], text[middle + len(TAIL) :][:tail]
            yield Cut(head + tail, total, "chars", saved=saved, lacks=[OnlyEnds(CONTEXT, *ends, total, saved)])


def _kept(machine: Machine, end: str) -> int:
    return whole_number(machine.setting(f"hooks.output_spill.preview_{end}")) or DEFAULT_END


RULE = Rule(
    id="hook-context-spill",
    aliases=["hook-context-spill-and-hook-payload-cap"],
    title="Long context from a plugin's hook is replaced by its two ends",
    topic="tools",
    told=Told.MODEL,
    emitter="tools/hook_output_spill.py",
    happens="What a `pre_llm_call` hook adds to the user's message is saved to a file if it is too long, and the model "
    "gets its start, its end and the path.",
    fix="have that plugin add less, or ask the agent to read the saved copy.",
    unproved_setting="hooks.output_spill.max_chars",
    gaps="The plugin is not named. A hook whose own text is an exact copy of such a preview passes for one, and a "
    "preview that is set to keep only one end is missed. Stored history is not examined.",
    checks=[on(MessageSent, detect)],
    tell=lambda cut: f"the model saw {share(cut)} of the context that a plugin added",
)
