"""Seeded turns that fetch natural text through every text tool."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from natural.corpus import KINDS

from offcuts.fixture_gen.rig.sandbox import WORK
from offcuts.fixture_gen.script import Found, Reply, call, call_id, together

TOOLSETS = ("file", "terminal", "code_execution", "web", "skills", "probe")
SMALLEST, LARGEST = 300, 260_000
STEPS = 8
LIMITS = {
    "tool_output.max_bytes": (8_000, 20_000, 80_000),
    "tool_output.max_line_length": (120, 500, 5_000),
    "tool_output.max_lines": (300, 3_000),
    "file_read_max_chars": (20_000, 60_000),
    "web.extract_char_limit": (4_000, 40_000),
    "model.context_length": (65_536, 131_072),
}
SCRIPTS = {
    "print": "print(open({path!r}).read(), end='')",
    "subprocess": "import subprocess\nsubprocess.run({command!r}, shell=True)",
    "stderr, failing": "import sys\nsys.stderr.write(open({path!r}).read())\nsys.exit(1)",
    "stderr": "import sys\nprint(open({path!r}).read(), end='', file=sys.stderr)",
}
WORD = re.compile(r"[^\W\d_]{4,12}")
Texts = Callable[[str, int, str], str]  # gives a text of a kind and a size, for a seed


class Fetch(NamedTuple):
    """One call, and what it would bring if nothing were cut."""

    way: str
    kind: str
    asked: str
    whole: str = ""  # the source, where the call asks for only a part of it
    by_line: bool = False  # the tool numbers each line
    searched: str = ""
    pattern: str = ""


@dataclass
class NaturalTurn:
    seed: str = ""
    texts: dict[str, str] = field(default_factory=dict)  # by their own seeds
    script: list[Reply] = field(default_factory=list)
    fetches: dict[str, Fetch] = field(default_factory=dict)  # by call id
    files: dict[str, str] = field(default_factory=dict)
    home: dict[str, str] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)


class TurnMaker:
    def __init__(self, texts: Texts, seed: str, process_tool: str) -> None:
        self._texts, self._chance, self._process_tool = texts, random.Random(seed), process_tool
        self._turn, self._calls = NaturalTurn(seed), 0

    def make(self, steps: int = STEPS) -> NaturalTurn:
        chance, turn = self._chance, self._turn
        turn.config["compression.enabled"] = False
        if chance.random() < 0.5:
            turn.config |= {key: chance.choice(LIMITS[key]) for key in chance.sample(sorted(LIMITS), 3)}
        ways = [self._read, self._search, self._print, self._script, self._extract, self._skill, self._plugin]
        weights = [3, 3, 3, 3, 2, 1, 2]
        for _ in range(steps):
            luck = chance.random()
            if luck < 0.15:
                turn.script += self._in_the_background()
            elif luck < 0.3:  # sizes at which only the step's budget cuts
                chosen = chance.choices(ways, weights, k=chance.randint(3, 7))
                turn.script.append(together(*(way(*self._text(20_000, 70_000)) for way in chosen)))
            else:
                chosen = chance.choices(ways, weights, k=chance.choice((1, 1, 2, 3)))
                turn.script.append(together(*(way(*self._text()) for way in chosen)))
        return turn

    def _text(self, least: int = SMALLEST, most: int = LARGEST) -> tuple[str, str]:
        """Each text and its call have a chance of their own, so that another text changes no other call."""
        seed = f"{self._turn.seed}.{len(self._turn.texts)}"
        self._chance = random.Random(f"call {seed}")
        kind, chars = self._chance.choice(KINDS), math.exp(self._chance.uniform(math.log(least), math.log(most)))
        self._turn.texts[seed] = self._texts(kind, int(chars), seed)
        return kind, self._turn.texts[seed]

    def _call(self, fetch: Fetch | None, tool: str, **arguments: Any) -> Reply:
        self._calls += 1
        if fetch:
            self._turn.fetches[call_id(self._calls)] = fetch
        return call(tool, **arguments)

    def _file(self, text: str, folder: str = "") -> str:
        name = f"{folder}text{len(self._turn.files)}.txt"
        self._turn.files[name] = text
        return name

    def _command(self, text: str) -> str:
        """One in three does not name the file, as a program's own output has none to compare with."""
        name = self._file(text)
        return f"cat {WORK}/{name[:-1]}?" if self._chance.random() < 1 / 3 else f"cat {WORK}/{name}"

    def _read(self, kind: str, text: str) -> Reply:
        lines, page = text.splitlines(keepends=True), {}
        if self._chance.random() < 0.4:
            page = {"offset": self._chance.randint(1, len(lines)), "limit": self._chance.choice((40, 600, 5_000))}
            lines = lines[page["offset"] - 1 :][: page["limit"]]
        return self._call(
            Fetch("read_file", kind, "".join(lines), text, True), "read_file", path=self._file(text), **page
        )

    def _search(self, kind: str, text: str) -> Reply:
        chance, words = self._chance, WORD.findall(text) or ["absent"]
        word = chance.choice(words if chance.random() < 0.5 else sorted(Counter(words)))
        pattern = word if chance.random() < 0.7 else f"{word}|{chance.choice(words)}"
        matching = [line for line in text.splitlines(keepends=True) if re.search(pattern, line)]
        options = chance.choice([{}, {}, {}, {"context": 1}, {"context": 3}, {"limit": 200}])
        folder = f"tree{len(self._turn.files)}/"
        is_hidden = chance.random() < 0.1
        path = self._file(text, folder + ".hidden/" * is_hidden)
        self._file("-\n", folder)
        fetch = Fetch(
            "search_files, hidden" if is_hidden else "search_files", kind, "".join(matching), "", True, text, pattern
        )
        return self._call(fetch, "search_files", pattern=pattern, path=folder if is_hidden else path, **options)

    def _print(self, kind: str, text: str) -> Reply:
        return self._call(Fetch("terminal", kind, text), "terminal", command=self._command(text))

    def _script(self, kind: str, text: str) -> Reply:
        way, command = self._chance.choice(sorted(SCRIPTS)), self._command(text)
        code = SCRIPTS[way].format(path=f"{WORK}/{list(self._turn.files)[-1]}", command=command)
        return self._call(Fetch(f"execute_code, {way}", kind, text), "execute_code", code=code)

    def _extract(self, kind: str, text: str) -> Reply:
        url = f"http://127.0.0.1/page{len(self._turn.pages)}"
        self._turn.pages[url] = text
        return self._call(Fetch("web_extract", kind, text), "web_extract", urls=[url])

    def _skill(self, kind: str, text: str) -> Reply:
        name = f"skill{len(self._turn.home)}"
        self._turn.home[f"skills/{name}/SKILL.md"] = f"---\nname: {name}\ndescription: Notes.\n---\n{text}"
        return self._call(Fetch("skill_view", kind, text), "skill_view", name=name)

    def _plugin(self, kind: str, text: str) -> Reply:
        tool = self._chance.choice(("probe_read", "mcp_probe_read"))
        return self._call(Fetch(tool, kind, text), tool, path=self._file(text))

    def _in_the_background(self) -> Sequence[Reply]:
        kind, text = self._text()
        steps = [self._call(None, "terminal", command=self._command(text), background=True)]
        started = Found(r'"Background process started", "session_id": "(proc_\w+)"')
        for action in ("wait", *self._chance.choice([(), ("log",), ("poll",)])):
            fetch = Fetch(f"process, {action}", kind, text)
            steps.append(self._call(fetch, self._process_tool, action=action, session_id=started))
        return steps
