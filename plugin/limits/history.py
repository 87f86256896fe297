"""`/limits report` and `/limits audit`. A long one goes on in the background, and is never shown in part."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...base.threads import in_background
from ...commands.audit import DEFAULT_LIMIT, audit_of, limit_of
from ...commands.report import report_on
from ...commands.shared.history_options import Source, positive
from ...commands.shared.output import wrapped
from .asking import Asking

REPORT_DAYS, AUDIT_DAYS = 30, 7
WAIT_SECONDS = 2.0


class Job:
    def __init__(self, source: Source, work: Callable[[], str]) -> None:
        self.source, self.outcome = source, in_background(work)
        wait([self.outcome], WAIT_SECONDS)


class Request(NamedTuple):
    days: float
    html: Path | None = None
    limit: int = DEFAULT_LIMIT
    as_json: bool = False


def report_request(words: Sequence[str], home: Path) -> Request:
    words = [word.lower() for word in words]
    html = home / "cache" / "offcuts" / "limits-report.html" if "html" in words else None
    return Request(_days([word for word in words if word != "html"], REPORT_DAYS), html)


def audit_request(words: Sequence[str], home: Path) -> Request:
    words = [word.lower() for word in words]
    limits = [word.removeprefix("limit=") for word in words if word.startswith("limit=")]
    days = _days([word for word in words if word != "json" and not word.startswith("limit=")], AUDIT_DAYS)
    return Request(days, limit=limit_of(limits[-1] if limits else None, "the limit"), as_json="json" in words)


def report(asking: Asking, words: Sequence[str]) -> str:
    request = report_request(words, asking.home)
    source = _source(asking, request)
    if request.html and not asking.caller.is_local:
        raise OffcutsError("the page is written to the machine's disk, so it can be asked for only there.")
    return _answer(asking, ("report", *words), source, lambda: report_on(source, html=request.html).text)


def audit(asking: Asking, words: Sequence[str]) -> str:
    request = audit_request(words, asking.home)
    source = _source(asking, request)

    def work() -> str:
        output = audit_of(source, request.limit)
        return json.dumps(output.data, indent=2) if request.as_json else output.text

    return _answer(asking, ("audit", *words), source, work)


def _days(words: Sequence[str], default: int) -> float:
    return positive(" ".join(words), "the number of days") if words else default


def _source(asking: Asking, request: Request) -> Source:
    """Somebody in a chat sees their own session only."""
    return Source(asking.home, request.days, "" if asking.caller.is_local else asking.own_session())


def _answer(asking: Asking, words: Sequence[str], source: Source, work: Callable[[], str]) -> str:
    jobs, key = asking.runtime.jobs, (asking.home, source.session, *words)
    job = jobs[key] = jobs.get(key) or Job(source, work)
    if not job.outcome.done():
        again = f"{asking.command} {' '.join(words)}"
        return wrapped(f"Still reading: {job.source.reading.rows:,} rows so far. Repeat `{again}` for the result.")
    jobs.pop(key, None)
    return str(job.outcome.result())
