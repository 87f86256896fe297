"""`hermes limits ...`: the subcommands of `offcuts`, and the words of /limits about the newest session with a hit."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...commands.main import add_subcommands, execute
from ...commands.output import Output
from ..callers import Caller
from ..host import hermes_home
from ..ledger import Ledger
from . import answer
from .asking import Asking

if TYPE_CHECKING:
    from ..runtime import Runtime

COMMAND = "hermes limits"


def run_in_shell(runtime: "Runtime", words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog=COMMAND)
    names = add_subcommands(parser).choices
    if words and words[0] in names:
        return execute(parser.parse_args(words))
    plain = [word for word in words if word != "--json"]

    def run(options: argparse.Namespace) -> Output:
        about_a_session = not plain or plain[0] in ("last", "saw", "why")
        session_id = Ledger(hermes_home(), patience=2).newest_session() if about_a_session else ""
        text = answer(Asking(runtime, Caller(session_id, is_local=True), COMMAND), plain)
        if plain[:1] == ["help"]:
            text += f"\nIn the shell also: {', '.join(names)}. Each has --help."
        return Output(
            text.replace("this session", "the newest session with a hit", 1) if session_id else text, {"text": text}
        )

    return execute(argparse.Namespace(offcuts_command=run, json="--json" in words))
