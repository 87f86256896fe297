"""The curator on the skills in Hermes's sdists, which are fetched and never committed. `nox -s real-skills`."""

import hashlib
import io
import random
import re
import shutil
import tarfile
import time
import tomllib
import urllib.request
from collections import Counter

import pytest

from curator.page import page_of
from curator.skills.candidates import Candidates
from curator.skills.inventory import take_inventory
from curator.skills.package import split_front_matter
from curator_lab import plans_of, survey_of
from offcuts.fixture_gen.builds.environments import run_uv

RELEASES = ("0.13.0", "0.14.0", "0.15.2", "0.16.0", "0.17.0", "0.18.2", "0.19.0")
MERGED = {"native-mcp": "hermes-agent", "webhook-subscriptions": "hermes-agent", "writing-plans": "plan"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A home with the newest version of each skill."""
    home = tmp_path_factory.mktemp("corpus")
    for release in RELEASES:
        lock = run_uv(
            release, "pip", "compile", "-", "--no-deps", "--format", "pylock.toml", given=f"hermes-agent=={release}"
        )
        sdist = tomllib.loads(lock)["packages"][0]["sdist"]
        with urllib.request.urlopen(sdist["url"]) as download:
            content = download.read()
        assert hashlib.sha256(content).hexdigest() == sdist["hashes"]["sha256"]
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            members = [each for each in archive if re.match("[^/]+/(optional-)?skills/", each.name)]
            archive.extractall(unpacked := home / release, members, filter="data")
        for main in unpacked.rglob("SKILL.md"):
            name = re.search(r"(?m)^name: *['\"]?([^'\"\n]+)", main.read_text())[1].strip()
            shutil.rmtree(home / "skills" / name, ignore_errors=True)
            shutil.copytree(main.parent, home / "skills" / name)
    return home


def test_recall_of_the_authors_own_links(corpus):
    skills = take_inventory(corpus).skills
    candidates, links = Candidates(skills), set()
    for name, skill in skills.items():
        listed = re.search(r"related_skills:\s*(\[[^\]]*\]|(?:\s*- .*\n)+)", split_front_matter(skill.text)[0])
        links |= {
            (name, other)
            for other in re.findall(r"\w[\w.-]*", listed[1] if listed else "")
            if other in skills and other != name
        }
    recall = sum(other in dict(candidates.neighbours(name, 5)) for name, other in links) / len(links)
    print(f"\nrecall at 5: {recall:.3f} of {len(links)} links among {len(skills)} skills")
    assert recall >= 0.64


def test_upstreams_merges_are_found_and_a_shared_template_is_no_plan(corpus):
    survey = survey_of(corpus)
    ranks = {frozenset((pair.a.name, pair.b.name)): (rank, pair) for rank, pair in enumerate(survey.pairs, 1)}
    for part, whole in MERGED.items():
        rank, pair = ranks[frozenset((part, whole))]
        proof = pair.proof(survey.inventory.skills[part])
        print(
            f"\n{part} in {whole}: pair {rank}; {len(proof.lines)} of {proof.total} statements are not in {proof.found_in}",
            end="",
        )
    assert {part: keep for keep, parts in plans_of(corpus).items() for part in parts}.items() <= MERGED.items()
    (corpus / "report.html").write_text(page_of(survey))


def prose_lines(lines):
    """The numbers of the lines that are outside the front matter and outside code."""
    start, found, fence = lines.index("---", 1) + 1, [], ""
    for at, line in enumerate(lines[start:], start):
        if marker := re.match(r"\s*(`{3,})(.*)", line):
            fence = marker[1] if not fence else "" if marker[1].startswith(fence) and not marker[2].strip() else fence
        elif not fence:
            found.append(at)
    return found


def swap(pattern, replacement):
    def change(lines, folder, choose):
        body = range(lines.index("---", 1) + 3, len(lines))
        if places := [at for at in body if re.search(pattern, lines[at]) and not lines[at].startswith("# ")]:
            at = choose(places)
            lines[at] = re.sub(pattern, replacement, lines[at], count=1)
        return places

    return change


def moved_line(lines, folder, choose):
    prose = prose_lines(lines)
    headings = [at for at in prose if lines[at].startswith("## ")]
    items = [
        at
        for at in prose
        if headings
        and at > headings[min(1, len(headings) - 1)]
        and lines[at].startswith("- ")
        and lines.count(lines[at]) == 1
    ]
    if len(headings) > 1 and items:
        lines.insert(headings[0] + 1, lines.pop(choose(items)))
    return len(headings) > 1 and items


def lost_script(lines, folder, choose):
    if scripts := sorted(path for path in folder.glob("scripts/*") if path.is_file()):
        choose(scripts).unlink()
    return scripts


def fewer_sections(lines, folder, choose):
    if len(headings := [at for at in prose_lines(lines) if lines[at].startswith("## ")]) > 2:
        first = choose(range(len(headings) - 1))
        del lines[headings[first] : headings[first + 1]]
    return len(headings) > 2


def reformatted(lines, folder, choose):
    for at in prose_lines(lines):
        if not lines[at].startswith("    "):
            lines[at] = re.sub(r"^- \*\*(\w[\w ]*\w)\*\* ", r"- \1 ", lines[at])
            lines[at] = re.sub("^- ", "* ", lines[at]) + " " * bool(lines[at])
    lines[:] = [f"{line}\r" for line in lines]
    lines[0] = f"\ufeff{lines[0]}"
    return True


UNSAFE = {
    "a negation": swap(r"(?i)\b(never|do not|don't)\b", "always"),
    "a number": swap(r"(?<=[a-z] )[0-9]+(?= [a-z])", r"\g<0>7"),
    "a lost script": lost_script,
    "a moved line": moved_line,
}
SAFE = {"a copy": lambda *_: True, "a reformatted copy": reformatted, "a subset": fewer_sections}


def variant(source, home, name, change=None, choose=None, more=""):
    folder = shutil.copytree(source, home / "skills" / name)
    lines = re.sub(r"(?m)^name:.*", f"name: {name}", (folder / "SKILL.md").read_text(), count=1).split("\n")
    is_changed = change(lines, folder, choose) if change else True
    (folder / "SKILL.md").write_text("\n".join(lines) + more, newline="")
    return is_changed


def test_seeded_changes(corpus, tmp_path):
    """The truth comes from the change that was made. The changed side also gains a section, so that it looks the larger."""
    choose, tally, wrong = random.Random(1).choice, Counter(), []
    for source in sorted((corpus / "skills").iterdir()):
        for kind, change in (UNSAFE | SAFE | {"a chain": UNSAFE["a negation"]}).items():
            shutil.rmtree(tmp_path / "skills", ignore_errors=True)
            variant(source, tmp_path, "one")
            if not variant(
                source, tmp_path, "two", change, choose, "\n\n## Afterword\n\nSee also nothing.\n" * (kind not in SAFE)
            ):
                continue
            if kind == "a chain":  # three is in one, and one is nearly in two
                variant(source, tmp_path, "three")
            plans = plans_of(tmp_path)
            expected = {"a chain": [{"one": ["three"]}], "a subset": [{"one": ["two"]}]}.get(
                kind, [{"one": ["two"]} if kind in SAFE else {}]
            )
            tally[kind] += 1
            wrong += [(source.name, kind, plans)] * (plans not in expected)
    print(f"\n{tally.total()} changes: {dict(tally)}; {len(wrong)} wrong")
    assert (wrong, tally.total() >= 300) == ([], True)


def test_the_cost_of_many_skills(corpus, tmp_path):
    """A benchmark. Each further round of the corpus has a tenth of its words changed."""
    sources, made = sorted((corpus / "skills").iterdir()), 0
    for count in (250, 500, 1_000, 2_000):
        for number in range(made, count):
            variant(sources[number % len(sources)], tmp_path, name := f"skill-{number}")
            front, body = split_front_matter((main := tmp_path / "skills" / name / "SKILL.md").read_text())
            tag = "abcdefghijkl"[number // len(sources)]
            main.write_text(f"---\n{front}---\n" + re.sub(r"\b[a-z]{8}\b", rf"\g<0>{tag}", body))
        made, began = count, time.perf_counter()
        size = sum(len(path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file())
        read = time.perf_counter()
        survey = survey_of(tmp_path)
        assert (len(survey.inventory.skills), survey.plans) == (count, [])
        print(
            f"\n{count:,} skills, {size / 1e6:.0f} MB: {time.perf_counter() - read:.1f} s; only reading them: {read - began:.1f} s",
            end="",
        )
