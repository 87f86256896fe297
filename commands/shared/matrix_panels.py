"""The evidence that a cell of the matrix page opens."""

import re
from collections.abc import Iterator
from html import escape

from ...conformance.judging.comparison import describe
from ...conformance.judging.judge import findings_of
from ...conformance.judging.shapes import example_of
from ...detectors.findings import share
from ...detectors.registry import all_rules
from ...evidence.verdicts import BuildEvidence, Evidence, Verdict
from ...evidence.wording import thresholds_in, verdict_in_words
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording, truths_in

LONGEST_EXAMPLE = 900


def panel_of(rule_id: str, build: BuildEvidence, recordings: dict[str, Recording], evidence: Evidence) -> Iterator[str]:
    cell, rule = build.cells[rule_id], all_rules()[rule_id]
    yield f"<h2>{escape(rule.title)}</h2><p class=faint>{rule_id} on Hermes {escape(build.label)}</p>"
    happens = re.sub("`(.+?)`", r"<code>\1</code>", escape(rule.happens))
    yield f"<p>{happens}</p>" if cell.verdict is not Verdict.ABSENT else ""
    yield f"<p>The detector's verdict is <b>{verdict_in_words(cell)}</b>: {escape(cell.reason)}."
    yield f" Whole up to {escape(thresholds_in(cell))}.</p>" if cell.thresholds else "</p>"
    if len(cell.formats) > 1:
        yield "<ul>"
        for name, (verdict, reason) in cell.formats.items():
            yield f"<li>{escape(name)}: <b>{verdict}</b>, {escape(reason)}.</li>"
        yield "</ul>"
    if cell.scenario and build.version in recordings:
        cases = "".join(_cases(rule_id, recordings[build.version]))
        yield f"<table><tr><th>Case</th><th>Measured</th><th>Reported</th></tr>{cases}</table>"
        for form in all_scenarios()[rule_id].formats:
            if example := example_of(form, recordings[build.version]):
                yield f"<p>What the model got ({escape(form.name)}):</p><pre>{escape(example[:LONGEST_EXAMPLE])}</pre>"
    identity = (
        f"Build {build.fingerprint}, scenario {cell.scenario or 'not run'}, detector {evidence.detectors[rule_id]}"
    )
    yield f"<small>{escape(identity)}</small>"


def _cases(rule_id: str, recording: Recording) -> Iterator[str]:
    for key, case in all_scenarios()[rule_id].cases.items():
        if key in recording.unrun:
            yield f"<tr><td>{escape(key)}</td><td colspan=2>did not run: {escape(recording.unrun[key])}</td></tr>"
            continue
        truths = truths_in(recording.cases[key])
        otherwise = "whole" if all(truth.whole for truth in truths) else "lost in another way"
        measured = "; ".join(describe(truth) for truth in truths if truth.lost) or otherwise
        findings, _ = findings_of(all_rules()[rule_id], case, recording.cases[key], all_rules().values())
        cuts = [finding.cut for finding in findings]
        reported = (
            "; ".join(dict.fromkeys(("" if cut.certain else "possibly ") + share(cut) for cut in cuts)) or "nothing"
        )
        yield "<tr>" + "".join(f"<td>{escape(text)}</td>" for text in (key, measured, reported)) + "</tr>"
