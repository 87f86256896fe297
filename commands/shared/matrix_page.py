"""The matrix as a site of one page: what each build cuts, and what it offers a plugin."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from ...conformance.changes.api_listing import METHOD, Entry, entries_in
from ...conformance.changes.plugin_api import ARGUMENT, CTX, FOR_TOOL, HOOK, MIDDLEWARE, ORDER, shipped_apis
from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...evidence.verdicts import BuildEvidence, Cell, Evidence, Verdict
from ...evidence.wording import PARTIAL, REPACKAGED, shown_as, thresholds_in
from ...fixture_gen.storage.recordings import load_recordings
from .matrix_panels import panel_of
from .pages import page

HERE = Path(__file__).parent
OFFERED, NOT_OFFERED = "offered", "not-offered"
# A reader asks what Hermes does, so a cell says that. A verified detector is bad news about the build.
LEGEND: dict[str, tuple[str, str]] = {
    Verdict.VERIFIED: ("cuts", "Offcuts sees it"),
    PARTIAL: ("◐ cuts", "seen in part"),
    Verdict.BLIND: ("hidden", "cuts, and no plugin sees it"),
    Verdict.FAILING: ("wrong", "our detector fails"),
    Verdict.UNTESTED: ("?", "not measured"),
    Verdict.ABSENT: ("–", "no such limit"),
    OFFERED: ("yes", "in the plugin API"),
    NOT_OFFERED: ("no", "not in it"),
}
LOSING = (Verdict.VERIFIED, PARTIAL, Verdict.BLIND)
API = "plugin API"
API_TITLES = {
    HOOK: "hooks", MIDDLEWARE: "middleware", CTX: "methods of ctx", ARGUMENT: "arguments of hooks",
    FOR_TOOL: "the tools for which a hook fires", ORDER: "the order of hooks",
}  # fmt: skip


def matrix_page(evidence: Evidence) -> str:
    builds = evidence.builds[::-1]
    rules = sorted(all_rules().values(), key=lambda rule: (rule.topic, rule.id))
    groups = [
        _group(topic, topic.capitalize(), [_rule_row(rule, builds) for rule in group], len(builds))
        for topic, group in itertools.groupby(rules, lambda rule: rule.topic)
    ]
    for kind, title in API_TITLES.items():
        rows = [_api_row(entry, builds) for entry in entries_in(shipped_apis(), [kind])]
        groups.append(_group(API, f"Plugin API: {title}", rows, len(builds)))
    shown = {shown_as(cell) for build in builds for cell in build.cells.values()} | {OFFERED, NOT_OFFERED}
    body = [
        _opening(len(rules), len(builds)),
        _controls([*dict.fromkeys(rule.topic for rule in rules), API]),
        _legend({kind: words for kind, words in LEGEND.items() if kind in shown}),
        f"<main><table id=matrix>{_head(builds)}{''.join(groups)}</table></main>",
        *_panels(rules, evidence),
    ]
    style, script = ((HERE / f"matrix_page.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    return page("Offcuts: what each Hermes cuts", "\n".join(body), style, script)


def _opening(rules: int, builds: int) -> str:
    return (
        f"<details><summary>{rules} rules, measured on {builds} builds. How to read this</summary>"
        "<p>A shaded cell means that this build loses something. Its number is the most that arrived whole, with "
        "default settings and a window of 200,000 tokens. Select a cell to open its evidence, and copy the address to "
        "link to it. A dash says only that the build lacks that one limit.</p>"
        f"<p>{REPACKAGED} No other build was run. The totals count distinct limits.</p><p>{METHOD}</p></details>"
    )


def _controls(topics: Sequence[str]) -> str:
    options = "".join(f"<option>{topic}</option>" for topic in topics)
    return (
        '<search hidden><input type=search aria-label=Search placeholder="Search: read_file, compaction…">'
        f'<select aria-label=Topic><option value="">all topics</option>{options}</select><output></output></search>'
    )


def _legend(kinds: Mapping[str, tuple[str, str]]) -> str:
    items = (f"<li><b class={kind}>{sign}</b> {meaning}</li>" for kind, (sign, meaning) in kinds.items())
    return f"<ul id=legend aria-label=Legend>{''.join(items)}<li>* has further thresholds</li></ul>"


def _head(builds: Sequence[BuildEvidence]) -> str:
    cells = ""
    for build in builds:
        kinds = Counter(shown_as(cell) for rule, cell in build.cells.items() if not all_rules()[rule].no_distinct_limit)
        notes = [*[build.kind] * (build.kind != "release"), f"{sum(kinds[each] for each in LOSING)} limits"]
        name = escape(build.version.partition(".post")[0])
        cells += f'<th scope=col title="{escape(build.label)}">{name}<small>{"<br>".join(notes)}</small></th>'
    return f"<thead><tr><th scope=col>Hermes</th>{cells}</tr></thead>"


def _group(topic: str, title: str, rows: Sequence[str], builds: int) -> str:
    heading = f"<tr class=topic><th scope=rowgroup colspan={builds + 1}><span>{title} ({len(rows)})</span></th></tr>"
    return f'<tbody data-topic="{topic}">{heading}{"".join(rows)}</tbody>\n'


def _rule_row(rule: Rule, builds: Sequence[BuildEvidence]) -> str:
    cells = ""
    for build in builds:
        cell = build.cells[rule.id]
        kind = shown_as(cell)
        label = f"{rule.id} on {build.label}: {', '.join(LEGEND[kind])}. {thresholds_in(cell)}"
        link = f'<a href="#{_anchor(rule.id, build)}" aria-label="{escape(label.strip(" ."))}">{_in_a_cell(cell)}</a>'
        cells += f"<td class={kind}>{link}</td>"
    words = escape(" ".join([rule.happens, *rule.aliases]))
    name = f"<th scope=row>{escape(rule.title)}<small>{rule.id}</small></th>"
    return f'<tr id={rule.id} data-words="{words}">{name}{cells}</tr>'


def _in_a_cell(cell: Cell) -> str:
    kind = shown_as(cell)
    if kind not in (Verdict.VERIFIED, PARTIAL) or not cell.thresholds:
        return LEGEND[kind][0]
    (size, unit), *others = dict.fromkeys(map(tuple, cell.thresholds.values()))
    number = f"{size / 1e6:.3g}M" if size >= 1e6 else f"{size:,}"
    return f"{'◐ ' * cell.partial}{number}{'*' * bool(others)}<small>{escape(unit)}</small>"


def _api_row(entry: Entry, builds: Sequence[BuildEvidence]) -> str:
    name = f"ctx.{entry.name}" if entry.kind == CTX else entry.name
    row, cells = f"{'middleware.' * (entry.kind == MIDDLEWARE)}{name}".replace(" ", "-"), ""
    for build in builds:
        kind, anchor = OFFERED if build.version in entry.builds else NOT_OFFERED, _anchor(row, build)
        cells += f'<td class={kind} id="{anchor}"><a href="#{anchor}">{LEGEND[kind][0]}</a></td>'
    return f'<tr id="{escape(row)}" data-words=""><th scope=row><code>{escape(name)}</code></th>{cells}</tr>'


def _panels(rules: Sequence[Rule], evidence: Evidence) -> Iterator[str]:
    for rule in rules:
        recordings = load_recordings(rule.id)
        for build in evidence.builds:
            content = "".join(panel_of(rule.id, build, recordings, evidence))
            close = f'<a class=close href="#{rule.id}">Close</a>'
            yield f'<dialog id="{_anchor(rule.id, build)}" aria-label=Evidence>{close}{content}</dialog>'


def _anchor(row: str, build: BuildEvidence) -> str:
    return escape(f"{row}@{build.version}")
