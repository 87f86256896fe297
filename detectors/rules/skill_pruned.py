import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..events import Hook, ToolResult
from ..findings import Cut, Finding, Told
from ..rule import Rule, on_result
from ..values import leading_object, string, text_in
from ._compaction_marks import summary_in
from ._histories import Change, on_change
from ._outlines import Call, skill_asked_for

STATES, LOADS = "skill-pruned", "skill-pruned loads"
LOADED, LOST, RELOADED = "loaded", "lost", "reloaded"
MOST_SKILLS = 500
RELOAD = re.compile(r"skill_view\(name='([^'\n]{1,200})'\)")
MARKER = re.compile(r"^(?:- )?\[SKILL_PRUNED:[^\]\n]{0,100}?" + RELOAD.pattern, re.MULTILINE)
HEADER = "[Skills pruned during compression — reload before acting on these tasks]\n"
TASK_LIST = "[Your active task list was preserved across context compression]"
NAME = re.compile(r"\w[\w.: -]*")  # an ellipsis is not a name


class Load(NamedTuple):
    call_id: str
    chars: int
    after: str = ""  # the call that had loaded it before, if no hook has shown the conversation since


def name_of(asked: str) -> str:
    """A skill can be asked for with or without its category."""
    name = asked.strip().rpartition("/")[2]
    return name if NAME.fullmatch(name) else ""


def note_load(memory: dict[str, Any], asked: str, call_id: str, result: Mapping[str, Any]) -> None:
    name, content = name_of(asked), string(result.get("content"))
    states = memory.setdefault(STATES, {})
    if name and content and call_id and (name in states or len(states) < MOST_SKILLS):
        states[name] = LOADED if states.get(name, LOADED) == LOADED else RELOADED
        loads = memory.setdefault(LOADS, {})
        loads[name] = Load(call_id, len(content), loads[name].call_id if name in loads else "")


def watch_loads(result: ToolResult) -> tuple[()]:
    note_load(result.memory, skill_asked_for(result.tool, result.arguments), result.call_id, result.data)
    return ()


def detect(change: Change, hook: Hook) -> Iterator[Cut]:
    states: dict[str, str] = hook.memory.setdefault(STATES, {})
    loads: dict[str, Load] = hook.memory.setdefault(LOADS, {})
    named = dict(sign for message in change.fresh for sign in signs_in(message, change, hook.memory))
    for name, load in list(loads.items()):
        row = change.now.rows.get(load.call_id)
        if row.form in ("stub", "demoted") if row else name in named or change.summary:
            states[name] = LOST
            del loads[name]
            yield Cut(0, load.chars, "chars", subject=name, tool="skill_view", call_id=load.call_id)
        elif not row:  # the user took the turn back
            del loads[name], states[name]
        elif load.after:
            loads[name] = load._replace(after="")
            # Where requests show no messages, a loss and its reload come to light together, in unknown order.
            if hook.name == "post_llm_call" and any(gone.name == load.after for gone in change.removed):
                states[name] = RELOADED
                yield Cut(0, load.chars, "chars", certain=False, subject=name, tool="skill_view", call_id=load.after)
    for name, certain in named.items():
        if name and name not in states and len(states) < MOST_SKILLS:
            states[name] = LOST
            yield Cut(0, None, "chars", certain=certain, subject=name, tool="skill_view")


def signs_in(message: Mapping[str, Any], change: Change, memory: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """The skills that a message says were lost, and whether only Hermes can have said it. Notes earlier loads too."""
    if message.get("role") == "tool":
        call_id = string(message.get("tool_call_id"))
        asked = change.now.calls.get(call_id, Call()).skill
        if asked and change.now.rows[call_id].form in ("stub", "demoted"):
            yield name_of(asked), True
        elif asked and name_of(asked) not in memory[STATES]:  # before this process began
            note_load(memory, asked, call_id, leading_object(text_in(message.get("content"))))
    elif change.now.compacted:
        text = text_in(message.get("content"))
        names = MARKER.findall(summary_in(message))
        if message.get("role") == "user" and HEADER in text and (text.startswith(HEADER) or TASK_LIST in text):
            names += RELOAD.findall(text.rpartition(HEADER)[2].partition("\n")[0])
        yield from ((name_of(name), False) for name in names)


def reloaded(finding: Finding, later: ToolResult) -> bool:
    load = later.memory.get(LOADS, {}).get(finding.cut.subject)
    return load is not None and load.call_id == later.call_id


def tell(cut: Cut) -> str:
    size = f" ({cut.total:,} chars)" if cut.total else ""
    return f"a compaction {'took' if cut.certain else 'may have taken'} this skill's instructions{size} from the model"


RULE = Rule(
    id="skill-pruned",
    title="Compaction takes a loaded skill's instructions away",
    topic="context",
    told=Told.MODEL,
    emitter="agent/context_compressor.py",
    happens="A loaded skill is a tool result like any other, so a compaction stubs it or summarises it away. Newer "
    "builds leave the model a marker that asks for a reload, but only for larger skills. Older ones leave none. The "
    "user is not told which skills went.",
    fix="ask the agent to load the skill again, and then to check its open tasks against it.",
    gaps="A skill that came in by a slash command or was preloaded is not followed. Of a skill loaded before the "
    "plugin was watching, only Hermes's own signs tell: a stub, a marker in the summary or the reload header. The "
    "last two are `possible`, and name 20 skills at most, so their absence is no all-clear.",
    checks=[on_result(watch_loads, "skill_view"), *on_change(detect)],
    tell=tell,
    made_good_by=reloaded,
    rest=lambda finding: f"Load the skill {finding.cut.subject} again, then check your open tasks against it.",
)
