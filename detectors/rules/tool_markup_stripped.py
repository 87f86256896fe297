import re
from collections.abc import Iterator

from ..events import Hook
from ..findings import Cut, Told
from ..rule import Rule, on_hook
from ..values import items, mapping, string, whole_number

ID = "tool-markup-stripped"
CLOSING_TAG = re.compile(r"</(?:tool_calls?|tool_result|function(?:_calls?)?)>", re.IGNORECASE)
SLACK = 60  # trimmed white space, and the tags around inline reasoning


def at_reply(hook: Hook) -> tuple[()]:
    # Where the reply's own text comes with the hook, it can confirm or rule out what the lengths suggest.
    text = getattr(hook.payload.get("assistant_message"), "content", None)
    has_markup = bool(CLOSING_TAG.search(text)) if isinstance(text, str) else None
    hook.turn_memory[ID] = whole_number(hook.payload.get("assistant_content_chars")) or 0, has_markup
    return ()


def at_answer(hook: Hook) -> Iterator[Cut]:
    written, has_markup = hook.turn_memory.pop(ID, (0, False))
    answer, history = string(hook.payload.get("assistant_response")), items(hook.payload.get("conversation_history"))
    if has_markup is False or not history or CLOSING_TAG.search(answer):
        return
    # Inline reasoning leaves the answer too, but is kept beside it.
    row = mapping(history[-1])
    reasoning = "" if has_markup else string(row.get("reasoning"))
    missing = written - (len(string(row.get("content"))) or len(answer)) - len(reasoning)
    if missing > (0 if has_markup else SLACK):
        yield Cut(0, missing, "chars", certain=bool(has_markup))


RULE = Rule(
    id=ID,
    aliases=["text-tool-call-markup-stripped"],
    title="A tool call written as text is removed, and never runs",
    topic="model",
    told=Told.NOBODY,
    emitter="agent/agent_runtime_helpers.py",
    happens="A model or server without working tool calls writes them into its reply as tagged text. Hermes deletes "
    "such blocks from the answer and from the conversation, runs nothing, and ends the turn.",
    fix="switch on tool-call parsing in the model's server, or pick a model that can call tools with /model.",
    gaps="Only a turn's last reply is examined. Recordings hold the reply's length and not its text, so the matrix "
    "proves the possible finding, which other removed text can also cause. With the text the finding is certain, and "
    "its size includes any inline reasoning.",
    checks=[on_hook(at_reply, "post_api_request"), on_hook(at_answer, "post_llm_call")],
    tell=lambda cut: (
        f"the model {'wrote' if cut.certain else 'may have written'} a tool call as text, "
        f"and Hermes removed {cut.total:,} chars of the reply without running anything"
    ),
    deserves_card=lambda cut: cut.certain,
)
