"""How the sweep gets a text through each tool that can run offline."""

from collections.abc import Callable
from dataclasses import replace

from ...fixture_gen.inputs.dye import Text
from ...fixture_gen.rig import probe
from ...fixture_gen.scenario import Case
from ...fixture_gen.scenarios.shared.subagents import GOAL
from ...fixture_gen.scenarios.shared.vision import BLIND_MODEL, SMALL, load, seeing
from ...fixture_gen.script import Ask, Found, Reply, Web, call

URL = "https://example.test/page"
SKILL = "---\nname: dyed\ndescription: Dye.\n---\n"
RENAMED = PROCESS_NAMES, TO_DO_NAMES = ("process", "process_manage"), ("todo", "todo_list")  # a build has one of each
# A larger diff is spilled. Its preview holds a path, which a recording shortens, so that no rule would know it.
LARGEST = {"patch": 90_000}
Maker = Callable[[Text], Case]  # whose last call returns the text


def _with_file(step: Reply, *toolsets: str) -> Maker:
    return lambda text: Case("", [step], [], files={"input.txt": text}, toolsets=toolsets)


def _in_the_background(tool: str, action: str, **arguments: int) -> Maker:
    process = Found("proc_[0-9a-f]{12}")
    script = [call("terminal", command="cat input.txt", background=True), call(tool, action="wait", session_id=process)]
    script += [call(tool, action=action, session_id=process, **arguments)]
    return lambda text: Case("", script, [], files={"input.txt": text}, toolsets=["terminal"])


def _of_a_skill(files: Callable[[str], dict[str, str]], step: Reply) -> Maker:
    return lambda text: Case("", [step], [], home=files(text.text()), toolsets=["skills"])


def _patch(text: Text) -> Case:
    step = call("patch", path="input.txt", old_string="old", new_string=text)
    return Case("", [step], [], files={"input.txt": "old\n"}, toolsets=["file"])


def _to_do(tool: str) -> Maker:
    return lambda text: Case(
        "", [call(tool, todos=[{"id": "1", "content": text, "status": "pending"}])], [], toolsets=["todo"]
    )


def _delegation(text: Text) -> Case:
    script, report = [call("delegate_task", goal=GOAL)], {GOAL: [Reply(text)]}
    return Case("", script, [], subagents=report, toolsets=["delegation", "file"], exact=False, driver="delegation")


def _recalled(text: Text) -> Case:
    script = Ask("Tell me about zebras."), Reply(text), Ask(), call("session_search", query="zebras")
    return Case(
        "", script, [], toolsets=["session_search"], stored=True, driver="separate_sessions", helper=Reply(text)
    )


def _described(text: Text) -> Case:
    return replace(seeing([SMALL], [load(SMALL)], [], config=BLIND_MODEL), helper=Reply(text))


TOOLS: dict[str, Maker] = {
    "terminal": _with_file(call("terminal", command="cat input.txt"), "terminal"),
    "read_file": _with_file(call("read_file", path="input.txt"), "file"),
    "search_files": _with_file(call("search_files", pattern="red", path="input.txt", limit=10_000), "file"),
    "patch": _patch,
    "execute_code": _with_file(
        call("execute_code", code="print(open('/sandbox/work/input.txt').read())"), "code_execution", "file"
    ),
    "a plugin's tool": _with_file(call("probe_read", path="input.txt"), probe.TOOLSET),
    "web_extract": lambda text: Case("", [call("web_extract", urls=[URL])], [], web=Web({URL: text}), toolsets=["web"]),
    "web_search": lambda text: Case(
        "", [call("web_search", query="dye")], [], web=Web(hits=1, snippet=f" {text.text()}"), toolsets=["web"]
    ),
    "skill_view": _of_a_skill(lambda text: {"skills/dyed/SKILL.md": SKILL + text}, call("skill_view", name="dyed")),
    "a skill's file": _of_a_skill(
        lambda text: {"skills/dyed/SKILL.md": SKILL, "skills/dyed/references/a.md": text},
        call("skill_view", name="dyed", file_path="references/a.md"),
    ),
    "delegate_task": _delegation,
    "session_search": _recalled,
    "vision_analyze": _described,
    **{tool: _in_the_background(tool, "log", limit=100_000) for tool in PROCESS_NAMES},
    **{tool: _to_do(tool) for tool in TO_DO_NAMES},
}
