"""`offcuts explain`."""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from ..detectors.catalogue import all_limits, find_limit
from ..detectors.rule import Limit, Reference, Rule
from ..evidence.verdicts import Evidence, load_evidence
from ..evidence.wording import history_of
from .matrix import formats_as_json
from .shared.output import Output, columns, wrapped

HELP = "explain one limit: what happens, its threshold by build, who is told, and the fix"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a limit's id or alias (default: list them all)")


def run(options: argparse.Namespace) -> Output:
    evidence = load_evidence()
    if options.id is None:
        limits = all_limits().values()
        return Output(listing(limits), {"limits": [_as_json(limit, evidence) for limit in limits]})
    limit = find_limit(options.id)
    return Output(explanation(limit, evidence), _as_json(limit, evidence))


def listing(limits: Iterable[Limit]) -> str:
    blocks = []
    for topic, group in itertools.groupby(limits, lambda limit: limit.topic):
        rows = [(limit.id + ("" if isinstance(limit, Rule) else " (no detector)"), limit.title) for limit in group]
        blocks.append(f"{topic}\n" + "\n".join(wrapped(f"{name}: {title}", "  ", "      ") for name, title in rows))
    return "\n\n".join(blocks)


def explanation(limit: Limit, evidence: Evidence) -> str:
    return "\n\n".join(_paragraphs(limit, evidence))


def _paragraphs(limit: Limit, evidence: Evidence) -> Iterator[str]:
    yield wrapped(f"{limit.id}: {limit.title}", rest="  ")
    yield wrapped(limit.happens)
    facts = [("Hermes tells", f"{limit.told.value}."), ("Fix", limit.fix)]
    if isinstance(limit, Rule):
        if limit.setting:
            proved = evidence.ranges(lambda build: limit.id in build.cells and bool(build.cells[limit.id].fixes))
            builds = " and ".join(builds for builds, works in proved if works) or "no build"
            facts.append(("Setting", f"{limit.setting.key}, shown to work on {builds}."))
        if limit.unproved_setting:
            facts.append(("Setting", f"{limit.unproved_setting} (read, not measured)."))
        facts.append(("Known gaps", limit.gaps))
    elif isinstance(limit, Reference):
        facts += [("Builds", f"{limit.builds.rstrip('.')} (read, not measured)."), ("No detector", limit.no_detector)]
    facts += [("Not counted", limit.no_distinct_limit)] if limit.no_distinct_limit else []
    facts += [("Also called", ", ".join(limit.aliases))] if limit.aliases else []
    yield columns(facts)
    if isinstance(limit, Rule):
        lines = ["Measured:"]
        for builds, verdict, thresholds, reason in history_of(limit.id, evidence):
            details = "; ".join(filter(None, [thresholds and f"whole up to {thresholds}", reason]))
            lines.append(wrapped(f"{builds}: {verdict}" + (f", {details}" if details else ""), "  ", "      "))
        yield "\n".join(lines)


def _as_json(limit: Limit, evidence: Evidence) -> dict[str, Any]:
    data = {
        "id": limit.id,
        "aliases": list(limit.aliases),
        "topic": limit.topic,
        "detected": isinstance(limit, Rule),
        "distinct": not limit.no_distinct_limit,
        "title": limit.title,
        "happens": limit.happens,
        "told": limit.told.value,
        "fix": limit.fix,
    }
    if isinstance(limit, Reference):
        return data | {"read_in": limit.builds, "no_detector": limit.no_detector}
    builds = [
        {
            "version": build.version,
            "kind": build.kind,
            "verdict": cell.verdict.value,
            "formats": formats_as_json(cell),
            "thresholds": dict(cell.thresholds),
        }
        for build in evidence.builds
        if (cell := build.cells.get(limit.id))
    ]
    return data | {"builds": builds}
