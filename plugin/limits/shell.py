"""`hermes limits ...`: the subcommands of `offcuts`, and the words of /limits about the newest session with a hit."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ...commands.main import add_subcommands, execute
from ...commands.output import Output, wrapped
from ..callers import Caller
from ..host import hermes_home
from ..ledger import Ledger
from ..runtime import Runtime
from . import SUBCOMMANDS, answer
from .asking import Asking
from .history import Request, audit_request, report_request

COMMAND = "hermes limits"
REQUESTS: dict[str, Callable[[Sequence[str], Path], Request]] = {"report": report_request, "audit": audit_request}
HISTORY_WORD = re.compile(r"html|json|limit=.*|[0-9.]*[0-9]", re.IGNORECASE)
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
        if choice == "stop":
            return say(lambda: wrapped(NOTHING_TO_STOP))
        rest[:1] = ["--quick"] if choice == "quick" else rest[:1]
    if name in subcommands:
        options, further = subcommands[name].parse_known_args(rest)
        if any(word.startswith("-") for word in further) or (further and name not in SUBCOMMANDS):
            subcommands[name].error(f"unrecognized arguments: {' '.join(further)}")
        if name in REQUESTS:
            return _run_on_history(REQUESTS[name], options, further)
        if not further:
            return execute(options)
    return say(lambda: _answer(runtime, plain, list(subcommands)))


def _answer(runtime: Runtime, words: Sequence[str], subcommands: Sequence[str]) -> str:
    name = words[0].lower() if words else ""
    about_a_session = name in ("", "last", "saw", "why")
    session_id = Ledger(hermes_home(), patience=2).newest_session() if about_a_session else ""
    text = answer(Asking(runtime, Caller(session_id, is_local=True), COMMAND), words)
    if name == "help":
        more = f"In the shell also: {', '.join(subcommands)}. Each has --help."
        text += "\n" + wrapped(f"{more} Here report and audit alone, or with flags only, cover all stored history.")
    return text.replace("this session", "the newest session with a hit", 1) if session_id else text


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
