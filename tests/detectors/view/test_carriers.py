"""What the view keeps, lets go and forgets."""

import pytest

from offcuts.detectors.tracking.view import view as view_module
from offcuts.detectors.tracking.view.pieces import Piece
from offcuts.detectors.tracking.view.sources import LINES, Gap, Kind, Name, Source
from offcuts.detectors.tracking.view.spans import lines, union, without
from offcuts.detectors.tracking.view.view import A_MESSAGE, PROMPT, View
from offcuts.host.machine import Machine

ALL = [(0, 10)]


@pytest.fixture
def view():
    return View(Machine())


def add(view, kind, label, carrier="call", spans=ALL, version=None, unit="chars"):
    return view.add(Piece(Name(kind, label), unit, 10, spans, version), carrier)


def test_only_a_file_is_found_by_another_path_and_only_at_its_size(view):
    file = add(view, Kind.FILE, "/work/a.py", version=50)
    assert view.find(Name(Kind.FILE, "a.py"), 50) is file
    assert view.find(Name(Kind.FILE, "a.py"), 51) is None
    assert view.find(Name(Kind.COMMAND, "a.py")) is None


def test_a_file_is_listed_once_under_its_name_and_nothing_else_is(view):
    add(view, Kind.COMMAND, "a.py")
    assert not view.has_files
    add(view, Kind.FILE, "src/a.py", version=1)
    changed = add(view, Kind.FILE, "src/a.py", version=2)
    assert (view.files_called("a.py"), len(changed.parts)) == ([changed], 1)


@pytest.mark.parametrize("kind", [Kind.SKILL, Kind.FILE, Kind.COMMAND])
def test_a_source_that_is_forgotten_leaves_no_trace(view, kind):
    source = add(view, kind, "notes")
    assert list(view.skills) == ["notes"] * (kind is Kind.SKILL)
    view.forget(source)
    assert (list(view), view.skills, view.has_files) == ([], {}, False)


def test_a_full_view_keeps_its_skills_and_what_the_prompt_holds(view, monkeypatch):
    monkeypatch.setattr(view_module, "MOST_SOURCES", 2)
    skill = add(view, Kind.SKILL, "notes", PROMPT)
    for number in range(9):
        add(view, Kind.COMMAND, f"make {number}", f"call {number}")
    assert ([source.name.label for source in view], skill.whole) == (["notes", "make 8"], True)


def test_a_compaction_takes_results_doubts_messages_and_leaves_the_prompt(view):
    rules, message, output = (add(view, Kind.RESULT, each, each) for each in (PROMPT, A_MESSAGE, "call"))
    assert view.keep_only(lambda call_id, chars: False) == [("call", output)]
    assert [(each.parts[0].spans, each.parts[0].gone) for each in (rules, message, output)] == [
        (ALL, False),
        (None, False),
        (ALL, True),
    ]


def test_a_doubt_about_the_conversation_is_none_about_the_prompt(view):
    rules, output = (add(view, Kind.RESULT, each, each) for each in (PROMPT, "call"))
    view.doubt()
    assert (rules.whole, output.whole) == (True, False)


def test_a_request_without_an_image_takes_only_those_pixels(view):
    kept, left_out = add(view, Kind.IMAGE, "a.png", "kept"), add(view, Kind.IMAGE, "b.png")
    described, output = add(view, Kind.IMAGE, "c.png", spans=[]), add(view, Kind.COMMAND, "make")
    view.keep_images({"kept"}, sure=True)
    assert [each.parts[0].gone for each in (kept, left_out, described, output)] == [False, True, False, False]


@pytest.mark.parametrize(("spans", "is_whole"), [(ALL, True), ([(1, 10)], False), ([(0, 9)], False)])
def test_a_source_is_whole_from_end_to_end(view, spans, is_whole):
    assert add(view, Kind.COMMAND, "make", spans=spans).whole is is_whole


def test_a_source_leads_to_itself_and_to_its_copy():
    source, copy = Source(Name(Kind.COMMAND, "make"), "chars"), Source(Name(Kind.FILE, "log"), LINES)
    source.copy = copy
    assert (source.leads_to(source), source.leads_to(copy), copy.leads_to(source)) == (True, True, False)


@pytest.mark.parametrize(("unit", "shrank"), [(LINES, True), ("chars", False)])
def test_other_ranges_of_a_changed_source_are_a_follow_up_only_in_lines(view, unit, shrank):
    first, second = ([lines(1, 2)], [lines(5, 2)]) if unit == LINES else ([(0, 2)], [(4, 6)])
    gap = Gap(add(view, Kind.FILE, "a", spans=first, version=1, unit=unit), 1)
    add(view, Kind.FILE, "a", spans=second, version=2, unit=unit)
    assert gap.shrank() is shrank


def test_a_gap_in_the_newest_version_shrinks_like_any_other(view):
    add(view, Kind.COMMAND, "make", version=1)
    gap = Gap(add(view, Kind.COMMAND, "make", spans=[(0, 2)], version=2), 1)
    add(view, Kind.COMMAND, "make", spans=[(4, 6)], version=2)
    assert gap.shrank()


def test_no_span_is_empty_and_one_cut_can_reach_into_two():
    assert union([(3, 3), (5, 6), (8, 9)]) == [(5, 6), (8, 9)]
    assert without([(0, 2), (4, 8), (9, 12)], [(0, 1), (1, 5), (11, 12)]) == [(5, 8), (9, 11)]
    assert without([(0, 2)], [(4, 5)]) == [(0, 2)]
