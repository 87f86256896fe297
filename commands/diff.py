"""`offcuts diff`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..conformance.evidence import load_evidence
from ..conformance.local import all_local, local_folder
from ..conformance.standing import build_with
from ..detectors.errors import OffcutsError
from ..fixture_gen.builds import fingerprint
from ..history.homes import current_home
from .output import Output, wrapped
from .verify import BUILD_HELP

if TYPE_CHECKING:
    from ..conformance.drift import Side

HELP = "say how limits, markers and the plugin API changed between two builds that were recorded or verified"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BUILD", help=f"{BUILD_HELP}; or a fingerprint")
    parser.add_argument("after", metavar="BUILD", nargs="?", help="the same (default: your own Hermes)")
    parser.add_argument("--markdown", action="store_true", help="print Markdown")


def run(options: argparse.Namespace) -> Output:
    from ..conformance.drift import drift
    from ..conformance.drift_text import as_markdown, closing_of, drift_lines

    before, after = _side(options.before), _side(options.after)
    found, title = drift(before, after), f"From Hermes {before.label} to {after.label}"
    lines = [wrapped(text, "  " * depth, "  " * (depth + 1)) for depth, text in drift_lines(found, '"{}"'.format)]
    text = as_markdown(found, title) if options.markdown else "\n".join([title, *lines, wrapped(closing_of(found))])
    return Output(text.strip(), {"changes": list(map(asdict, found.changes)), "not_compared": found.not_compared})


def _side(name: str | None) -> "Side":
    from ..conformance.drift import Side
    from ..conformance.verification import local_recording
    from ..fixture_gen.recordings import load_recordings

    shipped, home = load_evidence(), current_home()
    local = {build.fingerprint: build for evidence in all_local(home) for build in evidence.builds}
    wanted = (name or "").removeprefix("v")
    pinned = next(
        (each for each in shipped.builds if wanted in (each.version, each.version.partition(".post")[0])), None
    )
    if not pinned:
        identity = name if name and (name in local or build_with(shipped, name)) else _fingerprint_of(name)
        pinned = build_with(shipped, identity)
    if build := pinned:
        return Side(build.label, lambda rule: load_recordings(rule, only=build.version).get(build.version))
    if identity not in local:
        how = f"offcuts verify --hermes {name}" if name else "offcuts verify"
        raise OffcutsError(f"{name or 'your Hermes'} has not been recorded; run `{how}` first")
    label = f"{local[identity].label} {identity[:8]}"
    return Side(label, lambda rule: local_recording(local_folder(home, identity), rule))


def _fingerprint_of(name: str | None) -> str:
    from ..fixture_gen.locate import VERSION, is_checkout, resolve_build

    if name and is_checkout(Path(name)):
        return fingerprint(Path(name))  # no interpreter is needed to compare what was recorded
    if name and VERSION.fullmatch(name) and not Path(name).exists():
        raise OffcutsError(f"{name} is not a recorded build; `offcuts matrix` lists them")
    return resolve_build(name).fingerprint
