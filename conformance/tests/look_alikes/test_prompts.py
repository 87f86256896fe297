"""Cuts in rules files and in added context. In each table the first line is a real cut."""

import pytest

from forgery import CERTAIN, NOTHING, cuts, end, request, said, start, step, verdicts


def prompt(text):
    return [request(system_prompt=text)]


def subfolder(text):
    return [
        end(
            *step("call", "read_file", f'{{"content": ""}}\n\n[Subdirectory context discovered: sub/AGENTS.md]\n{text}')
        )
    ]


def blocked(name):
    return f"[BLOCKED: {name} contained potential prompt injection (a reason)]"


def middle_cut(opening, name="AGENTS.md", head=700, total=9_000, written=700):
    marker = f"\n\n[...truncated {name}: kept {head}+200 of {total} chars. Read it.]\n\n"
    return f"{opening.ljust(written, 'a')}{marker}{'z' * 200}"


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        (prompt(blocked("SOUL.md")), CERTAIN),
        (prompt(blocked("notes.md")), NOTHING),
        (prompt(f"It said {blocked('SOUL.md')}"), NOTHING),
        (subfolder(blocked("AGENTS.md")), CERTAIN),
        (subfolder(blocked("notes.md")), NOTHING),
    ],
    ids=["real", "another name", "further on", "in a subfolder", "another name there"],
)
def test_a_withheld_file(hooks, expected):
    assert verdicts("context-file-blocked", hooks) == expected


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        (prompt(middle_cut("## AGENTS.md\n\n")), CERTAIN),
        (prompt(middle_cut("## AGENTS.md\n\n", total=900)), NOTHING),
        (prompt(middle_cut("## AGENTS.md\n\n", head=800)), NOTHING),
        (prompt(middle_cut("No heading")), NOTHING),
        (prompt(middle_cut("", "SOUL.md", written=800)), NOTHING),
        (subfolder(middle_cut("")), CERTAIN),
        (subfolder(middle_cut("", written=800)), NOTHING),
        (subfolder(f"{'a' * 8_000}\n\n[...truncated AGENTS.md: 9,000 chars total]"), CERTAIN),
        (subfolder(f"{'a' * 8_000}\n\n[...truncated AGENTS.md: 8,000 chars total]"), NOTHING),
    ],
    ids=[
        "real",
        "nothing lost",
        "short head",
        "no heading",
        "not the persona",
        "subfolder",
        "misplaced",
        "end",
        "whole",
    ],
)
def test_a_cut_file(hooks, expected):
    assert verdicts("context-file-cut", hooks) == expected


def test_a_persona_that_opens_with_a_heading_is_still_the_persona():
    (cut,) = cuts("context-file-cut", prompt(middle_cut("## Who you are\n\n", "SOUL.md")))
    assert cut.subject == "/home/SOUL.md"


@pytest.mark.parametrize(
    ("files", "displaced"),
    [
        ({}, ["CLAUDE.md"]),
        ({"AGENTS.md": "---\nmodel: any\n---\nUse tabs."}, ["CLAUDE.md"]),
        ({"AGENTS.md": "Another project's rules."}, []),
        ({"AGENTS.md": "---\nAnother project's rules."}, []),
        ({"CLAUDE.md": "See AGENTS.md."}, []),
        ({"CLAUDE.md": "See AGENTS.md. " + "And much more. " * 20}, ["CLAUDE.md"]),
        ({".cursorrules": "Use spaces."}, ["CLAUDE.md"]),
    ],
    ids=[
        "real",
        "front matter",
        "another folder",
        "a rule line",
        "a pointer",
        "more than a pointer",
        "a copy of the second",
    ],
)
def test_a_displaced_file(files, displaced):
    files = {"AGENTS.md": "Use tabs.", "CLAUDE.md": "Use spaces."} | files
    found = cuts("context-file-displaced", prompt("## AGENTS.md\n\nUse tabs."), files=files)
    assert [cut.subject for cut in found] == displaced


@pytest.mark.parametrize(
    ("head", "total", "expected"), [(500, 9_000, CERTAIN), (400, 9_000, NOTHING), (500, 1_000, NOTHING)]
)
def test_a_hooks_spilled_context(head, total, expected):
    heading = f"[plugin hook output truncated — {total} chars; full content saved to /copy]\n--- head ---\n"
    hooks = [request(request_messages=[said(f"{heading}{'a' * head}\n--- tail ---\n{'z' * 500}")])]
    assert verdicts("hook-context-spill", hooks) == expected


@pytest.mark.parametrize(
    ("files", "sizes"),
    [({"MEMORY.md": "a\n§\nb", "USER.md": "c"}, [(1, 2), (0, 1)]), ({}, [])],
    ids=["one of each file", "another home"],
)
def test_withheld_memories(files, sizes):
    notices = "".join(f"\n[BLOCKED: {name} entry contained threat pattern(s): a]" for name in ("MEMORY.md", "USER.md"))
    found = cuts(
        "memory-entry-blocked", prompt(notices), files={f"/home/memories/{name}": files[name] for name in files}
    )
    assert [(cut.seen, cut.total) for cut in found] == sizes


def handed_over(block, platform="cron"):
    return [start(user_message=f"## Output from job 'a'\nUse it.\n\n```\n{block}\n```", platform=platform)]


def both_ends(head=4_000, tail=4_000):
    return f"{'a' * head}\n\n[... 900 chars omitted ...]\n\n{'z' * tail}"


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        (handed_over(both_ends()), CERTAIN),
        (handed_over(both_ends(head=3_000)), NOTHING),
        (handed_over(both_ends(tail=3_000)), NOTHING),
        (handed_over(both_ends(), platform="cli"), NOTHING),
    ],
    ids=["real", "short head", "short tail", "pasted into a chat"],
)
def test_an_earlier_jobs_output(hooks, expected):
    assert verdicts("cron-input-clip", hooks) == expected
