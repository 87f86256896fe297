"""Files as Hermes writes them, and as people pass them on, give the findings of the clean conversation."""

import contextlib
import json
import resource
import sqlite3
import subprocess
import sys

import pytest
from transcript_samples import RULES, SAMPLES

from offcuts.commands.main import main
from support import history_of, offcuts, write_state_db

FILES = sorted(SAMPLES.glob("*/*"))
LINE = history_of("long-line-clamp", "8,000 chars")


def sample(name):
    return (SAMPLES / "0.19.0" / name).read_text(encoding="utf-8")


@pytest.fixture
def scan(capsys, tmp_path):
    def scan_of(given, status=0):
        if isinstance(given, str | list):
            (tmp_path / "given").write_text(given if isinstance(given, str) else json.dumps(given), encoding="utf-8")
            given = tmp_path / "given"
        assert main(["scan", str(given), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else outcome(printed.out)

    return scan_of


def outcome(printed):
    data = json.loads(printed)
    return [(each["rule"], each["tool"], each["seen"], each["total"]) for each in data["findings"]], data["skipped"]


def test_each_kind_has_samples():
    assert len({path.name for path in FILES}) == 6


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_of_hermess_formats_gives_the_same_as_its_export(path, scan):
    findings, skipped = scan(path)
    assert ([finding[0] for finding in findings], findings[0][2:], skipped) == (RULES, (200, 8_000), 0)
    assert findings == scan(path.with_name("export.jsonl"))[0]


@pytest.mark.parametrize(("name", "times"), [("trajectories.jsonl", 2), ("dump-chat.json", 1)])
def test_two_conversations_count_twice_and_two_dumps_of_one_count_once(name, times, scan):
    assert len(scan(sample(name) * 2)[0]) == times * len(RULES)


def test_a_result_that_a_compaction_kept_or_took_out_counts_once(scan):
    first, second = map(json.loads, sample("trajectories.jsonl").splitlines())
    second["conversations"][2:4] = [{"from": "human", "value": "[CONTEXT COMPACTION] Two files were read."}]
    assert scan([first, second]) == scan(sample("export.jsonl"))


@pytest.mark.parametrize("name", ["export.jsonl", "trajectories.jsonl", "dump-chat.json"])
def test_a_code_fence_and_the_case_of_a_role_change_nothing(name, scan):
    retyped = sample(name).replace('"tool"', '" Tool"').replace('"assistant"', '"ASSISTANT"').replace('"gpt"', '"GPT"')
    assert scan(f"```json\n{retyped}```\n") == scan(sample(name))


def test_traces_of_several_sessions_stay_apart(tmp_path, capsys):
    lines = list(map(json.loads, sample("trace.jsonl").splitlines()))
    text = "".join(json.dumps(line | {"sessionId": name}) + "\n" for name in ("one", "two") for line in lines)
    (tmp_path / "traces").write_text(text)
    main(["scan", str(tmp_path / "traces"), "--session", "two", "--json"])
    assert [finding["session_id"] for finding in json.loads(capsys.readouterr().out)["findings"]] == ["two"] * 3


def test_a_damaged_response_in_a_trajectory_is_counted(scan):
    newest = json.loads(sample("trajectories.jsonl").splitlines()[-1])
    first = next(entry for entry in newest["conversations"] if entry["from"] == "tool")
    first["value"] = first["value"].replace('"call_2"', "call_2")
    findings, skipped = scan([newest])
    assert ([finding[0] for finding in findings], skipped) == (RULES, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('---\nsession_id: "one"\n', "--format jsonl"), ("<!DOCTYPE html>\n<html>", "--format jsonl"),
     ('{"session_id": "one", "index": 1, "role": "user", "text": "Go on."}', "holds no message")],
    ids=["Markdown", "HTML", "only the prompts"],
)  # fmt: skip
def test_an_export_for_people_is_never_an_all_clear(text, cause, scan):
    assert cause in scan(text, status=2)


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("kind", ["transcript", "database"])
def test_standard_input(name, kind, scan, home, tmp_path):
    path = write_state_db(home, {"one": LINE}) if kind == "database" else SAMPLES / "0.19.0" / "trace.jsonl"
    command = [sys.executable, "-P", "-m", "offcuts.commands", "scan", name, "--json"]
    assert outcome(subprocess.check_output(command, input=path.read_bytes())) == scan(path)


def test_empty_standard_input_is_no_all_clear():
    done = offcuts("scan", "-", input="")
    assert (done.returncode, "standard input is empty" in done.stderr) == (2, True)


def test_calls_that_are_stored_as_a_json_string(scan, home):
    encoded = [row | {"tool_calls": json.dumps(row["tool_calls"])} if row.get("tool_calls") else row for row in LINE]
    bare = [{key: value for key, value in row.items() if key not in ("name", "tool_name")} for row in encoded]
    assert scan(bare) == scan(write_state_db(home, {"one": bare})) == scan(LINE) != ([], 0)


def test_rows_dumped_from_the_table(scan, home):
    with contextlib.closing(sqlite3.connect(write_state_db(home, {"one": LINE, "two": LINE}))) as database:
        database.row_factory = sqlite3.Row
        rows = list(map(dict, database.execute("SELECT * FROM messages")))
    assert scan(rows) == scan(home)


def test_a_result_whose_tool_nothing_names_is_skipped_and_never_clean(scan, home):
    result = {"role": "tool", "tool_call_id": "lost", "content": LINE[2]["content"]}
    rows = [*LINE, result]
    assert scan(rows) == scan(write_state_db(home, {"one": rows})) == (scan(LINE)[0], 1)
    assert scan([LINE[0], result | {"name": "read_file"}]) == scan(LINE)
    assert "1 from an unknown tool" in scan([result], status=2)


def test_results_without_ids_belong_to_their_calls_in_order(scan):
    export = json.loads(sample("export.jsonl"))
    for row in export["messages"]:
        row["tool_call_id"] = row["tool_name"] = None
        row["tool_calls"] = [{"function": call["function"]} for call in row["tool_calls"] or ()]
    assert scan([export]) == scan(sample("export.jsonl"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
@pytest.mark.parametrize("indent", [None, 2])
def test_a_small_transcript_needs_little_memory(indent, tmp_path):
    (tmp_path / "chat").write_text(json.dumps(LINE * 50, indent=indent))
    assert (tmp_path / "chat").stat().st_size > 116_000
    done = offcuts(
        "scan",
        tmp_path / "chat",
        "--json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (400 * 10**6,) * 2),
    )
    assert len(outcome(done.stdout)[0]) == 50
