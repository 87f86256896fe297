"""An output path never replaces anything but an earlier page of its own kind."""

import os
from pathlib import Path

import pytest

from offcuts.commands.main import main
from offcuts.commands.shared import matrix_page
from offcuts.commands.shared.pages import page
from support import history_of, write_state_db

RELEASED = Path(__file__).parents[1] / "data"
OTHER = {"report": "matrix", "matrix": "report"}
pytestmark = pytest.mark.parametrize("command", OTHER)


@pytest.fixture(autouse=True)
def history(home, monkeypatch):
    monkeypatch.setattr(matrix_page, "matrix_page", lambda evidence: page("Offcuts: which rule is right", ""))
    return write_state_db(home, {"one": history_of("long-line-clamp", "8,000 chars")})


def released(command):
    """The start of a page that the first release wrote."""
    return (RELEASED / f"{command}-1.html").read_bytes()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("kind", ["the input", "text", "a page", "empty", "our other page"])
def test_anything_else_is_left_as_it_is(command, kind, link, history, tmp_path, capsys):
    contents = {"text": b"notes", "a page": b"<!doctype html><title>What Hermes cut: mine</title>", "empty": b""}
    path = target = history if kind == "the input" else tmp_path / "mine.html"
    if path != history:
        path.write_bytes(contents.get(kind, released(OTHER[command])))
    if link:
        link(target, path := tmp_path / "link.html")
    before = target.read_bytes()
    assert main([command, "--html", str(path)]) == 2
    assert "is left as it is" in capsys.readouterr().err
    assert (target.read_bytes(), path.samefile(target)) == (before, True)


def test_a_folder_a_pipe_a_broken_link_and_a_log_that_is_yet_to_be(command, history, tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "broken").symlink_to("nowhere")
    causes = {tmp_path: "is a folder", tmp_path / "pipe": "left as it is", tmp_path / "broken": "left as it is",
              f"{history}-wal": "belongs to the database", history / "page.html": "cannot write"}  # fmt: skip
    before = sorted(tmp_path.rglob("*"))
    for path, cause in causes.items():
        assert (main([command, "--html", str(path)]), cause in capsys.readouterr().err) == (2, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_an_earlier_page_is_replaced_and_a_link_to_it_stays(command, tmp_path):
    (tmp_path / "page.html").write_bytes(released(command))
    (tmp_path / "link").symlink_to("page.html")
    assert [main([command, "--html", str(tmp_path / "link")]) for _ in range(2)] == [0, 0]
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "page.html").read_text()[-8:]) == (True, "</html>\n")
