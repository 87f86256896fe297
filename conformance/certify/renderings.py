"""A certificate for a terminal, a README, a CI server and a badge."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from xml.etree import ElementTree

from ...base.labels import printable
from .certificate import BROKEN, UNTESTED, WORKS, Certificate, OnBuild

SIGNS = {WORKS: "✓", BROKEN: "✗", UNTESTED: "?"}
SESSION = "loads and runs an ordinary session"
CAVEAT = (
    "The session is scripted, in the CLI, with no network and no compaction; commands get no arguments. "
    "The sandbox guards against accidents, and is no defence against a hostile plugin."
)
MARKUP = re.compile(r"[\\`*_\[\]<>|&~@#:]")
BADGE_COLOURS = {0: "#1a7f37", 1: "#9a6700", 2: "#59626e"}
BADGE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="Hermes: {words}">'
    '<title>Hermes: {words}</title><rect width="{width}" height="20" rx="3" fill="{colour}"/>'
    '<rect width="56" height="20" rx="3" fill="#444"/><g fill="#fff" font-family="Verdana,sans-serif" font-size="11">'
    '<text x="7" y="14">Hermes</text><text x="63" y="14" textLength="{length}">{words}</text></g></svg>\n'
)


def headline(certificate: Certificate) -> str:
    working, total = sum(each.verdict == WORKS for each in certificate.builds), len(certificate.builds)
    return f"works on {working} of {total} build{'s' * (total != 1)}"


def grouped(certificate: Certificate, facts_of: Callable[[OnBuild], Sequence[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each fact once, under the builds on which it holds."""
    builds_of: dict[str, list[int]] = {}
    for at, build in enumerate(certificate.builds):
        for fact in dict.fromkeys(facts_of(build)):
            builds_of.setdefault(fact, []).append(at)
    for places in dict.fromkeys(map(tuple, builds_of.values())):
        facts = [printable(fact, 900) for fact, each in builds_of.items() if tuple(each) == places]
        yield _span_of([printable(each.version, 40) for each in certificate.builds], places), facts


def _span_of(versions: Sequence[str], places: Sequence[int]) -> str:
    starts = [at for at in places if at - 1 not in places]
    ends = [at for at in places if at + 1 not in places]
    runs = zip(starts, ends, strict=True)
    return ", ".join(versions[first] + f" to {versions[last]}" * (last > first) for first, last in runs)


def as_markdown(certificate: Certificate) -> str:
    builds = certificate.builds[::-1]
    rows = [["", *(_plain(each.version) + " (repackaged)" * (each.kind == "repackaged") for each in builds)]]
    rows += [["---"] * len(rows[0]), ["**Verdict**", *(f"{SIGNS[each.verdict]} {each.verdict}" for each in builds)]]
    rows += [
        [_plain(name), *(SIGNS[each.claims.get(name, UNTESTED)] for each in builds)] for name in certificate.claims
    ]
    lines = [f"## {_plain(certificate.plugin)} {headline(certificate)}", "", *(f"| {' | '.join(r)} |" for r in rows)]
    if certificate.requires_hermes:
        lines += ["", f'The evidence supports `requires_hermes: "{certificate.requires_hermes}"`.']
    for title, facts_of in SECTIONS.items():
        for number, (where, facts) in enumerate(grouped(certificate, facts_of)):
            lines += ["", f"### {title}", ""] * (not number)
            lines += [f"- {_plain(where)}", *(f"  - {_plain(fact)}" for fact in facts)]
    return "\n".join([*lines, "", CAVEAT])


def as_junit(certificate: Certificate) -> str:
    root, plugin = ElementTree.Element("testsuites"), printable(certificate.plugin, 200)
    for build in certificate.builds:
        version = printable(build.version, 40)
        suite = ElementTree.SubElement(root, "testsuite", name=f"{plugin} on Hermes {version}")
        for name, verdict in {SESSION: build.verdict, **build.claims}.items():
            case = ElementTree.SubElement(
                suite, "testcase", classname=plugin, name=f"{printable(name, 300)}[{version}]"
            )
            if verdict != WORKS:
                reasons = [printable(each, 900) for each in build.reasons if name == SESSION or name in each]
                outcome = ElementTree.SubElement(case, "failure" if verdict == BROKEN else "skipped")
                outcome.set("message", "; ".join(reasons))
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def as_badge(certificate: Certificate) -> str:
    words, works_somewhere = headline(certificate), any(each.verdict == WORKS for each in certificate.builds)
    colour = BADGE_COLOURS[certificate.status] if works_somewhere or certificate.status == 2 else "#b3261e"
    length = round(6.2 * len(words))
    return BADGE.format(words=escape(words), colour=colour, length=length, width=length + 70)


def _plain(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", printable(text, 900))


SECTIONS: dict[str, Callable[[OnBuild], Sequence[str]]] = {
    "Broken": lambda build: build.reasons if build.verdict == BROKEN else (),
    "Untested": lambda build: build.reasons if build.verdict == UNTESTED else (),
    "Exercised": lambda build: build.exercised,
    "Not exercised": lambda build: build.not_exercised,
}
