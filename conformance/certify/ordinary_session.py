"""The session in which a plugin is watched: the everyday tools, a subagent, an approval, and a failed request."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...fixture_gen.rig.child.terms import PLUGIN_TOOLSETS
from ...fixture_gen.scenario import Case
from ...fixture_gen.script import Ask, Fail, Reply, Step, Web, call

URL, GOAL = "https://example.test/guide", "Count the herons"
SKILL = "---\nname: tidy\ndescription: Tidies notes.\n---\nKeep them short.\n"
TOOLSETS = ("file", "terminal", "web", "skills", "memory", "todo", "code_execution", "delegation", PLUGIN_TOOLSETS)
CALLS = [
    call("read_file", path="notes.txt"),
    call("search_files", pattern="heron", path="."),
    call("write_file", path="plan.txt", content="One.\n"),
    call("patch", path="plan.txt", old_string="One.", new_string="Two."),
    call("terminal", command="cat plan.txt"),
    call("terminal", command="cat absent.txt"),
    call("terminal", command="bash -c 'cat notes.txt'"),  # Hermes asks before it runs this
    call("web_extract", urls=[URL]),
    call("skill_view", name="tidy"),
    call("memory", action="add", target="memory", content="The notes are about herons."),
    call("execute_code", code="print(6 * 7)"),
    call("delegate_task", goal=GOAL),
]
# These would wait for a key that nobody presses.
UNATTENDED = {"approvals.destructive_slash_confirm": False, "display.streaming": False}


def ordinary_session(imports: Sequence[tuple[str, str]], config: Mapping[str, Any]) -> Case:
    script: list[Step] = [Ask("Tidy my notes.", {"imports": imports}), *CALLS, Reply("Tidied.")]
    script += [Ask("Thanks."), Reply("Welcome."), Ask("One more thing."), Fail(400)]
    return Case(
        "an ordinary session", script, [], files={"notes.txt": "A heron.\n"}, home={"skills/tidy/SKILL.md": SKILL},
        config={**UNATTENDED, **config}, web=Web({URL: "Herons wade."}), toolsets=TOOLSETS,
        subagents={GOAL: [Reply("One.")]}, exact=False, fresh=True, driver="certification", approvals=["once"],
    )  # fmt: skip
