"""What the tests share: recorded cases, copies of the checkout, and a stand-in for the `ctx` that Hermes hands a plugin."""

import compileall
import contextlib
import contextvars
import functools
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.conformance.judging.shapes import example_of
from offcuts.detectors.registry import all_rules
from offcuts.evidence.verdicts import load_evidence
from offcuts.fixture_gen.measures import strings_in
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings
from offcuts.host.builds import PACKAGES, ROOT_MODULES
from offcuts.host.machine import Disk, Machine

ROOT = Path(__file__).parents[1]
LAYERS = [
    "plugin",
    "commands",
    "conformance",
    "fixture_gen",
    "history",
    "evidence",
    "detectors",
    "host",
    "base",
]  # top first
OLDEST, NEWEST, REPACKAGED = "0.13.0", "0.19.0", "0.22.2.post1"
BUILDS = [build.version for build in load_evidence().builds]
recordings_of = functools.cache(load_recordings)


def recorded(rule_id, name, build=NEWEST):
    """The recorded case whose name ends so, and its scenario's case."""
    key = next(key for key in all_scenarios()[rule_id].cases if key.endswith(name))
    return recordings_of(rule_id)[build].cases[key], all_scenarios()[rule_id].cases[key]


def findings_in(rule_id, name, build=NEWEST):
    recording, case = recorded(rule_id, name, build)
    played = replay(recording["hooks"], all_rules().values(), CaseMachine(case))
    assert played.errors == {}
    return played.findings


def history_of(rule_id, name, build=NEWEST):
    hooks = recorded(rule_id, name, build)[0]["hooks"]
    return [payload for hook, payload in hooks if hook == "post_llm_call"][-1]["conversation_history"]


def result_of(rule_id, name, build=NEWEST):
    """The last call of a recorded case: its tool, its arguments and its raw result."""
    call = [payload for hook, payload in recorded(rule_id, name, build)[0]["hooks"] if hook == "post_tool_call"][-1]
    return call["tool_name"], call["args"], call["result"]


def turn_hooks(*calls, session="session", platform="cli", turn="turn"):
    """The hooks of a turn that makes these (tool, arguments, result) calls, one a step."""
    ids = {"session_id": session, "turn_id": turn, "task_id": f"task of {session}", "platform": platform}
    history = [{"role": "user", "content": "Go on."}]
    hooks = [["pre_llm_call", ids | {"conversation_history": list(history), "is_first_turn": True}]]
    for number, (tool, arguments, result) in enumerate(calls, 1):
        call_id, text = f"{turn}_{number}", result if isinstance(result, str) else json.dumps(result)
        call = {"tool_name": tool, "args": arguments, "result": text, "tool_call_id": call_id}
        function = {"name": tool, "arguments": json.dumps(arguments)}
        history.append({"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]})
        history.append({"role": "tool", "tool_call_id": call_id, "content": text})
        hooks += [["transform_tool_result", ids | call], ["post_tool_call", ids | call]]
        hooks.append(["pre_api_request", ids | {"conversation_history": list(history)}])
    history.append({"role": "assistant", "content": "Done."})
    ending = {"conversation_history": history, "assistant_response": "Done."}
    return [*hooks, ["post_llm_call", ids | ending], ["on_session_end", ids | {"completed": True}]]


def turn_of(*calls, machine=None):
    played = replay(turn_hooks(*calls), all_rules().values(), machine or Machine())
    assert played.errors == {}
    return played.turns[0]


def findings_in_extraction(path, size):
    """What is found when Hermes says that it made one line of the workbook or document at `path`."""
    result = {"content": "1|x", "total_lines": 1, "file_size": size, "extracted_document": True}
    return turn_of(("read_file", {"path": path.name}, result), machine=Disk(path.parent)).findings


@functools.cache
def example_markers():
    """A short real hit of each format."""
    forms = [
        (form, recordings_of(rule_id)) for rule_id, scenario in all_scenarios().items() for form in scenario.formats
    ]
    examples = (example_of(form, recorded[build]) for form, recorded in forms for build in (NEWEST, REPACKAGED))
    return sorted({example.replace("\\n", "\n")[:1_200] for example in examples} - {""})


def copy_checkout(destination):
    """What a clone would hold, with uncommitted changes."""
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name)
    return destination


def compiled_copy(plugin, destination):
    """A Hermes in the sandbox writes no bytecode, and so would compile it at each start."""
    shutil.copytree(plugin, destination, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(destination, quiet=2)
    return destination


def copy_hermes(build, destination):
    """Its source, to be changed."""
    destination.mkdir(exist_ok=True)
    modules = (path for pattern in ROOT_MODULES for path in build.source.glob(pattern))
    for entry in [*(build.source / name for name in PACKAGES), *modules]:
        if entry.exists():
            shutil.copytree(entry, destination / entry.name) if entry.is_dir() else shutil.copy2(entry, destination)
    return destination


def write_plugin(folder, code, name="sample"):
    (folder / "plugin.yaml").write_text(f"name: {name}\n")
    (folder / "__init__.py").write_text(code)
    return folder


def commit_all(folder, tag="main"):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for command in (["init", "-q", "-b", "trunk"], ["add", "-A"], [*identity, "commit", "-qm", tag], ["tag", tag]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


def offcuts(*arguments, env=None, **options):
    command = [sys.executable, "-P", "-m", "offcuts.commands", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, check=False, **options)


def write_state_db(home, sessions, **records):
    """A database with Hermes's columns and one of a later schema. `records` gives further columns by session."""
    with contextlib.closing(sqlite3.connect(home / "state.db")) as database, database:
        database.executescript("""
            CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id, end_reason, started_at, system_prompt,
                                   input_tokens, output_tokens, cache_read_tokens, later);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, later, role, content, tool_call_id, tool_calls,
                                   timestamp, active, compacted);
            CREATE INDEX by_session ON messages (session_id, timestamp);
            CREATE INDEX by_activity ON messages (session_id, active, timestamp);""")
        now = time.time()
        for name, messages in sessions.items() if isinstance(sessions, dict) else sessions:
            record = {"id": name, "started_at": now, **records.get(name, {})}
            database.execute(
                f"INSERT INTO sessions ({', '.join(record)}) VALUES ({', '.join('?' * len(record))})",
                [*record.values()],
            )
            rows = [
                [name, row["role"], row.get("content"), row.get("tool_call_id"), row.get("tool_calls") and json.dumps(row["tool_calls"]),
                 row.get("timestamp", now), row.get("active", 1), row.get("compacted", 0)]
                for row in messages
            ]  # fmt: skip
            database.executemany("INSERT INTO messages VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?)", rows)
    return home / "state.db"


def processes_naming(text):
    """The command lines of live processes that hold this text."""
    lines = subprocess.check_output(["ps", "-A", "-ww", "-o", "stat=,args="], text=True).splitlines()
    return [line for line in lines if str(text) in line and not line.lstrip().startswith("Z")]


class Callbacks(list):
    """As Hermes runs them: all, even one that is added meanwhile, and the first answer wins."""

    def __call__(self, **payload):
        answers = [callback(**payload) for callback in self]
        return next(filter(None, answers), None)


class Context:
    """Takes a plugin's callbacks as the oldest Hermes does, and calls them."""

    def __init__(self):
        self.hooks, self.commands, self.shell = {}, {}, {}

    def register_hook(self, name, callback):
        self.hooks.setdefault(name, Callbacks()).append(callback)

    def register_command(self, name, handler, description="", args_hint=""):
        self.commands[name] = handler

    def register_cli_command(self, name, help, setup_fn, handler_fn):
        self.shell[name] = setup_fn, handler_fn

    def play(self, hooks, reply="Done.", *, settle=True):
        """Returns the reply that the user got and the results that the model got. `settle` waits for the ledger."""
        results = {}
        for hook, payload in hooks:
            if hook == "post_llm_call":
                ids = {key: payload[key] for key in ("session_id", "platform") if key in payload}
                reply = self.hooks["transform_llm_output"](response_text=reply, **ids) or reply
                payload = payload | {"assistant_response": reply}
            if "conversation_history" in payload:
                rows = [row | {"content": results[row["tool_call_id"]]} if row.get("tool_call_id") in results else row
                        for row in payload["conversation_history"]]  # fmt: skip
                payload = payload | {"conversation_history": rows}
            changed = self.hooks[hook](**payload) if hook in self.hooks else None
            if hook == "transform_tool_result" and changed:
                results[payload["tool_call_id"]] = changed
        if settle:
            self.registration.runtime.chores.wait(10)
        return reply, results

    def limits(self, words="", **caller):
        return self.commands["limits"](words, **caller)


class MiddlewareContext(Context):
    middleware = None

    def register_middleware(self, kind, callback):
        assert kind == "llm_execution"
        self.middleware = callback

    def send(self, request, session_id="session", **ids):
        """The request as the provider gets it."""
        return self.middleware(request=request, next_call=lambda sent: sent, session_id=session_id, **ids)


class NewerContext(MiddlewareContext):
    def register_system_prompt_section(self, id, content):
        self.section = content


BOUND = contextvars.ContextVar("session", default="")


class DaemonContext(NewerContext):
    """Hermes 0.23's calls, written from its documentation. They were never run for real, and this is no evidence."""

    def __init__(self, surface="tui", error=None, delivered=True, source=""):
        super().__init__()
        self.surface, self.error, self.delivered, self.source = surface, error, delivered, source
        self.posts, self.origin, self.may_land = [], "", threading.Event()
        self.may_land.set()

    def session_surface(self):
        return self.surface

    def session_source(self):
        return self.source

    def fork_origin(self):
        return self.origin

    def post_message(self, text):
        self.posts.append(text)
        self.may_land.wait(30)
        if isinstance(self.error, Exception):
            raise self.error
        return self.handle(self.error if BOUND.get() else "no_conversation")

    async def apost_message(self, text):
        return self.handle(None)

    def handle(self, error):
        return SimpleNamespace(
            ok=not error, error=error, pending=False, result={} if error else {"delivered": self.delivered}
        )


def text_of(size):
    code = (ROOT / "detectors/engine/turn.py").read_text()
    return (code * (size // len(code) + 1))[:size]


def result_for(tool, size):
    """A whole result of that tool, around so much source code."""
    text = text_of(size)
    numbered = "\n".join(f"{number}|{line}" for number, line in enumerate(text.split("\n"), 1))
    return json.dumps({
        "terminal": {"output": text, "exit_code": 0, "error": None},
        "read_file": {"content": numbered, "total_lines": text.count("\n") + 1, "file_size": size, "truncated": False},
        "web_extract": {"results": [{"url": "https://example.test", "title": "A page", "content": text}]},
    }[tool])  # fmt: skip


def flat(text):
    return " ".join(text.split())


def sent_in(request):
    return "\n".join(strings_in(request))


def cards_in(session):
    """What a live session printed, one card at a time."""
    return [flat(card) for shown in session.shown for card in shown["stderr"].split("Offcuts · ")[1:]]


def extra_needed_by(scenario, form):
    """The package without which this format cannot run, if a plain install lacks it."""
    wires = {case.wire for case in form.cases.values()}
    return "mcp" if "mcp" in scenario.packages else "anthropic" if "anthropic" in wires else None
