"""The words of `/guard`, `hermes offcuts-guard` and the standalone program."""

import argparse
import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from . import reports
from .errors import GuardError
from .homes import Homes, default_home, root_of
from .keeping import allowance, letting_go
from .keeping.standalone import FILE, leave_program
from .keeping.store import FORMAT, LEAST_FREE_BYTES, Store
from .keeping.watch import Watch
from .wording import command_for, counted, megabytes, shown

WORDS = {
    "status": "whether the guard is on, and what is proved on this Hermes",
    "log [N]": "the newest events",
    "snapshots [N]": "the changes that can be undone",
    "undo [ID] [force]": "take back one change, or the newest",
}
ONLY_IN_A_CHAT = {
    "allow [MINUTES]": "lift the guard for 10 minutes, or up to 120",
    "lock": "put it back now, and ask again where somebody answered with always",
}
USUAL_COUNT = 10


class Answer(NamedTuple):
    text: str
    data: Mapping[str, Any]
    status: int = 0


def answer(store: Store, words: Sequence[str], version: str, *, in_a_chat: bool, profile: str = "") -> Answer:
    """A chat speaks for the agent of its `profile`, and a pane for all."""
    bare = [word.lower().lstrip("-" if word[-1:].isalpha() else "#") for word in words]  # as in `--force` and `#3`
    try:
        return _answer(store, bare or ["status"], version, profile, in_a_chat=in_a_chat)
    except (GuardError, OSError) as error:
        return Answer(f"The guard could not do that: {error}.", {"error": str(error)}, 2)


def _answer(store: Store, words: list[str], version: str, profile: str, *, in_a_chat: bool) -> Answer:
    command, *rest = words
    known = WORDS | (ONLY_IN_A_CHAT if in_a_chat else {})
    force, rest = command == "undo" and "force" in rest, [word for word in rest if (command, word) != ("undo", "force")]
    usage = next((each for each in known if each.split()[0] == command), "")
    if command == "help":
        return Answer("\n".join(f"{name}: {purpose}" for name, purpose in known.items()), {"commands": known})
    if not usage and command in (each.split()[0] for each in ONLY_IN_A_CHAT):
        raise GuardError(f"`{command}` works only in a chat, as `/guard {command}`, where the agent cannot send it")
    if not usage:
        raise GuardError(f"{shown(command)} is none of {', '.join(each.split()[0] for each in known)}")
    if len(rest) > ("[" in usage) or not all(word.isascii() and word.isdecimal() and len(word) < 10 for word in rest):
        raise GuardError(f"it is written `{usage}`")
    number = int(rest[0]) if rest else None
    if command == "status":
        return Answer("\n".join(_status_lines(data := reports.status(store, version, profile))), data)
    if command in ("log", "snapshots"):
        data = (reports.log if command == "log" else reports.snapshots)(store, number or USUAL_COUNT)
        return Answer("\n".join(map(_line, *data.values())) or "There are none.", data)
    if command == "undo":
        return Answer(
            "\n".join(_undo_lines(data := reports.undone(store, number, force=force), store)),
            data,
            int(bool(data["left"])),
        )
    if command == "lock":
        allowance.lock(store)
        return Answer("The guard is on.", {})
    allowance.allow(store, minutes := allowance.USUAL_MINUTES if number is None else number, profile)
    kept = "Changes are still kept for undo. Keys, profiles, the whole home and the guard itself stay protected."
    whose = (", for this profile's agent" if profile else ", in every profile") * (len(store.homes.all()) > 1)
    return Answer(f"The guard is lifted for {counted(minutes, 'minute')}{whose}. {kept}", {})


def _line(event: Mapping[str, Any]) -> str:
    when = time.strftime("%d %b %H:%M", time.localtime(event["at"]))
    return f"[{event['id']}] {when} {event['text']}{' (undone)' * event['is_undone']}"


def _status_lines(data: Mapping[str, Any]) -> Iterator[str]:
    minutes, protections = data["allowed_minutes"], data["protections"]
    if len(data["unguarded"]) == len(data["homes"]):
        yield "No profile's settings enable the guard, so the next Hermes starts without it."
    else:
        yield f"The guard is lifted for another {counted(minutes, 'minute')}." if minutes else "The guard is on."
    cap = f" Its cap is {megabytes(data['cap_bytes'])}." if data["cap_bytes"] else ""
    yield f"It watches {counted(len(data['homes']), 'profile')}, and keeps {data['store_bytes'] / 1e6:,.1f} MB.{cap}"
    yield f"Without Hermes, undo with: {command_for(data['standalone_undo'])}"
    yield from warnings_in(data)
    if data["version"]:
        unproved = [claim for claim, verdict in protections.items() if verdict != "works"]
        proved = (
            f"{len(protections) - len(unproved)} of {len(protections)} protections were"
            if protections
            else "Nothing was"
        )
        yield f"{proved} proved on Hermes {shown(data['version'])}."
        yield from (f"Not proved here: {claim}." for claim in unproved)
    if data["newest"]:
        yield f"Newest event: {_line(data['newest'])}"


def warnings_in(data: Mapping[str, Any]) -> Iterator[str]:
    if data["store_is_inside_the_home"]:
        yield "The store is inside the Hermes home, and would go with it. Set OFFCUTS_GUARD_STORE to a folder outside."
    elif data["links_are_inside_the_home"]:
        yield "The store is on another disk, so keys are linked in `plugin-data`, and would go together with that."
    if names := ", ".join(shown(os.path.basename(each)) for each in data["never_linked"]):
        yield f"Of {names}, only databases can come back, because that plugin may refuse a file with a link."
    if data["unguarded"]:
        names = ", ".join(map(shown, data["unguarded"]))
        yield f"Not guarded, until you install and enable the guard there too: the agent of {names}."
    for name in map(shown, data["unguarded_gateways"]):
        yield f"Nor is any chat of the gateway of {name}, which on this Hermes loads no other profile's plugins."
    if not data["has_room"]:
        yield f"The disk has under {LEAST_FREE_BYTES // 10**6} MB free, so nothing is copied, and edits are refused."
    if data["messages_not_backed_up"]:
        yield f"Not backed up yet: {counted(data['messages_not_backed_up'], 'message')}."
    if data["why_not_backed_up"]:
        yield data["why_not_backed_up"]
    if kinds := ", ".join(data["always_approved"]):
        yield f"Nobody is asked before edits to {kinds}, after an answer of always. `/guard lock` ends that."


def _undo_lines(data: Mapping[str, Any], store: Store) -> Iterator[str]:
    yield data["text"] + f" `undo {data['id']}` takes this back." * bool(data["can_undo"] and data["id"])
    for path, reason in list(data["left"].items())[:USUAL_COUNT]:
        yield f"Not put back: {shown(store.homes.short(path))}, because {reason}."
    if len(data["left"]) > USUAL_COUNT:
        yield f"Nor were {len(data['left']) - USUAL_COUNT:,} more."
    yield from data["remarks"][:USUAL_COUNT]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs=argparse.REMAINDER,
        metavar="WORD",
        help="; ".join(f"{name}: {text}" for name, text in WORDS.items()),
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--force", action="store_true", help="with undo, also replace what has been changed again since"
    )


def run_in_shell(store: Store, options: argparse.Namespace, version: str) -> int:
    words = [each for each in options.words if each != "--json"]  # a flag may stand between two words
    as_json = options.json or words != options.words
    try:
        store.prepare()
        store.repair()
        Watch(store).recover()
        leave_program(store)
    except (GuardError, OSError) as error:
        print(f"The guard could not look for an interrupted call: {error}.", file=sys.stderr)
    found = answer(
        store,
        ["help"] if {"-h", "--help"} & set(words) else [*words, *["force"] * options.force],
        version,
        in_a_chat=False,
    )
    with contextlib.suppress(GuardError, OSError):
        letting_go.let_go(store)
    print(
        json.dumps(found.data) if as_json else found.text,
        file=sys.stderr if found.status == 2 and not as_json else sys.stdout,
    )
    return found.status


def standalone(folder: str) -> int:
    configure(parser := argparse.ArgumentParser(description="Undoes an agent's damage to a Hermes home."))
    # With several homes, the shell turns `*/undo.pyz` into one program and further arguments.
    others = [word for word in sys.argv[1:] if os.path.basename(word) == FILE]
    options = parser.parse_args([word for word in sys.argv[1:] if word not in others])
    stores = {}
    for each in map(os.path.realpath, [folder, *map(os.path.dirname, others)]):
        with contextlib.suppress(OSError), open(os.path.join(each, f"format-{FORMAT}"), "rb") as file:
            stores[os.fsdecode(file.read())] = each
    home = root_of(default_home()) if others or not stores else next(iter(stores))
    if home not in stores:
        ways = (f"For {each}: {command_for(os.path.join(place, FILE))}" for each, place in stores.items())
        print(
            f"The guard keeps nothing here for {home}. Set HERMES_HOME, or name one program.",
            *ways,
            sep="\n",
            file=sys.stderr,
        )
        return 2
    if others:
        print(f"This is for {home}. Set HERMES_HOME to choose another home.", file=sys.stderr)
    return run_in_shell(Store(Homes(home, store=stores[home])), options, "")
