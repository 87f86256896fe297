"""Joins two versions of the memories, the scheduled jobs or the chats' routes, which Hermes keeps adding to."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from ..errors import GuardError
from .areas import COPY, Entry
from .store import Store

MEMORIES, JOBS = ("memories/MEMORY.md", "memories/USER.md"), "cron/jobs.json"
ROUTES = "sessions/sessions.json"  # which conversation each chat is in
BETWEEN_MEMORIES = "\n§\n"
PURPOSE = ("prompt", "script", "skills", "schedule", "deliver", "origin", "workdir")  # of a job
STOPPED = ("paused", "completed")
ABSENT = object()


class ConflictError(ValueError):
    """Both have changed the same thing."""


def merged(path: str, base: Entry | None, earlier: Entry, later: Entry, store: Store) -> Entry | None:
    """With what each of the two has changed in the base. None for another file, or if that cannot be known."""
    name, versions = store.homes.name_in_its_home(path), (base, earlier, later)
    if name not in (*MEMORIES, JOBS, ROUTES) or any(each and each.kind != COPY for each in versions):
        return None
    with contextlib.suppress(GuardError, OSError, ValueError, LookupError, TypeError):
        texts = [store.get(each.reference).decode("utf-8-sig") if each else "" for each in versions]
        join = {JOBS: _of_jobs, ROUTES: _of_routes}.get(name, _of_memories)
        text = join(*texts)
        as_it_is = (each for each, own in ((later, texts[2]), (earlier, texts[1])) if join("", "", own) == text)
        return earlier._replace(reference=next((each.reference for each in as_it_is), "") or store.put(text.encode()))
    return None


def _memories_in(text: str) -> dict[str, None]:
    return dict.fromkeys(filter(None, map(str.strip, text.replace("\r\n", "\n").split(BETWEEN_MEMORIES))))


def _of_memories(*texts: str) -> str:
    base, earlier, later = map(_memories_in, texts)
    if base.keys() - earlier.keys() - later.keys() and earlier.keys() - base.keys():
        raise ConflictError  # a memory has no name, so the damaged one may have been rewritten or deleted since
    return BETWEEN_MEMORIES.join(_joined(base, earlier, later))


def _of_routes(*texts: str) -> str:
    """A chat that has gone on stays where it is now."""
    _, earlier, later = texts
    return json.dumps(json.loads(earlier or "{}") | json.loads(later or "{}"), indent=2)


def _jobs_in(text: str) -> dict[str, Any]:
    file = json.loads(text.strip() or "[]")
    jobs = file if isinstance(file, list) else file["jobs"]
    if len(by_id := {each["id"]: each for each in jobs}) < len(jobs):
        raise ConflictError
    return by_id


def _of_jobs(*texts: str) -> str:
    """One that either has deleted stays so, however often it has run since. The file's date is left to Hermes."""
    base, earlier, later = versions = list(map(_jobs_in, texts))
    made_again = [_purpose_of(later[each]) for each in later.keys() - earlier.keys()]  # and would run twice
    twins = {each for each in earlier.keys() - later.keys() if _purpose_of(earlier[each]) in made_again}
    for each in (base.keys() & later.keys()) - earlier.keys():
        if _purpose_of(later[each]) != _purpose_of(base[each]):  # so it is later work
            del base[each]
    deleted = twins | (base.keys() - (earlier.keys() & later.keys()))
    jobs = _joined(*({number: job for number, job in each.items() if number not in deleted} for each in versions))
    for each in jobs.keys() & later.keys():
        if jobs[each].get("state") in STOPPED and later[each].get("enabled") is False:  # Hermes goes by that alone
            jobs[each] = {**jobs[each], "enabled": False}
    return json.dumps({"jobs": list(jobs.values())}, indent=2)


def _purpose_of(job: dict[str, Any]) -> list[Any]:
    return [job.get(each) for each in PURPOSE]


def _joined(base: Mapping[str, Any], earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    values = {key: _one_of(*(e.get(key, ABSENT) for e in (base, earlier, later))) for key in {**earlier, **later}}
    return {key: each for key, each in values.items() if each is not ABSENT}


def _one_of(base: Any, earlier: Any, later: Any) -> Any:
    if earlier in (base, later):
        return later
    if later == base:
        return earlier
    if all(isinstance(each, dict) for each in (base, earlier, later)):
        return _joined(base, earlier, later)
    raise ConflictError
