"""What the model's reply adds to the user's message. tests/questions measures the same on real files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import forgery
from offcuts.commands.shared.gap_text import only_there
from offcuts.detectors.gaps.inspection import inspect
from offcuts.detectors.gaps.missing_text import Place, read_missing
from offcuts.detectors.gaps.question import question_in
from offcuts.detectors.gaps.reply import mentions_after
from offcuts.detectors.gaps.word_index import index_of_seen, index_of_source
from offcuts.detectors.tracking.view.spans import lines

FILLER = "".join(f"def step_{number}():\n    return {number} * 1000 + 7\n" for number in range(100, 130))
SEEN = f'def pad(image):\n    """Adds coloured bars, and keeps the aspect ratio."""\n{FILLER}'
ROTATING = '    """Rotates the pixels as the orientation tag of the EXIF data says."""\n'
UNSEEN = f"{FILLER}def exif_transpose(image):\n{ROTATING}    secret = 'hunter2'\n{FILLER}def square(): ...\n"
CODE, OTHER = ("ops.py", SEEN, UNSEEN), ("net.py", FILLER, "def send():\n    # pictures go sideways in a phone\n")
SIDEWAYS = "Pictures from my phone come out sideways. How do I get them upright?"
RECALLED = "Call `exif_transpose`. It rotates the pixels by the orientation tag in their EXIF data."
GROUNDED = "Call `pad`. It adds coloured bars and keeps the aspect ratio."


def after(message, reply, *sources, results=(), **when):
    question, inspections = question_in(message), []
    for name, seen, unseen in sources:
        place = Place(name, None, [lines(1, seen.count("\n"))], 0, None)
        missing = read_missing(place, forgery.Place(files={name: seen + unseen}))
        inspections.append(inspect(missing, question, words=index_of_source(missing), **when))
    return mentions_after(reply, message, question, inspections, list(map(index_of_seen, results)))


def test_an_answer_from_memory_finds_a_passage_that_shares_no_word_with_the_question():
    assert after(SIDEWAYS, "Done.", CODE) == [[]]
    ((mention,),) = after(SIDEWAYS, RECALLED, CODE)
    expected = (
        "The passage that best fits this turn is in the part that was cut, near line 123, under `exif_transpose`."
    )
    assert only_there(mention) == expected


def test_an_answer_from_the_seen_part_outweighs_a_chance_word_of_the_message():
    message = "How do I get a square without cropping?"
    assert [each.word for each in after(message, "Done.", CODE)[0]] == ["square"]
    assert after(message, GROUNDED, CODE) == [[]]


def test_a_reply_that_matches_nothing_leaves_it_to_the_message():
    message = "How do I get a square?"
    assert after(message, "Penguins juggle marmalade beneath volcanoes.", CODE) == after(message, "Done.", CODE) != [[]]


def test_no_reply_outweighs_a_missing_identifier():
    assert [each.word for each in after("What does exif_transpose do?", GROUNDED, CODE)[0]] == ["exif_transpose"]


def test_only_the_source_that_fits_best_is_named():
    assert [bool(each) for each in after(SIDEWAYS, "Done.", CODE, OTHER)] == [False, True]
    assert [bool(each) for each in after(SIDEWAYS, RECALLED, CODE, OTHER)] == [True, False]


def test_an_answer_that_another_result_gave_is_not_missing():
    found = f"ops.py:123:def exif_transpose(image):\nops.py:124:{ROTATING}"
    assert after(SIDEWAYS, RECALLED, CODE, results=[found]) == [[]]


@pytest.mark.parametrize("admission", ["I haven't read the rest.", "Das steht nicht in den ersten 62 Zeilen."])
@pytest.mark.parametrize(("message", "has_a_card"), [("Can it rotate?", True), ("Can it sharpen?", False)])
def test_a_model_that_says_what_it_lacks_is_believed_where_the_gap_has_an_answer(admission, message, has_a_card):
    assert bool(after(message, f"I saw only coloured bars there. {admission}", CODE)[0]) is has_a_card


def test_a_later_turn_needs_more_than_a_chance_word():
    assert after(SIDEWAYS, RECALLED, CODE, is_from_earlier=True) != [[]]
    chance = "How do I rotate my keys?", "Make a new one, and revoke the old one in the console. It rotates at once."
    assert (after(*chance, CODE) != [[]], after(*chance, CODE, is_from_earlier=True)) == (True, [[]])


def test_a_reply_to_a_mere_fetch_says_nothing():
    assert after("Open ops.py", RECALLED, CODE) == [[]]


def test_a_script_without_spaces():
    seen, unseen = "# 安装\n" + "先下载软件包。\n" * 60, "# 其他\n可以在配置里填写代理服务器的地址和端口。\n"
    ((mention,),) = after("公司不让直连外网怎么办？", "在配置里填写代理服务器的地址就行。", ("a.md", seen, unseen))
    assert mention[:2] == ("其他", 62)


@given(st.text(), st.text(), st.text(max_size=40), st.text(max_size=80))
def test_any_reply_gives_lines_that_are_in_the_gap(seen, unseen, message, reply):
    seen, unseen = seen.replace("\0", "") + "\n", f"{unseen} {reply} x\n".replace("\0", "")
    (mentions,) = after(message, reply, ("a.md", seen, unseen))
    assert all(seen.count("\n") < each.line <= (seen + unseen).count("\n") for each in mentions)


def test_a_heading_that_has_the_whole_name_beats_one_that_has_its_last_part():
    source = "api.md", "# API\n", "## `child.channel.unref()`\nOne.\n## `child.unref()`\nTwo.\n"
    assert [each.line for each in after("What does `child.unref()` do?", "Done.", source)[0]] == [4]
