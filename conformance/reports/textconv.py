"""Prints a file of recordings as lines that a person can read and git can compare. See docs/recordings.md.

It reads nothing but the file, since git also hands it old revisions, whose scenarios may be gone.
"""

import argparse
import functools
import hashlib
import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...fixture_gen.storage.recordings import Recording, read_recordings
from ..judging.shapes import shortened

PARTS = ("truth", "model", "web", "returned")  # first, as they matter most
LONGEST_TEXT, SHORT_VALUE, BEFORE_A_CHANGE = 3_000, 30, 40
Facts = dict[str, str]  # each value, by its place


def legible(recordings: Mapping[str, Recording]) -> Iterator[str]:
    """The first build in full, and of each later one only what differs from the build before it."""
    earlier: dict[str, Facts] = {}
    earlier_build = ""
    for build, recording in recordings.items():
        sections = _sections(recording)
        for name in sections | earlier:
            lines = list(_changes(earlier.get(name, {}), sections.get(name, {})))
            if not lines:
                yield f"Hermes {build}, {name}: as on {earlier_build}"
                continue
            yield f"Hermes {build}, {name}" + (f", where it differs from {earlier_build}" if name in earlier else "")
            yield from (f"  {line}" for line in lines)
        yield ""
        earlier, earlier_build = sections, build


def _sections(recording: Recording) -> dict[str, Facts]:
    thresholds = {f"whole up to ({name})": f"{size:,}" for name, size in recording.thresholds.items()}
    sections = {"the build": {"fingerprint": recording.fingerprint, "pin": recording.pin or "none", **thresholds}}
    for key, case in recording.cases.items():
        sections[f"case {key!r}"] = {"digest": recording.digests.get(key, "unknown"), **_facts(case)}
    return sections | {f"case {key!r}": {"did not run": _text(cause)} for key, cause in recording.unrun.items()}


def _facts(case: Mapping[str, Any]) -> Facts:
    facts: Facts = {}
    first_seen: dict[str, str] = {}

    def walk(place: str, value: Any) -> None:
        if isinstance(value, dict) and "role" in value and first_seen.setdefault(repr(value), place) != place:
            return  # each request and hook repeats the conversation, and its list of messages says so
        if isinstance(value, dict) and value:
            for key, item in value.items():
                walk(f"{place}.{key if key.isprintable() else repr(key)}", item)
        elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            for number, item in enumerate(value):
                walk(f"{place}[{number}]", item)
            repeats = [first_seen.get(repr(item)) for item in value]
            if said := [at for number, at in enumerate(repeats) if at and at != f"{place}[{number}]"]:
                facts[f"{place} repeats"] = _listed(said)
        else:
            facts[place] = _text(value) if isinstance(value, str) else _text(json.dumps(value), quoted=False)

    for part in (*PARTS, *sorted(case.keys() - {*PARTS, "hooks"})):
        walk(part, case.get(part))
    times: Counter[str] = Counter()
    facts["hooks"] = " ".join(hook for hook, _ in case["hooks"])
    for hook, payload in case["hooks"]:
        times[hook] += 1
        walk(f"{hook}#{times[hook]}", payload)
    return facts


def _listed(places: list[str]) -> str:
    return (
        ", ".join(places)
        if len(places) <= 3
        else f"{len(places)} messages, {places[0]} to {places[-1]} {_mark(places)}"
    )


def _mark(value: object) -> str:
    """Stands for what is left out, so that a change in it still shows."""
    return f"<{hashlib.sha256(ascii(value).encode()).hexdigest()[:8]}>"


@functools.lru_cache(maxsize=1_024)
def _text(text: str, *, quoted: bool = True) -> str:
    short = shortened(text)
    if len(short) > LONGEST_TEXT:
        short = f"{short[: LONGEST_TEXT // 2]} ⋯ {short[-LONGEST_TEXT // 2 :]}"
    return (repr(short) if quoted else short) + ("" if short == text else f" {len(text):,} chars {_mark(text)}")


def _changes(before: Facts, after: Facts) -> Iterator[str]:
    """A result reaches several hooks and requests, so each change is told once, with all its places."""
    places: dict[tuple[str | None, str | None, str], list[str]] = {}
    for place in after | before:
        old, new = before.get(place), after.get(place)
        if old != new:
            name = "" if len(new or old or "") > SHORT_VALUE else place.rpartition(".")[2]
            places.setdefault((old, new, name), []).append(place)
    for (old, new, _), each in places.items():
        if old is None or new is None:
            yield f"{', '.join(each)}: {'gone' if new is None else new}"
        elif len(old) + len(new) <= 2 * SHORT_VALUE:
            yield f"{', '.join(each)}: was {old}, now {new}"
        else:
            start = max(len(os.path.commonprefix([old, new])) - BEFORE_A_CHANGE, 0)  # noqa: RUF071
            lead = "…" if start else ""
            yield from (f"{', '.join(each)}:", f"  was {lead}{old[start:]}", f"  now {lead}{new[start:]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    if not path.is_file():
        parser.error(f"{path} is not a file")
    try:
        content = "\n".join(legible(read_recordings(path))).encode(errors="backslashreplace")
    except OffcutsError:
        content = path.read_bytes()  # such as a file with conflict markers: an error here would stop the whole diff
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.buffer.write(content)
    return 0


if __name__ == "__main__":
    sys.exit(main())
