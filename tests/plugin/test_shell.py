"""`hermes limits` takes the words of /limits and the flags of `offcuts`. The real command is in tests/live."""

import argparse
import json
import shutil
import time

import pytest
from help_forms import forms_in

from offcuts.commands import check, verify
from offcuts.commands.shared.output import Output
from support import history_of, write_state_db

LINE = history_of("long-line-clamp", "8,000 chars")


@pytest.fixture
def limits(load_plugin, capsys, home, tmp_path, monkeypatch):
    def aged(days):
        return [message | {"timestamp": time.time() - days * 86_400} for message in LINE]

    write_state_db(home, {"today": LINE, "10": aged(10), "ancient": aged(100)})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(verify, "run", lambda options: Output(f"quick: {options.quick}", {}))
    monkeypatch.setattr(check, "run", lambda options: Output(f"of {options.folder}", {}))
    set_up, run = load_plugin().shell["limits"]
    set_up(parser := argparse.ArgumentParser())

    def run_words(*words, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            run(parser.parse_args(" ".join(map(str, words)).split()))
        printed = capsys.readouterr()
        assert exit_.value.code == status, (words, printed.err)
        return printed.err if status else printed.out

    return run_words


def test_every_form_that_the_help_lists(limits):
    forms = list(forms_in(limits("help")))
    assert all(form.split() in forms for form in ("report html 7", "audit 7 limit=1 json", "verify stop", "strict off"))
    for form in forms:
        if form[0] in ("lost", "more", "pin", "unpin") or form[1:] == ["1"]:  # these need a session with a hit
            assert "session" in limits(*form, status=2)
            continue
        assert limits(*form).strip()
        assert isinstance(json.loads(limits(*form, "--json")), dict)


@pytest.mark.parametrize(
    ("words", "days", "sessions"),
    [("report", None, 3), ("report 7", 7, 1), ("Report 20", 20, 2), ("report html", 30, 2), ("report 7 HTML", 7, 1),
     ("report --days 7", 7, 1), ("report --session 10", None, 1), ("report --rule read-page 20", 20, 2),
     ("report html --days 200", 200, 3), ("report {home} --days 7", 7, 1), ("report {home}", None, 3),
     ("report {home} 20", 20, 2), ("audit", None, 3), ("audit limit=2", 7, 1), ("audit 20 --limit 2", 20, 2)],
)  # fmt: skip
def test_what_each_form_covers(words, days, sessions, limits, home):
    data = json.loads(limits(words.format(home=home), "--json"))
    assert (data["days"], data["sessions"]) == (days, sessions)
    assert (home / "cache/offcuts/limits-report.html").exists() == ("html" in words.lower())


def test_json_and_quick_are_words_too(limits):
    assert limits("audit 7 limit=3 json") == limits("audit --days 7 --limit 3 --json")
    assert (limits("verify quick"), limits("verify")) == ("quick: True\n", "quick: False\n")


def test_history_that_is_named_like_a_word_is_still_a_path(limits, home, tmp_path):
    shutil.copy(home / "state.db", tmp_path / "7")
    (tmp_path / "html").mkdir()
    assert json.loads(limits("report 7 --json"))["sessions"] == 3
    assert limits("report html").startswith("Wrote")


@pytest.mark.parametrize(
    ("words", "cause"),
    [("report 0", "above zero"), ("report 7 8", "above zero"), ("audit limit=x", "above zero"),
     ("report nowhere", "does not exist"), ("report 7 --dys 3", "unrecognized"), ("matrix more", "unrecognized")],
)  # fmt: skip
def test_a_wrong_word_is_named(words, cause, limits):
    assert cause in limits(words, status=2)
