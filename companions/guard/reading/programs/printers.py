"""Programs whose output can be known without running them, since it may become another's arguments."""

import os
import re

from ...homes import is_within, names_in
from ...table import DATABASE
from ..acts import UNSEEN, absolute
from ..shell.words import unescaped
from .invocation import Invocation, Program, Value

PLAIN_PATTERN = re.compile(r"[\w./^$|\\ -]{1,200}")  # nothing that could backtrack
WORDS = re.compile(r"[\w./:@ -]+")
FINDING_ALL = {
    "-r", "-R", "-l", "-Z", "-e", "-i", "-s", "-F", "-E", "-n", "-a", "-w", "--recursive", "--files-with-matches",
    "--null", "--regexp",
}  # fmt: skip


def _echo(run: Invocation) -> Value:
    words = [UNSEEN if word is None else word for word in run.arguments]
    flags = words.pop(0) if words and re.fullmatch("-[neE]+", words[0]) else ""
    text = " ".join(words) + "\n" * ("n" not in flags)
    return unescaped(text) if "e" in flags else text


def _printf(run: Invocation) -> Value:
    form, *words = [UNSEEN if word is None else word for word in run.arguments] or [""]
    pieces = unescaped(form.replace("\\0", "\0")).split("%s")
    if any("%" in piece for piece in pieces):
        return None
    text = ""
    while not text or (words and len(pieces) > 1):
        text += "".join(piece + (words.pop(0) if words else "") for piece in pieces[:-1]) + pieces[-1] or "\n"
    return text


def _of_a_path(run: Invocation) -> Value:
    path, suffix, *_ = [*run.options().operands, None, None]
    if run.name in ("realpath", "readlink"):
        return absolute(path, run.cwd, follow=True)
    if not path:
        return None
    folder, name = os.path.split(path.rstrip("/"))
    return folder or "." if run.name == "dirname" else name.removesuffix(suffix or "")


def where_is(name: Value) -> Value:
    """Only of the programs that are surely there, and only so that they are known when they are run."""
    return f"{UNSEEN}/{name}" if name in ("hermes", "python3") else None


def _ls(run: Invocation) -> Value:
    options, lines = run.options(), []
    for path in options.operands or ["."]:
        if options.given.keys() - {"-1", "-d", "-A", "-t", "-r"} or not (real := absolute(path, run.cwd, follow=True)):
            return None
        if os.path.isdir(real) and not options.has("-d"):
            lines += [
                (name, os.path.join(real, name)) for name in names_in(real) if name[0] != "." or options.has("-A")
            ]
        elif os.path.exists(real):
            lines.append((str(path), real))
    lines.sort(key=lambda line: -os.lstat(line[1]).st_mtime if options.has("-t") else 0)
    return "".join(f"{name}\n" for name, _ in lines[:: -1 if options.has("-r") else 1])


def _cat(run: Invocation) -> Value:
    texts = [run.reading.script(path, run.cwd) for path in run.options().operands] or [run.stdin]
    return None if None in texts else "".join(map(str, texts))


def _grep(run: Invocation) -> Value:
    """Hermes stores each command, so a search for a word through its home always lists the conversations."""
    options = run.options("-e -f --regexp --include --exclude --exclude-dir")
    if not (options.has("-r -R --recursive") and options.has("-l --files-with-matches")):
        return _filter(run)
    pattern, *tops = [*options.values("-e --regexp")[:1], *options.operands] or [None]
    database = absolute(DATABASE, run.variable("HERMES_HOME"), follow=False)
    if options.given.keys() - FINDING_ALL or not (
        database and os.path.isfile(database) and WORDS.fullmatch(pattern or "")
    ):
        return None
    folders = ((each, absolute(each, run.cwd, follow=True)) for each in tops or ["."])
    found = [
        os.path.join(top, os.path.relpath(database, real))
        for top, real in folders
        if top and real and is_within(database, real)
    ]
    end = "\0" if options.has("-Z --null") else "\n"
    return "".join(each + end for each in [*found, UNSEEN]) if found else None


def _filter(run: Invocation) -> Value:
    options = run.options("-n" * (run.name != "grep"))
    if run.stdin is None or len(options.operands) != (run.name == "grep"):
        return None
    lines = run.stdin.splitlines(keepends=True)
    if run.name == "grep":
        pattern = options.operands[0] or ""
        if options.given.keys() - {"-v", "-E"} or not PLAIN_PATTERN.fullmatch(pattern):
            return None
        return "".join(line for line in lines if UNSEEN in line or bool(re.search(pattern, line)) != options.has("-v"))
    if run.name == "uniq":
        return None if options.given else run.stdin
    count = options.value("-n", "".join(name[1] for name in options.given) or "10") or ""
    if UNSEEN in run.stdin or not re.fullmatch(r"\+?[0-9]{1,6}", count):
        return None
    start = max(int(count) - 1 if count[0] == "+" else len(lines) - int(count), 0)
    return "".join(lines[: int(count)] if run.name == "head" else lines[start:])


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(["dirname", "basename", "realpath", "readlink"], _of_a_path),
    **dict.fromkeys(["head", "tail", "uniq"], _filter),
    "grep": _grep,
    "echo": _echo,
    "printf": _printf,
    "pwd": lambda run: run.cwd,
    "yes": lambda run: "n\n" if run.arguments[:1] in (["n"], ["no"]) else None,  # as the answer to a question
    "which": lambda run: where_is(run.arguments[-1] if run.arguments else None),
    "ls": _ls,
    "cat": _cat,
}
