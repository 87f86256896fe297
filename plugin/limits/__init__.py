"""`/limits`: finds the subcommand that the user's words ask for."""

import difflib
from collections.abc import Callable, Sequence

from ...base.errors import OffcutsError
from ...base.labels import printable
from ...commands.shared.output import columns, wrapped
from ...detectors.catalogue import all_limits
from ..cards.inert import inert
from ..runtime import Runtime
from . import context, history, mend, reference, seen, self_test, session, switches, verify_job
from .asking import Asking

Handler = Callable[[Asking, Sequence[str]], str]
SUBCOMMANDS: dict[str, tuple[Handler, str, str]] = {
    "last": (session.last, "[N]", "the newest hit, or hit N, with its fix; the number alone will do"),
    "all": (session.every_hit, "", "the older hits too"),
    "lost": (mend.lost, "[N] [LINE]", "the text that the model lacks"),
    "more": (mend.more, "[N]", "have the model fetch it; add `rerun` if it may repeat a command"),
    "view": (context.view, "", "what the model has now, and what the last compaction took"),
    "pin": (context.pin, "TEXT|FILE|SKILL", "bring it back after each compaction"),
    "unpin": (context.unpin, "N|all", "undo that"),
    "saw": (seen.saw, "NAME", "what reached the model of a file or URL, and how to get the rest"),
    "check": (verify_job.check, "[FOLDER]", "what this project and profile lose in every session"),
    "why": (session.why, "", "what each failed request to the model ran into"),
    "skills": (seen.skills, "", "the skills that are loaded, lost and reloaded"),
    "report": (history.report, "[html] [DAYS]", "what past sessions lost (30 days)"),
    "audit": (history.audit, "[DAYS]", "what filled their context (7 days); also takes limit=N and json"),
    "topics": (reference.topics, "", "the catalogue's topics; name one to list its limits"),
    "explain": (reference.explain, "ID", "one limit: what happens, its threshold, who is told, the fix"),
    "self-test": (self_test.self_test, "", "this build, each rule's standing on it, and a run of each detector"),
    "verify": (
        verify_job.verify,
        "[quick|stop]",
        "prove the rules on this Hermes; `auto on` does so after each update",
    ),
    "mute": (switches.mute, "N|ID", "no card for the cause of hit N, or no card or note for a rule"),
    "unmute": (switches.unmute, "N|ID|all", "undo that"),
    "cards": (switches.cards, "auto|on|off", "auto is the CLI, TUI and Desktop; on adds the gateways"),
    "notes": (switches.notes, "on|off", "notes to the model, where Hermes tells nobody"),
    "sheet": (switches.sheet, "on|off", "the limits sheet in new sessions"),
    "strict": (switches.strict, "on|off", "speak only for rules that are verified on this very build"),
}


def answer_slash_command(runtime: Runtime, raw: str, session_id: str, session_key: str, surface: str) -> str:
    caller = runtime.callers.identify(session_id, session_key, surface, shared=runtime.connection.is_shared)
    try:
        text = answer(Asking(runtime, caller, runtime.connection.command), raw.split())
    except OffcutsError as error:
        text = wrapped(f"Offcuts: {printable(str(error), 600)}")
    return text if caller.is_local else inert(text)


def answer(asking: Asking, words: Sequence[str]) -> str:
    if not words:
        return session.summary(asking)
    word, topics = words[0].lower(), {limit.topic for limit in all_limits().values()}
    if word in SUBCOMMANDS:
        return SUBCOMMANDS[word][0](asking, words[1:])
    if word.strip("[]#").isdecimal():
        return session.last(asking, words)
    if word in topics:
        return reference.topic(asking, word)
    if word in ("help", "--help", "-h", "?"):
        return _help(asking)
    choices = {name: name for name in (*SUBCOMMANDS, *topics, "help")} | {
        name: f"explain {name}" for name in all_limits()
    }
    near = difflib.get_close_matches(word, choices, n=1)
    hint = f"did you mean `{asking.command} {choices[near[0]]}`?" if near else f"try `{asking.command} help`."
    raise OffcutsError(f"there is no {printable(word, 40)!r}; {hint}")


def _help(asking: Asking) -> str:
    rows = [(f"{name} {arguments}".strip(), text) for name, (_, arguments, text) in SUBCOMMANDS.items()]
    return f"{asking.command} shows this session's hits. It also takes:\n" + columns(rows, "  ")
