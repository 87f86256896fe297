"""Runs one natural turn on a real Hermes, and holds the findings against the truth."""

import contextlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from natural.truth import Measured, measure
from natural.turns import TOOLSETS, NaturalTurn

from offcuts.commands.shared.history_options import Source
from offcuts.conformance.judging.comparison import close_enough
from offcuts.conformance.judging.replay import replay
from offcuts.conformance.testing import Reply, ScriptedHermes, Web
from offcuts.detectors.findings import Finding, share
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.measures import strings_in, tool_rows
from offcuts.host.machine import Disk

CATCH_ALL = "unexplained-loss"
COUNTS_NO_TEXT = ("secrets",)


class Ran(NamedTuple):
    hooks: list[list[Any]]
    truths: dict[str, Measured]
    home: Path


class Sandboxed(Disk):
    def __init__(self, home: Path) -> None:
        super().__init__(home.parent / "work")
        self._home = home

    def config(self) -> Mapping[str, Any]:
        return json.loads((self._home / "config.yaml").read_bytes())

    def home(self) -> str:
        return str(self._home)


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    missed: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)
    wrong_numbers: list[str] = field(default_factory=list)

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / max(self.counts["losses"], 1)

    @property
    def faults(self) -> int:
        return len(self.missed) + len(self.false_alarms) + len(self.wrong_numbers)

    def add(self, name: str, turn: NaturalTurn, truths: Mapping[str, Measured], findings: Sequence[Finding]) -> None:
        for finding in findings:
            if finding.call_id not in truths and finding.cut.certain:
                self.false_alarms.append(f"{name} {finding.call_id}: {finding.rule}, where nothing was fetched")
        for call_id, truth in truths.items():
            own, fetch = [each for each in findings if each.call_id == call_id], turn.fetches[call_id]
            place = f"{name} {call_id} ({fetch.way}; {fetch.kind})"
            self.counts.update(calls=1, losses=truth.lost)
            if truth.lost:
                self.counts["named"] += any(each.rule != CATCH_ALL for each in own)
                self.counts["certain"] += any(each.cut.certain for each in own)
                self.missed += [] if own else [place]
            for finding in own:
                said, cut = f"{place}: {finding.rule} says {share(finding.cut)}", finding.cut
                fits = _fits(finding, truth)
                if truth.lost:
                    self.wrong_numbers += (
                        []
                        if fits
                        else [f"{said}, not {sorted({each[1:] for each in truth.amounts if each[0] == cut.unit})}"]
                    )
                elif not cut.certain:
                    self.counts["doubts"] += 1
                elif (cut.unit, 0, 0) in truth.amounts:
                    pass  # a mask in the lines around a match
                elif not (fits and fetch.whole and cut.unit == "lines" and cut.seen != cut.total):
                    self.false_alarms.append(said)  # but it is true that a page which the model chose is not the file

    def summary(self) -> str:
        counts, losses = self.counts, self.counts["losses"]
        return (
            f"{losses - len(self.missed)} of {losses} losses found ({self.recall:.1%}), {counts['named']} by named rules "
            f"and {counts['certain']} for certain; {len(self.wrong_numbers)} with wrong numbers; in {counts['calls'] - losses} "
            f"whole calls, {len(self.false_alarms)} certain and {counts['doubts']} possible false alarms"
        )


def _fits(finding: Finding, truth: Measured) -> bool:
    """A finding may leave a number open. Each that it gives must be right."""
    cut = finding.cut
    return (
        cut.unit in COUNTS_NO_TEXT
        or (cut.seen is None and cut.total is None)
        or any(
            unit == cut.unit
            and all(
                said is None or close_enough(said, real, unit) for said, real in ((cut.seen, seen), (cut.total, total))
            )
            for unit, seen, total in truth.amounts
        )
    )


def process_tool_of(hermes: ScriptedHermes) -> str:
    tools = hermes.run([Reply("Hello.")], toolsets=TOOLSETS).requests[0]["tools"]
    return next(name for tool in tools if (name := tool["function"]["name"]).startswith("process"))


def run(hermes: ScriptedHermes, turn: NaturalTurn) -> Ran:
    session = hermes.run(
        turn.script,
        files=turn.files,
        home=turn.home,
        web=Web(turn.pages),
        config=turn.config,
        toolsets=TOOLSETS,
        stored=True,
        # While one call reads this from the config, Hermes refuses the page of a call beside it.
        env={"HERMES_ALLOW_PRIVATE_URLS": "true"},
    )
    rows = {call_id: row for body in session.requests[::-1] for call_id, row in tool_rows(body).items()}
    return Ran(session.run.hooks, truths_of(turn, rows, session.run.hooks), session.home)


def truths_of(turn: NaturalTurn, rows: Mapping[str, Any], hooks: Sequence[Sequence[Any]]) -> dict[str, Measured]:
    returned = {call.get("tool_call_id"): call["result"] for hook, call in hooks if hook == "post_tool_call"}
    texts = {call_id: "\n".join(strings_in(row)) for call_id, row in rows.items()}
    return {
        call_id: measure(fetch, texts[call_id], returned.get(call_id, texts[call_id]))
        for call_id, fetch in turn.fetches.items()
    }


def found_live(ran: Ran) -> list[Finding]:
    played = replay(ran.hooks, all_rules().values(), Sandboxed(ran.home))
    assert not played.errors
    return played.findings


def found_by_scan(ran: Ran) -> list[Finding]:
    source = Source(ran.home)
    with contextlib.chdir(ran.home.parent / "work"):
        playback = source.playback()
        findings = [each for session in source.sessions() for turn in playback.turns(session) for each in turn.findings]
    assert not playback.dispatcher.errors
    return findings
