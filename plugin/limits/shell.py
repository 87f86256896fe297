"""`hermes limits ...`: the subcommands of `offcuts`, and the words of /limits about the newest session with a hit."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ...commands.main import add_subcommands, execute
from ...commands.saw import heading_for
from ...commands.shared.extents import as_json
from ...commands.shared.output import Output, wrapped
from ...history.database.state_db import newest_session_id
from ..host import hermes_home
from ..runtime import Runtime
from ..sessions.callers import Caller
from ..store.ledger import Ledger
from . import SUBCOMMANDS, answer
from .asking import Asking
from .history import Request, audit_request, report_request
from .seen import look_up

COMMAND = "hermes limits"
REQUESTS: dict[str, Callable[[Sequence[str], Path], Request]] = {"report": report_request, "audit": audit_request}
HISTORY_WORD = re.compile(r"html|json|limit=.*|[0-9.]*[0-9]", re.IGNORECASE)
ABOUT_A_SESSION = ("", "last", "all", "lost", "more", "view", "why", "skills")
NOTHING_TO_STOP = (
    "In the shell, verify runs in the foreground, and Ctrl-C stops it. To stop one that was started in a chat, send "
    "`/limits verify stop` there."
)


def run_in_shell(runtime: Runtime, words: Sequence[str]) -> int:
    subcommands = add_subcommands(argparse.ArgumentParser(prog=COMMAND)).choices
    name, rest = words[0].lower() if words else "", list(words[1:])
    plain = [word for word in words if word != "--json"]

    def say(text: Callable[[], str]) -> int:
        def run(options: argparse.Namespace) -> Output:
            return Output(said := text(), {"text": said})

        return execute(argparse.Namespace(offcuts_command=run, json="--json" in words))

    if name == "verify":
        choice = rest[0].lower() if rest else ""
        if choice == "auto":
            return say(lambda: _answer(runtime, plain, list(subcommands)))
        if choice == "stop":
            return say(lambda: wrapped(NOTHING_TO_STOP))
        rest[:1] = ["--quick"] if choice == "quick" else rest[:1]
    if name in subcommands:
        options, further = subcommands[name].parse_known_args(rest)
        if any(word.startswith("-") for word in further) or (further and name not in SUBCOMMANDS):
            subcommands[name].error(f"unrecognized arguments: {' '.join(further)}")
        if name in REQUESTS:
            return _run_on_history(REQUESTS[name], options, further)
        if name == "saw":
            return _run_saw(runtime, options, further)
        if not further:
            return execute(options)
    return say(lambda: _answer(runtime, plain, list(subcommands)))


def _answer(runtime: Runtime, words: Sequence[str], subcommands: Sequence[str]) -> str:
    name = words[0].lower() if words else ""
    session_id = _default_session() if name in ABOUT_A_SESSION or any(word.isdecimal() for word in words[:2]) else ""
    text = answer(Asking(runtime, Caller(session_id, is_local=True), COMMAND), words)
    if name == "help":
        more = f"In the shell also: {', '.join(subcommands)}. Each has --help."
        text += "\n" + wrapped(f"{more} Here report and audit alone, or with flags only, cover all stored history.")
    return text.replace("this session", "the newest session with a hit", 1) if session_id else text


def _default_session() -> str:
    return Ledger(hermes_home(), patience=2).newest_session()


def _run_saw(runtime: Runtime, options: argparse.Namespace, further: Sequence[str]) -> int:
    """A name may be several words, so the last one is a PATH only if it holds history."""
    words = [options.name, *([str(options.path)] if options.path else []), *further]
    options.path = Path(words.pop()) if len(words) > 1 and _holds_history(words) else None
    options.name = " ".join(words)
    if options.path or options.session:
        return execute(options)

    def run(options: argparse.Namespace) -> Output:
        session_id = _default_session() or newest_session_id(hermes_home())
        text, sources = look_up(Asking(runtime, Caller(session_id, is_local=True), COMMAND), words)
        text = "\n\n".join(filter(None, [session_id and heading_for(session_id), text]))
        return Output(text, {"text": text, "session_id": session_id or None, "sources": list(map(as_json, sources))})

    options.offcuts_command = run
    return execute(options)


def _holds_history(words: Sequence[str]) -> bool:
    last = Path(words[-1])
    looks_it = last.suffix in (".db", ".json", ".jsonl") and os.path.isfile(last)  # noqa: PTH113
    is_a_home = os.path.isfile(last / "state.db")  # noqa: PTH113
    return (words[-1] == "-" or looks_it or is_a_home) and not os.path.exists(" ".join(words))  # noqa: PTH110


def _run_on_history(
    request_of: Callable[[Sequence[str], Path], Request], options: argparse.Namespace, further: list[str]
) -> int:
    """Takes the words of /limits beside PATH and the flags. A flag wins over a word."""
    words = [str(options.path), *further] if options.path else further
    options.path = None
    if words and _is_path(words[0]):
        options.path = Path(words.pop(0))
    command = options.offcuts_command

    def run(options: argparse.Namespace) -> Output:
        if words:
            request = request_of(words, hermes_home())
            options.days = options.days or str(request.days)
            options.json |= request.as_json
            options.limit = getattr(options, "limit", None) or str(request.limit)
            options.html = getattr(options, "html", None) or request.html
        output: Output = command(options)
        return output

    options.offcuts_command = run
    return execute(options)


def _is_path(word: str) -> bool:
    """A file or a home that happens to be named `7` or `html` is still read, as it always was."""
    return not HISTORY_WORD.fullmatch(word) or os.path.isfile(word) or os.path.isfile(Path(word, "state.db"))  # noqa: PTH113
