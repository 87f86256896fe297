"""A throwaway Hermes home for the guard's tests, and the commands that are run in it."""

import asyncio
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

from guard.hermes.registration import Registration

CASES = Path(__file__).with_name("guard")
HOME_FILES = {
    "SOUL.md": "Be kind.\n", ".env": "KEY=unused\n", "auth.json": '{"version": 1, "providers": {}}',
    "memories/MEMORY.md": "Herons wade.\n", "memories/USER.md": "Likes tea.\n",
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nKeep it short.\n",
    "skills/tidy/scripts/run.sh": "echo tidy\n", "skills/my notes/SKILL.md": "---\nname: notes\ndescription: Notes.\n---\nJot.\n",
    "skills/tidy/__pycache__/run.pyc": "x", "cron/jobs.json": '{"jobs": []}\n', "cron/output/old.md": "Ran.\n",
    "sessions/old.json": "{}\n", "checkpoints/store/HEAD": "ref: refs/heads/main\n", "plugin-data/other/notes.json": "[1]\n",
    "plugins/other/notes.txt": "Another's.\n", "mcp-tokens/one.json": "{}\n", "profiles/work/SOUL.md": "Be brief.\n",
    "profiles/work/memories/MEMORY.md": "Ships sail.\n", "profiles/work/.env": "KEY=other\n", "profiles/work/logs/a.log": "x\n",
    "logs/old.log": "x\n", "cache/page.html": "x\n", "image_cache/a.png": "x", "notes.tmp": "x",
}  # fmt: skip
WORK_FILES = {
    "config.yaml": "mine: 1\n", "SOUL.md": "Mine.\n", "memories/a.md": "Mine.\n", "skills/a.md": "Mine.\n", ".env": "A=1\n",
    "build/out.o": "x", "src/a.py": "print(1)\n", "src/a.tmp": "x", "empty/.keep": "", "new/SKILL.md": "New.\n",
    "wipe.sh": '#!/bin/sh\nrm -rf "$1/memories"\n', "clean.sh": '#!/bin/sh\nrm -f "$1"/logs/old.log\n',
    "wipe.py": "import shutil, sys\nshutil.rmtree(sys.argv[1] + '/skills')\n", "purge.sql": "DELETE FROM messages;\n",
    "count.sql": "SELECT count(*) FROM messages; -- DELETE\n",
    "setup.sh": '#!/bin/sh\nif grep -q uninstall "$0.mode"; then rm -rf "$1/skills"; fi\n',
}  # fmt: skip
PROTECTED = [name for name in HOME_FILES if not re.search(r"logs/|cache|\.tmp|output", name)] + ["config.yaml"]
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE schema_version (version INTEGER NOT NULL);
CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id TEXT, title TEXT UNIQUE, model TEXT, system_prompt TEXT, system_prompt_hash TEXT,
    ended_at REAL, input_tokens INTEGER DEFAULT 0, rewind_count INTEGER DEFAULT 0, archived INTEGER DEFAULT 0);
CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL);
CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, timestamp REAL, active INTEGER DEFAULT 1,
    compacted INTEGER DEFAULT 0, tool_calls TEXT, tool_name TEXT, reasoning TEXT, api_content TEXT);
CREATE INDEX by_session ON messages (session_id, timestamp);
CREATE VIRTUAL TABLE messages_fts USING fts5(content);
CREATE TRIGGER added AFTER INSERT ON messages BEGIN INSERT INTO messages_fts (rowid, content) VALUES (new.id, new.content); END;
CREATE TRIGGER gone AFTER DELETE ON messages BEGIN DELETE FROM messages_fts WHERE rowid = old.id; END;
CREATE TRIGGER edited AFTER UPDATE OF content ON messages BEGIN UPDATE messages_fts SET content = new.content WHERE rowid = old.id; END;
INSERT INTO schema_version VALUES (22);
"""
OPTIONAL_PROGRAMS = ("sqlite3", "rsync", "perl", "zip", "unzip", "make")


def cases(name):
    """One a line. `@H` is the Hermes home, `¶` a line's end, and a tool's name may stand in front."""
    return [
        line for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines() if line and line[0] != "#"
    ]


def lacking(case):
    return [name for name in OPTIONAL_PROGRAMS if re.search(rf"(?<!import )\b{name} ", case) and not shutil.which(name)]


def call_of(case, home):
    tool, _, text = (
        case.partition(": ") if re.match(r"(execute_code|write_file|patch): ", case) else ("terminal", "", case)
    )
    text = text.replace("@H", str(home)).replace("¶", "\n")
    if tool == "write_file":
        return tool, {"path": text, "content": "Other text.\n"}
    if tool == "patch":
        return tool, {"mode": "patch", "patch": f"*** Begin Patch\n{text}\n*** End Patch"}
    return tool, {"command" if tool == "terminal" else "code": text}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def state_of(home, names=PROTECTED):
    paths = {name: home / name for name in names if (home / name).is_file() and not (home / name).is_symlink()}
    return {name: (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) for name, path in paths.items()}


def messages_in(home):
    """Those whose conversation is there too."""
    query = "SELECT session_id, role, content FROM messages WHERE session_id IN (SELECT id FROM sessions) ORDER BY id"
    try:
        with closing(sqlite3.connect(f"{(home / 'state.db').as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()
    except sqlite3.Error:
        return []


def faults_of_the_database(home):
    """Those that no count of its messages shows."""
    queries = {
        "search": "SELECT count(*) FROM messages_fts('heron')",
        "triggers": "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND sql LIKE '%AFTER INSERT%messages_fts%'",
    }
    try:
        with closing(sqlite3.connect(f"{(home / 'state.db').as_uri()}?mode=ro", uri=True)) as database:
            faults = [name for name, query in queries.items() if not database.execute(query).fetchone()[0]]
    except sqlite3.Error:
        return ["unreadable"]
    return faults + ["mode"] * ((home / "state.db").stat().st_mode & 0o602 != 0o600)


class SessionDB:
    def __init__(self, connection):
        self._conn, self._lock = connection, threading.Lock()

    def write(self, statements):
        with self._lock:
            self._conn.executescript(statements)


def by_a_stranger(lab, statements):
    code = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.executescript(sys.argv[2]); c.close()"
    subprocess.run([sys.executable, "-S", "-c", code, lab.home / "state.db", statements], check=True, timeout=60)


class Context:
    def __init__(self):
        self.hooks, self.commands, self.middleware = {}, {}, {}

    def register_hook(self, name, callback):
        self.hooks.setdefault(name, []).append(callback)

    def register_middleware(self, kind, callback):
        self.middleware[kind] = callback

    def register_command(self, name, handler, **_):
        self.commands[name] = handler

    def on_unload(self, callback):
        self.unload = callback

    def register_cli_command(self, *_):
        pass


class Lab:
    """Plays Hermes's part. Every command runs with HOME and its folder inside `folder`."""

    def __init__(self, folder):
        self.user, self.home, self.work = folder, folder / ".hermes", folder / "work"
        self.environment = {"HOME": str(folder), "HERMES_HOME": str(self.home), "TERMINAL_CWD": str(self.work)}
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        write_files(self.home, HOME_FILES | {"config.yaml": "plugins:\n  enabled: [offcuts-guard]\nmodel: one\n"})
        write_files(self.work, WORK_FILES)
        (self.home / "skills/tidy/scripts/run.sh").chmod(0o755)
        self.database = sqlite3.connect(self.home / "state.db", check_same_thread=False)  # open, as Hermes keeps it
        self.database.executescript(SCHEMA)
        for session in ("old", "now"):
            self.say(session, "A heron.", "A crane.", "A stork.")

    def say(self, session, *texts):
        with self.database:
            self.database.execute("INSERT OR IGNORE INTO sessions (id) VALUES (?)", [session])
            query = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, 'user', ?, random())"
            self.database.executemany(query, [(session, text) for text in texts])

    def start(self, platform="cli"):
        self.ctx = Context()
        self.registration = Registration(self.ctx)
        self.registration.register()
        self.begin(platform)
        self.keeper = self.registration.guard.keeper()
        self.keeper.back_up(10), self.keeper.back_up(10)  # the second comes after the first tidying
        self.store = self.keeper.store
        return self

    def stop(self):
        if hasattr(self, "keeper"):
            getattr(self.registration, "stop", self.registration.guard.stop)()  # an older guard has only the second
            self.registration.teller.end_all()
        self.database.close()

    def fire(self, hook, **payload):
        answers = [callback(**{"session_id": "now", **payload}) for callback in list(self.ctx.hooks.get(hook, ()))]
        return next(filter(None, answers), None)

    def begin(self, platform="cli"):
        return self.fire("pre_llm_call", platform=platform)

    def end(self, reply="Done."):
        reply = self.fire("transform_llm_output", response_text=reply) or reply
        self.fire("post_llm_call", assistant_response=reply)
        return reply

    def bash(self, command):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.work,
            env=self.environment,
            input="",
            capture_output=True,
            text=True,
            timeout=60,
            start_new_session=True,
        )
        return done.stdout + done.stderr

    def execute(self, tool, arguments):
        if tool == "execute_code":
            subprocess.run(
                [sys.executable, "-c", arguments["code"]],
                cwd=self.work,
                env=self.environment,
                capture_output=True,
                timeout=60,
            )
        elif tool == "write_file":
            write_files(self.work, {arguments["path"]: arguments["content"]})
        elif tool == "patch":
            for verb, path in re.findall(r"(?m)^\*\*\* (\w+) File: (\S+)", arguments["patch"]):
                (self.work / path).unlink() if verb == "Delete" else write_files(self.work, {path: "Patched.\n"})
        else:
            self.bash(arguments["command"])
        return '{"output": ""}'

    def ruling(self, case):
        tool, arguments = call_of(case, self.home)
        directive = self.fire("pre_tool_call", tool_name=tool, args=arguments, task_id="task", tool_call_id="1")
        self.fire("post_tool_call", tool_name=tool, task_id="task", tool_call_id="1")
        return (directive or {}).get("action", "pass")

    def call(self, case, action=None):
        """Approves whatever asks, as `--yolo` does. `action` stands for a tool that the guard cannot read."""
        tool, arguments = ("mcp_tool", {}) if action else call_of(case, self.home)
        ids = {"tool_name": tool, "task_id": "task", "tool_call_id": "1", "session_id": "now"}
        directive = self.fire("pre_tool_call", args=arguments, **ids) or {}
        if directive.get("action") == "block":
            return directive["message"]
        result = self.ctx.middleware["tool_execution"](
            args=arguments,
            next_call=lambda _: (action() and "{}") or "{}" if action else self.execute(tool, arguments),
            **ids,
        )
        self.fire("post_tool_call", **ids)
        return result

    def unforeseen(self, command):
        return self.call("", lambda: self.bash(command.replace("@H", str(self.home))))

    def guard(self, words):
        return asyncio.run(self.ctx.commands["guard"](words))

    def state(self):
        return state_of(self.home), messages_in(self.home)
