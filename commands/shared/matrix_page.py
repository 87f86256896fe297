"""The matrix as a page on which each cell opens its evidence."""

from collections.abc import Iterator
from html import escape

from ...conformance.judging.comparison import describe
from ...conformance.judging.judge import findings_of
from ...conformance.judging.shapes import example_of
from ...detectors.findings import share
from ...detectors.registry import all_rules
from ...evidence.verdicts import BuildEvidence, Evidence
from ...evidence.wording import MEANINGS, REPACKAGED, SIGNS, shown_as, thresholds_in, verdict_in_words
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording, load_recordings, truths_in
from .pages import page

STYLE = """
.grid { overflow: auto; max-height: 85vh; } .grid td { padding: 0; text-align: center; }
.grid thead th { position: sticky; top: 0; z-index: 1; background: var(--paper); font-weight: 500; font-size: 13px;
  vertical-align: bottom; padding: .4rem 0; text-align: center; }
.grid thead span { writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap; }
.grid tbody th { position: sticky; left: 0; background: var(--paper); font-weight: 400; white-space: nowrap; }
.grid button { all: unset; cursor: pointer; width: 2.3rem; line-height: 2rem; font-weight: 600; }
.grid button:hover, .grid button:focus-visible { background: var(--well); outline: 1px solid var(--bar); }
.verified, .grid .verified { color: var(--good); } .failing, .grid .failing { color: var(--bad); }
.partial, .blind, .untested, .grid :is(.partial, .blind, .untested) { color: var(--warn); }
.absent, .grid .absent { color: var(--faint); }
[popover] { z-index: 2; box-sizing: border-box; width: min(52rem, 94vw); max-height: 88vh; padding: 0 1rem 1rem;
  color: inherit;
  background: var(--paper); border: 1px solid var(--line); border-radius: 8px; overflow-wrap: anywhere; }
[popover]::backdrop { background: #0008; } [popover] h2 { margin-top: 1rem; } [popover] table { font-size: 13px; }
[popover] > button { float: right; margin-top: 1rem; } ul { list-style: none; padding: 0; }
"""
LONGEST_EXAMPLE = 900


def matrix_page(evidence: Evidence) -> str:
    head = "".join(f"<th scope=col><span>{escape(build.label)}</span></th>" for build in evidence.builds)
    rows, panels = [], []
    for rule in sorted(all_rules().values(), key=lambda rule: (rule.topic, rule.id)):
        recordings, cells = load_recordings(rule.id), ""
        for number, build in enumerate(evidence.builds):
            verdict, name = shown_as(build.cells[rule.id]), f"{rule.id}-{number}"
            label = escape(f"{rule.id} on {build.label}: {verdict}")
            cells += (
                f'<td><button class={verdict} popovertarget={name} aria-label="{label}">{SIGNS[verdict]}</button></td>'
            )
            close = f"<button popovertarget={name} popovertargetaction=hide>Close</button>"
            panels.append(
                f"<div popover id={name}>{close}{''.join(_panel(rule.id, build, recordings, evidence))}</div>"
            )
        rows.append(f'<tr><th scope=row title="{escape(rule.title)}">{rule.id}</th>{cells}</tr>')
    legend = "".join(
        f"<li><b class={each}>{SIGNS[each]} {each}</b>: {meaning}</li>" for each, meaning in MEANINGS.items()
    )
    table = (
        f"<div class=grid><table><thead><tr><th></th>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )
    body = f"<p>Select a cell to open its evidence. {REPACKAGED}</p>{table}<ul>{legend}</ul>"
    return page("Offcuts: which rule is right on which Hermes", body + "\n".join(panels), STYLE)


def _panel(rule_id: str, build: BuildEvidence, recordings: dict[str, Recording], evidence: Evidence) -> Iterator[str]:
    cell = build.cells[rule_id]
    yield f"<h2>{rule_id} on {escape(build.label)}</h2>"
    yield f"<p><b class={shown_as(cell)}>{verdict_in_words(cell)}</b>: {escape(cell.reason)}."
    yield f" Whole up to {escape(thresholds_in(cell))}.</p>" if cell.thresholds else "</p>"
    if len(cell.formats) > 1:
        yield "<ul>"
        for name, (verdict, reason) in cell.formats.items():
            yield f"<li>{escape(name)}: <b class={verdict}>{verdict}</b>, {escape(reason)}.</li>"
        yield "</ul>"
    if cell.scenario:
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
