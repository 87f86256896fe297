"""Has a real Hermes write one conversation in each of its formats.

To write the samples in data/transcripts again: `python tests/transcript_samples.py BUILD...`.
"""

import json
import re
import sys
from pathlib import Path

from offcuts.conformance.testing import Ask, Fail, ScriptedHermes, Text, Web, call, together
from offcuts.fixture_gen.locate import resolve_build

SAMPLES = Path(__file__).parent / "data" / "transcripts"
URLS = {f"https://example.test/{number}": f"page {number} of six" for number in range(6)}
FIRST_TURN = [
    together(call("read_file", path="line.json"), call("read_file", path="short.txt")),
    call("terminal", command="cat long.txt"),
]
SECOND_TURN = [call("web_extract", urls=list(URLS))]
CASE = {
    "files": {"line.json": Text(8_000, per_line=0), "long.txt": Text(3_000), "short.txt": "é\n</tool_response>\n"},
    "config": {"tool_output.max_bytes": 1_000, "tool_output.max_line_length": 200},
    "web": Web(URLS),
    "toolsets": ("file", "terminal", "web"),
    "fresh": True,
}
RULES = ["long-line-clamp", "terminal-head-tail", "web-url-cap"]


def trajectories(hermes):
    session = hermes.run([*FIRST_TURN, Ask("And now?"), *SECOND_TURN], agent={"save_trajectories": True}, **CASE)
    return (session.home.parent / "work" / "trajectory_samples.jsonl").read_text(encoding="utf-8")


def request_dump(hermes, wire):
    session = hermes.run([*FIRST_TURN, *SECOND_TURN, Fail(400)], wire=wire, **CASE)
    return max(session.home.rglob("request_dump_*.json")).read_text(encoding="utf-8")


def exported(hermes):
    """The session, whose home holds export.jsonl, and trace.jsonl where the build can write a trace."""
    commands = [["export.jsonl"], ["trace.jsonl", "--format", "trace"]]
    exports = [Ask("", {"argv": ["sessions", "export", f"/sandbox/home/{name}", *more]}) for name, *more in commands]
    chat = Ask("", {"argv": ["chat", "-Q", "-t", "file,terminal,web", "-q", "Go on."]})
    return hermes.run([chat, *FIRST_TURN, *SECOND_TURN, *exports], driver="hermes_command", **CASE)


def without_prose(value):
    """As in a recording, Hermes's own prompt and tool descriptions are not kept."""
    if isinstance(value, list):
        return list(map(without_prose, value))
    if not isinstance(value, dict):
        return value
    is_prompt = {value.get("role"), value.get("from")} & {"system", "developer"}
    prose = ("content", "value") if is_prompt else ("system", "system_prompt", "instructions", "tools", "tool_names")
    return {key: "(not kept)" if key in prose else without_prose(item) for key, item in value.items()}


def write_samples(hermes):
    texts = {"trajectories.jsonl": trajectories(hermes)}
    texts |= {f"dump-{wire}.json": request_dump(hermes, wire) for wire in ("chat", "anthropic", "responses")}
    home = exported(hermes).home
    texts |= {path.name: path.read_text(encoding="utf-8") for path in home.glob("[et]*.jsonl")}
    (folder := SAMPLES / hermes.build.version).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        is_lines = name.endswith(".jsonl")
        values = map(json.loads, text.splitlines() if is_lines else [text])
        lines = [json.dumps(without_prose(each), ensure_ascii=False, indent=None if is_lines else 2) for each in values]
        sandbox = re.escape(str(home.parents[1])) + r"/x+"
        (folder / name).write_text(re.sub(sandbox, "/sandbox", "\n".join(lines) + "\n"), encoding="utf-8")


if __name__ == "__main__":
    for version in sys.argv[1:]:
        with ScriptedHermes(resolve_build(version)) as scripted:
            write_samples(scripted)
