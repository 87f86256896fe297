"""`offcuts certify`."""

import argparse
import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...base.labels import printable
from ..shared.history_options import positive
from ..shared.output import Output, coloured, wrapped
from ..verify import BUILD_HELP

if TYPE_CHECKING:
    from ...conformance.certify.certificate import Certificate

HELP = "say on which Hermes builds a plugin works, with no test written"
COLOURS = {"works": "green", "broken": "red", "untested": "yellow"}
# How each file that may be replaced begins.
OPENINGS = {"junit": "<testsuites", "badge": "<svg"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("plugin", nargs="?", metavar="PLUGIN", help="a folder, a project, a wheel, a git URL or a PyPI name")
    add(
        "--hermes",
        action="append",
        metavar="BUILDS",
        help=f"all, official, a range such as '>=0.17', or a list of: {BUILD_HELP}",
    )
    add("--env", action="append", metavar="NAME=VALUE", help="a variable that the plugin needs (repeatable)")
    add("--config", action="append", metavar="KEY=VALUE", help="a setting of Hermes's, by dotted key (repeatable)")
    add("--seconds", default="10", metavar="N", help="how long a hook or a command may take (default: 10)")
    add("--claims", type=Path, metavar="PATH", help="where its claims are (default: in the plugin's own folder)")
    add("--no-claims", action="store_true", help="run none of the plugin's tests")
    add("--merge", nargs="+", type=Path, metavar="FILE", help="run nothing, and join reports that --json printed")
    add("--markdown", action="store_true", help="print Markdown")
    add("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    add("--badge", type=Path, metavar="FILE", help="also write an SVG badge")


def run(options: argparse.Namespace) -> Output:
    from ...conformance.certify.certificate import merged
    from ...conformance.certify.renderings import as_badge, as_junit, as_markdown

    if bool(options.plugin) == bool(options.merge):
        raise OffcutsError("name a PLUGIN, or else the reports to --merge")
    files = {kind: path for kind in OPENINGS if (path := getattr(options, kind))}
    for kind, path in files.items():
        _check_place(path, OPENINGS[kind])
    certificate = merged(options.merge) if options.merge else _certified(options)
    for kind, path in files.items():
        try:
            write_whole(path.resolve(), {"junit": as_junit, "badge": as_badge}[kind](certificate))
        except OSError as error:
            raise OffcutsError(f"cannot write {path} ({error.strerror})") from error
    text = as_markdown(certificate) if options.markdown else "\n".join(_report(certificate))
    return Output(text, certificate.as_json(), certificate.status)


def _certified(options: argparse.Namespace) -> "Certificate":
    from ...conformance.certify.checks import Conditions
    from ...conformance.jobs.certify import certify
    from ...fixture_gen.build_lists import builds_named

    config = {key: _value_of(text) for key, text in _pairs(options.config, "--config").items()}
    conditions = Conditions(_pairs(options.env, "--env"), config, positive(options.seconds, "--seconds"))
    builds: Sequence[str | None] = builds_named(options.hermes or ()) or [None]
    return certify(options.plugin, builds, conditions, not options.no_claims and (options.claims or True))


def _pairs(given: Sequence[str] | None, flag: str) -> dict[str, str]:
    if not all("=" in each[1:] for each in given or ()):
        raise OffcutsError(f"{flag} takes NAME=VALUE")
    return {name: value for name, _, value in (each.partition("=") for each in given or ())}


def _value_of(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return text


def _check_place(path: Path, opening: str) -> None:
    """Before minutes of work, not after."""
    with contextlib.suppress(FileNotFoundError):
        if path.is_dir() or not path.is_file() or opening.encode() not in path.read_bytes()[:200]:
            path.stat()
            raise OffcutsError(f"{path} holds something else, and is left as it is; choose another file")


def _report(certificate: "Certificate") -> Iterator[str]:
    from ...conformance.certify.renderings import CAVEAT, SECTIONS, SIGNS, grouped, headline

    yield f"{printable(certificate.plugin, 200)} {headline(certificate)}\n"
    width = max(len(printable(build.version, 40)) for build in certificate.builds)
    for build in reversed(certificate.builds):
        verdict = coloured(f"{SIGNS[build.verdict]} {build.verdict:8}", COLOURS[build.verdict])
        claims = [f"{at}{SIGNS[build.claims.get(name, 'untested')]}" for at, name in enumerate(certificate.claims, 1)]
        cells = [
            f"{printable(build.version, 40):{width}}",
            verdict,
            *claims,
            "repackaged" * (build.kind == "repackaged"),
        ]
        yield f"  {'  '.join(cells)}".rstrip()
    for at, claim in enumerate(certificate.claims, 1):
        yield "\nClaims\n" * (at == 1) + wrapped(printable(claim, 300), f"  {at}. ")
    for title, facts_of in SECTIONS.items():
        for where, facts in grouped(certificate, facts_of):
            yield "\n" + wrapped(f"{title} on {where}:")
            yield from (wrapped(fact, "• ") for fact in ([", ".join(facts)] if title == "Exercised" else facts))
    if certificate.requires_hermes:
        yield f'\nThe evidence supports\n  requires_hermes: "{certificate.requires_hermes}"'
    yield "\n" + wrapped(CAVEAT)
