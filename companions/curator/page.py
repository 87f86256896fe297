"""The report as one page that fetches nothing and runs no script."""

import difflib
from collections.abc import Iterator, Sequence
from html import escape

from .skills.package import MAIN
from .skills.proof import instructions_of
from .skills.statements import Statement
from .survey import Pair, Survey
from .wording import cost_of, counted, lesser_of, plan_lines

MOST_PAIRS, MOST_ROWS, ROW, LABELS, WIDTH = 100, 400, 22, 250, 490
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Where your skills overlap</title><style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; --line: #8885; }
body { max-width: 70rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }
svg { max-width: 100%; height: auto; font-size: 13px; } text { fill: currentColor; } path { fill: none; opacity: .75; }
.proved { stroke: #2f7fd8; } .near { stroke: #c98a1b; } .conflict { stroke: #d9534a; }
details { border-top: 1px solid var(--line); padding: .5rem 0; } summary { cursor: pointer; }
table { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 13px; white-space: pre-wrap; }
td, th { border: 1px solid var(--line); padding: .2rem .4rem; vertical-align: top; text-align: left; }
.lost { background: #d9534a2e; } .same { opacity: .65; }
</style><h1>Where your skills overlap</h1>"""
KEY = "Blue is proved, amber is near, and red has a likely conflict. A thicker line shares more."


def page_of(survey: Survey) -> str:
    pairs, skipped = survey.pairs[:MOST_PAIRS], survey.inventory.skipped
    plans = [line.replace("`", "") for plan in survey.plans for line in plan_lines(plan, 10)]
    plans += [f"{edge.part.name} stays beside {edge.whole.name}: {edge.blocker}." for edge in survey.blocked]
    body = [
        f"<p>The curator read {counted(len(survey.inventory.skills), 'skill')}.</p><h2>Plans</h2>{_list(plans)}",
        f"<h2>Skipped</h2>{_list([f'{name}: {why}' for name, why in skipped.items()])}" * bool(skipped),
        f"<h2>Overlaps</h2><p>{KEY}</p>{_drawing(pairs)}<h2>Side by side</h2>",
        f"<p>These are {len(pairs)} of {len(survey.pairs) + survey.left_out:,} pairs. Red would be lost.</p>",
        *("".join(_section(number, pair)) for number, pair in enumerate(pairs)),
    ]
    return f"{HEAD}{''.join(body)}</html>"


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(each)}</li>' for each in items)}</ul>" if items else "<p>There are none.</p>"


def _drawing(pairs: Sequence[Pair]) -> str:
    names: list[str] = []
    for pair in pairs:  # each beside the first that it overlaps, so that most arcs are short
        for name, other in ((pair.a.name, pair.b.name), (pair.b.name, pair.a.name)):
            if name not in names:
                names.insert(names.index(other) + 1 if other in names else len(names), name)
    label = '<text x="{}" y="{}" text-anchor="end">{}</text>'
    parts = [label.format(LABELS - 8, ROW * at + 16, escape(name[:34])) for at, name in enumerate(names)]
    for number, pair in enumerate(pairs):
        proof = pair.proof(lesser_of(pair))
        top, bottom = sorted(ROW * names.index(skill.name) + 12 for skill in (pair.a, pair.b))
        kind = "proved" if proof.holds else "conflict" if proof.conflicts else "near"
        bend = LABELS + min(20 + (bottom - top) // 2, 300)
        curve = f"M{LABELS} {top}C{bend} {top} {bend} {bottom} {LABELS} {bottom}"
        arc = f'<path class={kind} stroke-width="{1 + 6 * proof.share:.1f}" d="{curve}"/>'
        parts.append(f'<a href="#pair-{number}"><title>{escape(f"{pair.a.name} and {pair.b.name}")}</title>{arc}</a>')
    return f'<svg width="{WIDTH}" viewBox="0 0 {WIDTH} {ROW * len(names) + 4}">{"".join(parts)}</svg>'


def _section(number: int, pair: Pair) -> Iterator[str]:
    whole, proof = pair.other(part := lesser_of(pair)), pair.proof(part)
    yield f"<details><summary><b>{escape(part.name)}</b> into <b>{escape(whole.name)}</b>: {cost_of(proof)}."
    yield f"{f' Judged {pair.judgment.relation}.' if pair.judgment else ''}</summary>"
    facts = [f"Likely conflict at {e.file}:{e.line}: “{e.text}” against “{e.other}”" for e in proof.conflicts]
    facts += [f"The file {path} is {why}." for path, why in proof.files.items()]
    facts += [f"{each.file}:{each.line} is {each.why}: {each.text}" for each in proof.lines if each.file != MAIN]
    yield _list(facts[:MOST_ROWS]) if facts else ""
    yield f"<table id=pair-{number}><tr><th>{escape(part.name)}</th>"
    yield f"<th>{escape(f'{whole.name}/{proof.found_in}')}</th></tr>"
    left = instructions_of(part, MAIN)[:MOST_ROWS]
    right = instructions_of(whole, proof.found_in, part)[: 2 * MOST_ROWS]
    lost = {(each.line, each.text): each.why for each in proof.lines if each.file == MAIN}
    matcher = difflib.SequenceMatcher(None, [each.text for each in left], [each.text for each in right])
    for _, first, last, start, end in matcher.get_opcodes():
        own = "".join(_cell(each, lost.get((each.line, each.text), "")) for each in left[first:last])
        yield f"<tr><td>{own}</td><td>{''.join(_cell(each, '') for each in right[start:end])}</td></tr>"
    yield "</table>"
    yield "<p>Only the start is shown. <code>review NAME</code> lists all of it.</p>" * (len(left) == MOST_ROWS)
    yield "</details>"


def _cell(statement: Statement, why: str) -> str:
    text = f"<code>{escape(statement.text[4:])}</code>" if statement.text.startswith("```") else escape(statement.text)
    return f'<div class={"lost" if why else "same"} title="line {statement.line} {why}">{text}</div>'
