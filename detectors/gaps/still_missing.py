"""Which of a finding's sources the model still lacks."""

from ..findings import Finding
from ..tracking.view.sources import Kind, Source
from ..tracking.view.spans import without
from .missing_text import newest_of


def sources_lacked(finding: Finding) -> list[Source]:
    """What the finding was about, without the copies that stand for it."""
    sources = list(dict.fromkeys(gap.source for gap in finding.gaps))
    return [each for each in sources if not any(other.copy is each for other in sources)]


def still_missing(finding: Finding) -> list[Source]:
    lacked = sources_lacked(finding)
    missing = [each for each in lacked if not _has_arrived(each, finding)]
    results = {each for each in lacked if each.name.kind is Kind.RESULT}
    # A result holds its other sources, so the model needs either the one or the others.
    if results and lacked != [*results] and (results.isdisjoint(missing) or results.issuperset(missing)):
        return []
    return missing


def is_mended(finding: Finding) -> bool:
    return bool(finding.gaps) and not still_missing(finding)


def ran_otherwise(finding: Finding) -> bool:
    """Whether its command has since printed something else, which may be no more than an error."""
    outputs = (each for each in sources_lacked(finding) if each.name.kind in (Kind.COMMAND, Kind.SCRIPT))
    return any(newest_of(each) is not each for each in outputs)


def names_missing(finding: Finding) -> list[str]:
    """All of them once none is missing, so that a sentence always has something to name."""
    return [each.name.label for each in still_missing(finding) or sources_lacked(finding)]


def _has_arrived(source: Source, finding: Finding) -> bool:
    newest = newest_of(source)
    if newest.whole:
        return bool(newest.total) or source.name.kind is not Kind.SEARCH  # a search can skip the same files again
    bounds = [gap.bounds for gap in finding.gaps if gap.source is source]
    return newest is source and all(each and not without(each, source.seen) for each in bounds)
