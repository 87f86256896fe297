"""Turns BUILDS into the names of single builds. It installs nothing."""

import operator
import os
import re
from collections.abc import Sequence

from ..base.errors import OffcutsError
from ..evidence.standing import release_of
from ..evidence.verdicts import load_evidence

COMPARISONS = {
    ">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt, "<": operator.lt,
}  # fmt: skip
CLAUSE = re.compile(r"(>=|<=|==|!=|>|<) *v?([0-9]+(?:\.[0-9]+){0,2})")
# One name of a list, with the commas between its extras and those of its range.
NAME = re.compile(r"(?:\[[^\]]*\]|[^,<>=!])*(?:[<>=!][^,]*(?:, *[<>=!~][^,]*)*)?")


def builds_named(given: Sequence[str]) -> list[str]:
    """Each may be `all`, `official`, a range of pinned builds, one BUILD, or a list of those with commas."""
    parts = (part.strip() for each in given for part in ([each] if os.path.lexists(each) else NAME.findall(each)))
    return list(dict.fromkeys(name for part in parts if part for name in _expanded(part)))


def pinned_versions() -> list[str]:
    return [build.version for build in load_evidence().builds]


def _expanded(part: str) -> list[str]:
    if part == "all":
        return pinned_versions()
    if part == "official":
        return [build.version for build in load_evidence().builds if build.kind != "repackaged"]
    if part[0] not in "<>=!~":
        return [part]
    clauses = [CLAUSE.fullmatch(each.strip()) for each in part.split(",")]
    if not all(clauses):
        raise OffcutsError(f"{part!r} is no range of versions; write one such as '>=0.17,<0.20'")
    chosen = [each for each in pinned_versions() if all(_fits(each, *clause.groups()) for clause in clauses if clause)]
    if not chosen:
        raise OffcutsError(f"no pinned build is in {part!r}; they are {', '.join(pinned_versions())}")
    return chosen


def _fits(version: str, sign: str, bound: str) -> bool:
    """As far as the bound is spelt out, so `<=0.18` takes in 0.18.2."""
    wanted = tuple(map(int, bound.split(".")))
    return bool(COMPARISONS[sign](tuple(release_of(version) or ())[: len(wanted)], wanted))
