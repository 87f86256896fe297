"""The parts of /limits that read the catalogue."""

import itertools
from collections.abc import Sequence

from ...base.errors import OffcutsError
from ...commands.explain import explanation
from ...commands.shared.output import columns, counted, wrapped
from ...detectors.catalogue import all_limits, distinct_limits, find_limit
from ...detectors.rule import Rule
from ...evidence.verdicts import Evidence
from ...evidence.wording import thresholds_in
from .asking import Asking


def topics(asking: Asking, words: Sequence[str]) -> str:
    rows = []
    for name, group in itertools.groupby(distinct_limits(), lambda limit: limit.topic):
        limits = list(group)
        detected = sum(isinstance(limit, Rule) for limit in limits)
        rows.append((name, f"{counted(len(limits), 'limit')}, {detected} with a detector"))
    return f"Offcuts · topics\n{columns(rows, '  ')}\nTo list one: {asking.command} {rows[-1][0]}"


def topic(asking: Asking, name: str) -> str:
    lines = [f"Offcuts · {name}"]
    for limit in all_limits().values():
        if limit.topic == name:
            standing = asking.standings[limit.id].in_words if isinstance(limit, Rule) else "no detector"
            standing += "; no distinct limit" if limit.no_distinct_limit else ""
            lines.append(wrapped(f"{limit.id} ({standing}): {limit.title}", "• "))
    return "\n".join([*lines, f"More on one: {asking.command} explain ID"])


def explain(asking: Asking, words: Sequence[str]) -> str:
    if not words:
        raise OffcutsError(f"name a limit; `{asking.command} topics` lists them.")
    limit, shipped = find_limit(" ".join(words), f"{asking.command} topics"), asking.runtime.build.shipped
    text = explanation(limit, Evidence({}, []) if isinstance(shipped, str) else shipped)
    if not isinstance(limit, Rule):
        return text
    standing = asking.standings[limit.id]
    here = f"Here: {standing.name} ({standing.source})"
    if standing.cell and standing.cell.thresholds:
        here += f"; whole up to {thresholds_in(standing.cell)} by default"
    if limit.setting and isinstance(value := asking.runtime.machine.setting(limit.setting.key), int):
        here += f"; your {limit.setting.key} is {value:,}"
    return f"{text}\n\n{wrapped(here + '.')}"
