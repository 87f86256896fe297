"""What the scenarios about the system prompt share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....host import wires
from ....host.channels import PROMPT_CHANNELS
from ...inputs.dye import Text
from ...inputs.recipes import Input
from ...measures.count import Count, Shape
from ...scenario import Case, Format, Ladder, Role
from ...script import DONE, call

RULES = ".hermes.md"
WIRES = tuple(wires.WIRES)
BESIDE_THE_HOOKS = "|".join(PROMPT_CHANNELS)


def prompted(text: Text, shape: Shape, name: str = RULES, beside: Mapping[str, Input] | None = None) -> Case:
    return Case("", [DONE], [Count(text, [shape], call=None)], files={name: text, **(beside or {})})


def persona(text: Text, shape: Shape) -> Case:
    return Case("", [DONE], [Count(text, [shape], call=None)], home={"SOUL.md": text})


def in_subfolder(text: Text, *shapes: Shape) -> Case:
    files: dict[str, Input] = {"sub/AGENTS.md": text, "sub/note.txt": "A note."}
    return Case("", [call("read_file", path="sub/note.txt")], [Count(text, shapes)], files=files)


def on_each_wire(witness: Case, hit: Case, on_chat: Sequence[Case], ladder: Ladder | None = None) -> list[Format]:
    """`ladder` takes the place of the witness and the hit on the chat wire."""
    formats = []
    for wire in WIRES:
        pair = [witness.named(witness.name, Role.WITNESS, wire=wire), hit.named(hit.name, Role.FAR_OVER, wire=wire)]
        if wire == "chat":
            cases = [*(() if ladder else pair), *on_chat]
            formats.append(_format(wire, ladder, cases, "pre_api_request.request_messages"))
        else:
            formats.append(_format(wire, None, pair, "pre_api_request.system_prompt"))
    return formats


def _format(wire: str, ladder: Ladder | None, cases: Sequence[Case], hook: str) -> Format:
    rungs = ladder and replace(ladder, make=lambda size: _with_prompt(ladder.make(size)))
    return Format(wire, rungs, list(map(_with_prompt, cases)), visible_through=[f"{hook}|{BESIDE_THE_HOOKS}"])


def _with_prompt(case: Case) -> Case:
    return replace(case, channels=PROMPT_CHANNELS)
