"""Writes FORMATS.md, which is the matrix and an index, and a page for each topic."""

import itertools
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...detectors.registry import all_rules
from ...detectors.rule import Rule
from ...evidence.verdicts import BuildEvidence, Evidence, Verdict
from ...evidence.wording import MEANINGS, REPACKAGED, SIGNS, format_rows, history_of, shown_as
from ...fixture_gen.scenario import Format, Scenario
from ...fixture_gen.scenarios import all_scenarios
from ...fixture_gen.storage.recordings import Recording
from ..judging.comparison import TOLERANCE
from ..judging.matrix import REGENERATE, Recordings
from ..judging.shapes import example_of, skeleton_of

FORMATS_PAGE = Path(__file__).parents[2] / "FORMATS.md"
TOPIC_PAGES = FORMATS_PAGE.parent / "docs" / "formats"
GENERATED = f"Generated from the recordings in `fixtures/` by `{REGENERATE}`. Do not edit it."
WIDTH, MOST_LINES = 110, 24


def render_formats(evidence: Evidence, recordings: Recordings) -> dict[Path, str]:
    rules = sorted(all_rules().values(), key=lambda rule: (rule.topic, rule.id))
    rules = [rule for rule in rules if rule.id in all_scenarios()]
    pages = {FORMATS_PAGE: [*_matrix(rules, evidence), "## The limits, by topic"]}
    for topic, group in itertools.groupby(rules, lambda rule: rule.topic):
        pages[FORMATS_PAGE].append(f"### [{topic.capitalize()}]({_link(topic)})")
        blocks = pages[TOPIC_PAGES / f"{topic}.md"] = [*_topic_opening(topic)]
        index = []
        for rule in group:
            index.append(f"- [{rule.id}]({_link(topic)}#{rule.id}): {rule.title}.")
            blocks += _rule_section(rule, all_scenarios()[rule.id], evidence, recordings.get(rule.id, {}))
        pages[FORMATS_PAGE].append("\n".join(index))
    return {path: "\n\n".join(blocks) + "\n" for path, blocks in pages.items()}


def shapes_by_range(
    rule_id: str, form: Format, evidence: Evidence, recorded: Mapping[str, Recording]
) -> dict[str, str]:
    def skeleton(build: BuildEvidence) -> str:
        return skeleton_of(form, recorded[build.version]) if build.cells[rule_id].scenario else ""

    ranges: dict[str, list[str]] = {}
    for builds, shape in evidence.ranges(skeleton):
        if shape:
            ranges.setdefault(shape, []).append(builds)
    return {" and ".join(builds): shape for shape, builds in ranges.items()}


def _matrix(rules: list[Rule], evidence: Evidence) -> Iterator[str]:
    yield "# What Hermes cuts, build by build"
    yield GENERATED
    yield "\n".join(f"- {SIGNS[verdict]} `{verdict}`: {meaning}." for verdict, meaning in MEANINGS.items())
    yield f"{REPACKAGED} No other build was run. The right numbers means {TOLERANCE}."
    yield (
        "A format is one form that a limit takes. Where a rule is partial on any build, each of its formats has a row "
        "below it. `offcuts show RULE BUILD` prints the [recording](docs/recordings.md) behind a cell."
    )
    header, rows = ["Rule", *(build.label.replace(" (", "<br>(") for build in evidence.builds)], []
    for rule in rules:
        signs = (SIGNS[shown_as(build.cells[rule.id])] for build in evidence.builds)
        rows.append([f"[{rule.id}]({_link(rule.topic)}#{rule.id})", *signs])
        for name, verdicts in format_rows(rule.id, evidence).items():
            rows.append([f"↳ {name}", *(SIGNS[verdict] for verdict in verdicts)])
    yield _table(header, rows, centred=True)


def _link(topic: str) -> str:
    return (TOPIC_PAGES / f"{topic}.md").relative_to(FORMATS_PAGE.parent).as_posix()


def _topic_opening(topic: str) -> Iterator[str]:
    yield f"# What Hermes cuts: {topic}"
    yield f"{GENERATED} [The matrix](../../{FORMATS_PAGE.name}) explains the verdicts."
    yield (
        "A shape is what the model received, with `<text>` for the input and `N` for a number. An example is "
        "the same with its real numbers. Inputs are numbered tokens, and `red000000 ⋯ red000099` is a run of them. "
        "Long lines are wrapped, and the wrapper that Hermes puts around untrusted results is left out. "
        '"Whole up to" was searched for on each build, with default settings and a window of 200,000 tokens.'
    )


def _rule_section(
    rule: Rule, scenario: Scenario, evidence: Evidence, recorded: Mapping[str, Recording]
) -> Iterator[str]:
    yield f"## {rule.id}"
    yield f"**{rule.title}.** {rule.happens}"
    facts = [f"Hermes tells: {rule.told.value}.", f"Emitted by: {_as_code(rule.emitter)}.", f"Known gaps: {rule.gaps}"]
    facts += [f"Recorded by a direct call of a core function: {scenario.direct_call}"] if scenario.direct_call else []
    yield "\n".join(f"- {fact}" for fact in facts)
    yield _table(["Builds", "Verdict", "Whole up to", "Why"], [list(row) for row in history_of(rule.id, evidence)])
    for form in scenario.formats:
        shapes = shapes_by_range(rule.id, form, evidence, recorded)
        if shapes:
            yield f"### {rule.id}: {form.name}"
        for builds, shape in shapes.items():
            yield f"Shape on {builds}:"
            yield _fenced(shape)
        yield from _example(rule, form, evidence, recorded)


def _example(rule: Rule, form: Format, evidence: Evidence, recorded: Mapping[str, Recording]) -> Iterator[str]:
    newest_first = evidence.builds[::-1]
    for build in sorted(newest_first, key=lambda build: build.kind != "release"):
        judged = build.cells[rule.id].verdict is not Verdict.UNTESTED
        if judged and (example := example_of(form, recorded[build.version])):
            yield f"Example from {build.label}:"
            yield _fenced(example)
            return


def _as_code(emitter: str) -> str:
    return re.sub(r"[\w/]+\.py", r"`\g<0>`", emitter)


def _table(header: list[str], rows: list[list[str]], *, centred: bool = False) -> str:
    shown = [at for at in range(len(header)) if any(row[at] for row in rows)]
    rule = ["---", *[":-:" if centred else "---"] * (len(header) - 1)]
    lines = ("| " + " | ".join(row[at].replace("|", "\\|") for at in shown) + " |" for row in (header, rule, *rows))
    return "\n".join(lines)


def _fenced(text: str) -> str:
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, WIDTH, break_on_hyphens=False) or [""]]
    if len(lines) > MOST_LINES:
        half = MOST_LINES // 2
        lines = [*lines[:half], f"({len(lines) - 2 * half} lines are not shown here)", *lines[-half:]]
    return "\n".join(["````text", *lines, "````"])
