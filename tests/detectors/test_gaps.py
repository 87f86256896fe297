"""What a look into a gap shows. tests/questions measures the same on real files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import forgery
from offcuts.commands.shared.gap_text import only_there
from offcuts.detectors.gaps.inspection import inspect
from offcuts.detectors.gaps.missing_text import Place, read_missing
from offcuts.detectors.gaps.question import question_in
from offcuts.detectors.tracking.view.spans import lines


def look(name, seen, unseen, question=""):
    place = Place(name, None, [lines(1, seen.count("\n"))], 0, None)
    missing = read_missing(place, forgery.Place(files={name: seen + unseen}))
    return missing and inspect(missing, question_in(question))


CODE = (
    "lib.js",
    "import { ajaxStop } from 'x'\nfunction ready() {}\n",
    "function ajaxSetup() {}\nfunction ajaxStop() {}\n",
)
CHINESE = "guide.md", "# 安装\n先下载软件包。\n", "# 其他\n可以设置代理服务器的地址。\n"
PROSE = "guide.md", "# Install\nSee Proxies below.\n", "# Proxies\nSet an address.\n```\n# a comment\n```\n"


@pytest.mark.parametrize(
    ("source", "question", "expected"),
    [
        (CODE, "What does ajaxSetup() do?", [("ajaxSetup", 3)]),
        (CODE, "What does jQuery.ajaxSetup do?", [("ajaxSetup", 3)]),
        (CODE, "And `ajaxStop`?", [("ajaxStop", 4)]),
        (CODE, "What does `ready` do in src/lib.js?", []),
        (CODE, "What does `ajax` do?", []),
        (CODE, "Please have a look at this function.", []),
        (CHINESE, "怎么设置代理服务器？", [("设置代理服务器", 4)]),
        (CHINESE, "怎么下载软件包？", []),
        (("a.md", "# Intro\n", "# Further Reading\n"), "Any further reading?", [("Further Reading", 2)]),
        (("a.py", "# A round trip.\n", "def do_round(): ...\n"), "How do I round?", [("do_round", 2)]),
        (
            ("a.py", "# Terminal colors.\n", "def supports_colors(): ...\n"),
            "Which terminal supports colors?",
            [("supports_colors", 2)],
        ),
        (("a.py", "def get_colors(): ...\n", "def supports_colors(): ...\n"), "How do I get the colors?", []),
        (("a.py", "x = 1\n", "redirect = 2\n"), "Does it talk to Redis?", []),
        (("a.py", "def get_list(): ...\n", "def send():\n    headers.get_list()\n"), "Is Headers.get_list slow?", []),
        (("a.log", "A long line on the lifespan.\n", "lifespan\n"), "What is the lifespan?", []),
        (PROSE, "How do I use a proxy?", [("Proxies", 3)]),
        (PROSE, "Read guide.md and tell me about proxies.", [("Proxies", 3)]),
        (("a.md", "# Intro\n", "# Questions\n"), "Open the guide, questions to follow.", []),
        (CHINESE, "打开文件，告诉我怎样设置代理服务器", [("设置代理服务器", 4)]),
    ],
)
def test_only_what_is_missing_counts(source, question, expected):
    assert [mention[:2] for mention in look(*source, question).relevance.mentions] == expected


def test_words_that_stand_together_only_in_the_gap_are_not_said_to_be_only_there():
    seen = "The ping is sent.\nAn interval is a pause.\n"
    (mention,) = look("a.log", seen, "ping interval: hunter2\n", "What is the ping interval?").relevance.mentions
    expected = "The passage on `interval` that best matches your words is in the part that was cut, line 3."
    assert only_there(mention) == expected


@pytest.mark.parametrize(
    ("source", "kind", "names"),
    [
        (CODE, "definition", [("ajaxSetup", 3), ("ajaxStop", 4)]),
        (("a.py", "x\n", "    function that gets it\nclass Job:\n"), "definition", [("Job", 3)]),
        (PROSE, "heading", [("Proxies", 3)]),
        (("a.md", "One\r\n===\r\n", "Two\r\n===\r\n"), "heading", [("Two", 3)]),
        (("out.log", "ok\n", "\x1b[31mFAILED\x1b[0m t.py::test_a - no\n"), "failing test", [("t.py::test_a", 2)]),
        (("out.log", "ok\n", "--- FAIL: TestA\ntest b::c ... FAILED\n"), "failing test", [("TestA", 2), ("b::c", 3)]),
    ],
)
def test_landmarks(source, kind, names):
    assert look(*source).landmarks[:2] == (kind, names)


@pytest.mark.parametrize(
    ("message", "wants_all"),
    [
        ("Read the whole file.", True),
        ("请翻译全文", True),
        ("What is the full path?", False),
        ("That is all.", False),
        ("Convert every docstring to NumPy style.", True),
        ("Could you read the entire spec?", True),
        ("How many classes are there?", True),
        ("How many retries are made?", False),
        ("Does it download the whole history?", False),
        ("Are there any errors?", True),
        ("any typos in notes.md", True),
        ("Are there any errors that it retries?", False),
        ("It builds a huge list every time. Why?", False),
    ],
)
def test_a_wish_for_all_of_it(message, wants_all):
    assert question_in(message).wants_all is wants_all


@pytest.mark.parametrize(("content", "size"), [(None, None), ("a\nb\n", 5), ("a\n\0\n", None), ("a\n \n", None)])
def test_nothing_is_said_of_a_file_that_is_gone_changed_binary_or_seen(content, size):
    assert read_missing(Place("f", size, [lines(1, 1)], 0, None), forgery.Place(files={"f": content})) is None


@given(st.sampled_from(["a.py", "a.md", "a.log"]), st.text(), st.text(), st.text(max_size=30), st.booleans())
def test_any_text_gives_lines_that_are_in_the_gap(name, seen, unseen, question, is_quoted):
    seen = seen.replace("\0", "") + "\n"
    unseen = f"{unseen}{question} x\n".replace("\0", "")
    found = look(name, seen, unseen, f"`{question}`" if is_quoted else question)
    assert found.line_ranges == [(seen.count("\n") + 1, (seen + unseen).count("\n"))]
    assert all(mention.line > seen.count("\n") for mention in found.relevance.mentions)
