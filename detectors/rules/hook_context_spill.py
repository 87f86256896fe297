import re
from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told, share
from ..follow_ups import read_the_copy
from ..rule import Rule, on_hook
from ..values import NUMBER, items, mapping, number, text_in, whole_number

ID = "hook-context-spill"
HEADING = re.compile(
    rf" output truncated — ({NUMBER}) chars; full content (?:saved to ([^\n]{{1,4096}})|[^\n]{{1,80}})\]\n"
    r"--- head ---\n"
)
TAIL = "\n--- tail ---\n"
DEFAULT_END = 500


def detect(hook: Hook) -> Iterator[Cut]:
    # Context joins the user's message, which is the last one only in a turn's first request.
    if hook.turn_memory.get(ID):
        return
    hook.turn_memory[ID] = True
    messages = items(hook.payload.get("request_messages"))
    text = text_in(mapping(messages[-1]).get("content")) if messages else ""
    typed = text_in(hook.payload.get("user_message"))
    for heading in HEADING.finditer(text):
        head, tail, total = _kept(hook, "head"), _kept(hook, "tail"), number(heading[1])
        if text.startswith(TAIL, heading.end() + head) and total > head + tail and heading[0] not in typed:
            kept = text[heading.end() : heading.end() + head + len(TAIL) + tail]
            kind, hook.memory[ID] = "again" if ID in hook.memory else "first", True
            yield Cut(head + tail, total, "chars", kind=kind, saved=heading[2] or "", kept=kept)


def _kept(hook: Hook, end: str) -> int:
    return whole_number(hook.machine.setting(f"hooks.output_spill.preview_{end}")) or DEFAULT_END


RULE = Rule(
    id=ID,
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
    checks=[on_hook(detect, "pre_api_request")],
    tell=lambda cut: f"the model saw {share(cut)} of the context that a plugin added",
    # Such a plugin adds as much in every turn, and one card says it all.
    deserves_card=lambda cut: cut.kind == "first",
    made_good_by=read_the_copy,
)
