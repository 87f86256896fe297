"""scan, report and audit. Databases that real builds wrote are read in tests/live/test_history.py."""

import contextlib
import json
import os
import sqlite3
import time

import pytest

from offcuts.commands.main import main
from offcuts.commands.shared.history_options import Source
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.inputs.recipes import bytes_of
from offcuts.fixture_gen.rig.sandbox import config_of
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.history.database import message_rows
from offcuts.history.playback import Playback
from offcuts.history.stored import StoredSession
from offcuts.plugin.limits import history as limits_history
from support import (
    NEWEST,
    OLDEST,
    REPACKAGED,
    findings_in,
    history_of,
    recorded,
    recordings_of,
    result_of,
    turn_hooks,
    write_state_db,
)

PAGE = history_of("web-head-tail", "60,000 chars")
LINE = history_of("long-line-clamp", "8,000 chars")
SPILL = history_of("result-spill", "saved: 400,000 chars")
CHAT = [*PAGE, *LINE, *SPILL]
EXPECTED = [("web-head-tail", 14_879, 60_000), ("long-line-clamp", 2_000, 8_000), ("result-spill", 1_441, 400_000)]


@pytest.fixture
def run(capsys):
    def run_command(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return run_command


def stories(data):
    return [(finding["rule"], finding["seen"], finding["total"]) for finding in data["findings"]]


def anthropic(message):
    if message["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": message["tool_call_id"],
            "content": [{"type": "text", "text": message["content"]}],
        }
        return [{"role": "user", "content": [result]}]
    uses = [{"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": json.loads(call["function"]["arguments"])}
            for call in message.get("tool_calls", [])]  # fmt: skip
    return [{"role": message["role"], "content": uses or message["content"]}]


def responses(message):
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", [])
    ]
    return calls or [
        {"type": "message", "role": message["role"], "content": [{"type": "input_text", "text": message["content"]}]}
    ]


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


LAYOUTS = {
    "a list": json.dumps,
    "indented": lambda values: json.dumps(values, indent="\t", ensure_ascii=False),
    "an object": lambda values: json.dumps({"model": "m", "messages": values}, indent=2),
    "lines": as_lines,
    "lines with gaps": lambda values: "\n \n" + as_lines(values).replace("\n", "\n\n"),
    "an export": lambda values: as_lines([{"id": "one", "messages": values}]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "shape", [lambda message: [message], anthropic, responses], ids=["chat", "anthropic", "responses"]
)
def test_every_shape_and_layout_gives_the_same(shape, layout, run, tmp_path):
    text = LAYOUTS[layout]([item for message in CHAT for item in shape(message)])
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")]:
        (tmp_path / "chat").write_text(text, encoding=encoding, newline=newline)
        data = run("scan", tmp_path / "chat", "--json")
        assert (stories(data), data["skipped"]) == (EXPECTED, 0)


def test_the_keys_of_a_finding(run, tmp_path):
    (tmp_path / "chat").write_text(json.dumps({"session_id": "s", "messages": LINE}))
    assert run("scan", tmp_path / "chat", "--json")["findings"] == [
        {"rule": "long-line-clamp", "session_id": "s", "tool": "read_file", "tool_call_id": "call_1",
         "certainty": "certain", "seen": 2_000, "total": 8_000, "unit": "bytes"}
    ]  # fmt: skip


@pytest.mark.parametrize(
    "bad",
    [
        '{"role": "tool", "content": "cut o',
        "7",
        "[" * 100_000,
        json.dumps({"role": "tool", "content": "x" * 20_000_001}),
    ],
    ids=["cut off", "no message", "deep", "huge"],
)
@pytest.mark.parametrize("at", [0, 4, len(CHAT)])
def test_a_bad_row_is_skipped_and_counted(bad, at, run, tmp_path):
    (tmp_path / "chat").write_text(as_lines(CHAT[:at]) + bad + "\n" + as_lines(CHAT[at:]))
    data = run("scan", tmp_path / "chat", "--json")
    assert (stories(data), data["skipped"]) == (EXPECTED, 1)


@pytest.mark.parametrize("command", ["scan", "report", "audit"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), (b"", "is empty"), (b"[]", "holds no message"), (b'{"name": "x"}', "holds no message"),
     (b"name,size\n1,2\n", "is not JSON"), (b"\x89PNG\r\n\x1a\n\0\0", "is not JSON"), (b"[" * 100_000, "nested too deeply"),
     (b"SQLite format 3\0" + b"x" * 200, "cannot read the database"), ("foreign", "without Hermes's sessions"), ("pipe", "not a regular file")],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_an_unusable_file_is_never_an_all_clear(command, content, cause, run, tmp_path):
    path = tmp_path / "input"
    if content == "foreign":
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE cookies (name)")
    elif content == "pipe":
        os.mkfifo(path)
    elif content is not None:
        path.write_bytes(content)
    message = run(command, path, status=2)
    assert (cause in message, message.count("\n")) == (True, 1)


ROW_RULES = [rule.id for rule in all_rules().values() if rule.reads_results_only]
ROW_RULES = [each for each in ROW_RULES if each not in ("image-downscale", "mcp-image-cap")]  # Hermes stores no pixels
ONLY_LIVE = ("a summary in the words of the short page",)  # known from Hermes's log


@pytest.mark.parametrize("rule_id", ROW_RULES)
def test_history_and_the_live_plugin_agree(rule_id, tmp_path):
    def story(finding):
        # A stored preview no longer shows a cut that came before it.
        # Nor does a stored stub show the size of what it replaced.
        sizeless = "before it was spilled" in key or rule_id == "identical-result-stub"
        sizes = () if sizeless else (finding.cut.seen, finding.cut.total)
        return finding.rule, finding.call_id, finding.cut.certain, *sizes

    for build in (OLDEST, NEWEST, REPACKAGED):
        for key, case in all_scenarios()[rule_id].cases.items():
            if key.endswith(ONLY_LIVE):
                continue
            hooks = recordings_of(rule_id)[build].cases[key]["hooks"]
            histories = {
                payload["session_id"]: payload["conversation_history"]
                for hook, payload in hooks
                if hook == "post_llm_call"
            }
            folder = tmp_path / f"{build} {key}".replace("/", " ")
            folder.mkdir()
            (folder / "config.yaml").write_text(json.dumps(config_of(case)))
            for name in list(case.files)[:5]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(bytes_of(case.files[name]))
            playback = Playback(all_rules().values(), [], folder)
            stored = [
                each
                for item in histories.items()
                for turn in playback.turns(StoredSession(*item, cwd=str(folder), started_at=time.time() + 1))
                for each in turn.findings
            ]
            live = [finding for finding in findings_in(rule_id, key, build) if finding.call_id.startswith("call_")]
            assert sorted(story(each) for each in stored if each.rule == rule_id) == sorted(
                story(each) for each in live if each.rule == rule_id
            ), (build, key)


def renamed(messages, call_id):
    return json.loads(json.dumps(messages).replace("call_1", call_id))


class TestDatabase:
    def test_the_default_is_this_profile_and_nothing_in_it_changes(self, run, home):
        path = write_state_db(home, {"one": CHAT})
        before = path.read_bytes()
        assert (
            stories(run("scan", "--json"))
            == stories(run("scan", home, "--json"))
            == stories(run("scan", path, "--json"))
            == EXPECTED
        )
        assert (path.read_bytes(), list(home.iterdir())) == (before, [path])

    def test_a_call_counts_once_however_often_compaction_copied_it(self, run, home):
        retired = [message | {"active": 0} for message in LINE]
        sessions = {
            "in place": retired + retired + LINE,
            "parent": PAGE,
            "child": PAGE + renamed(LINE, "call_2"),
            "reused ids": LINE + LINE,
        }
        write_state_db(home, sessions, parent={"end_reason": "compression"}, child={"parent_session_id": "parent"})
        found = [(each["session_id"], each["tool_call_id"]) for each in run("scan", "--json")["findings"]]
        assert found == [
            ("in place", "call_1"),
            ("parent", "call_1"),
            ("parent", "call_2"),
            *[("reused ids", "call_1")] * 2,
        ]
        assert run("audit", "--json")["tool_calls"] == 5

    def test_filters(self, run, home):
        write_state_db(
            home, {"old": [message | {"timestamp": time.time() - 9 * 86_400} for message in PAGE], "new": LINE + SPILL}
        )
        assert (
            stories(run("scan", "--days", 2, "--json"))
            == stories(run("scan", "--session", "ne", "--json"))
            == EXPECTED[1:]
        )
        assert stories(run("scan", "--rule", "long-line-clamps", "--json")) == EXPECTED[1:2]
        assert "no session 'x'" in run("report", "--session", "x", status=2)
        assert "above zero" in run("report", "--days", "-1", status=2)

    def test_bad_rows_are_counted(self, run, home, monkeypatch):
        monkeypatch.setattr(message_rows, "MOST_ROW_BYTES", 100_000)
        bad = [{"role": "tool", "content": "x" * 100_001}, {"role": "tool", "content": "\0json:{"}]
        write_state_db(home, {"one": bad + CHAT})
        data = run("scan", "--json")
        assert (stories(data), data["skipped"]) == (EXPECTED, 2)

    def test_no_lock_is_held_between_rows(self, home):
        path = write_state_db(home, {"one": LINE * 100})
        for session in Source(path).sessions():
            for number, _ in enumerate(session.messages):
                if number % 90 == 0:
                    with contextlib.closing(sqlite3.connect(path, timeout=0)) as hermes:
                        hermes.execute("BEGIN EXCLUSIVE")
        assert number == 399


class TestReport:
    @pytest.fixture(autouse=True)
    def history(self, home):
        more = "read_file", {"path": "log.txt", "offset": 501}, {"content": "501|more", "total_lines": 2_000}
        page = result_of("read-page", "default page: 2,000 lines")
        followed, ignored = (turn_hooks(*calls)[-2][1]["conversation_history"] for calls in ([page, more], [page]))
        longer = history_of("read-page", "default page: 8,000 lines")
        write_state_db(
            home,
            {"busy": CHAT + followed + ignored + ignored, "<b>\x1b[2J": longer},
            busy={"input_tokens": 900, "output_tokens": 70},
        )

    def test_the_totals(self, run):
        data = run("report", "--json")
        assert (data["sessions"], data["turns"], data["turns_with_a_card"], data["most_affected"][0]["hits"]) == (
            2,
            7,
            3,
            6,
        )
        assert data["rules"][0] | {"fix": ""} == {
            "rule": "read-page",
            "hits": 4,
            "possible": 0,
            "median_share_seen": 0.25,
            "followed_up": 1,
            "fix": "",
        }

    @pytest.mark.parametrize("command", ["report", "audit"])
    def test_the_words(self, command, run, snapshot):
        text = run(command)
        assert max(map(len, text.splitlines())) < 80
        assert text == snapshot

    def test_stored_text_stays_text_and_no_content_is_shown(self, run, tmp_path):
        run("report", "--html", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        for text in (page, run("report"), run("audit")):
            assert not [
                word for word in ("\x1b", "<b>", "red000", "log.txt", "<script", "http:", "https:") if word in text
            ]
        assert "\x1b" not in run("scan")
        assert page.count("class=track") == 12

    def test_the_page_leads_with_the_fix_and_opens_to_sessions_and_calls(self, run, home, tmp_path):
        (home / "state.db").unlink()
        write_state_db(home, {"early": LINE, "late": LINE}, early={"started_at": time.time() - 3 * 86_400})
        run("report", "--html", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        in_order = [
            "Fix:",
            "class=trend",
            "<summary>late: 1 hit",
            "<td>call_1</td><td>read_file</td><td>2,000 of 8,000",
        ]
        assert sorted(in_order, key=page.index) == in_order
        assert (page.count("height:100%"), page.count("height:0%")) == (2, 2)

    def test_in_a_chat_only_ones_own_session(self, load_plugin):
        ctx = load_plugin()
        assert "of 2 sessions" in " ".join(ctx.limits("report").split())
        assert "of 1 session." in " ".join(ctx.limits("report", session_id="busy", platform="telegram").split())
        assert json.loads(ctx.limits("audit 3 limit=1 json", session_id="busy", platform="telegram"))["sessions"] == 1
        assert "only there" in " ".join(ctx.limits("report html", session_id="busy", platform="telegram").split())
        assert ctx.limits("report html 5").endswith("limits-report.html")

    def test_the_page_in_the_cache_replaces_nothing_else(self, load_plugin, home):
        (home / "cache/offcuts").mkdir(parents=True)
        (home / "cache/offcuts/limits-report.html").symlink_to(home / "state.db")
        assert "left as it is" in " ".join(load_plugin().limits("report html").split())
        assert (home / "state.db").read_bytes().startswith(b"SQLite")

    def test_a_long_report_does_not_stall_the_chat_and_is_never_partial(self, load_plugin, monkeypatch):
        real = limits_history.report_on
        monkeypatch.setattr(limits_history, "WAIT_SECONDS", 0)
        monkeypatch.setattr(
            limits_history, "report_on", lambda *given, **named: time.sleep(0.5) or real(*given, **named)
        )
        ctx = load_plugin()
        answers = [ctx.limits("report")]
        while answers[-1].startswith("Still reading"):
            answers.append(time.sleep(0.1) or ctx.limits("report"))
        assert (len(answers) > 1, "7 hits" in answers[-1]) == (True, True)


def test_the_audit_counts_what_each_request_carried(run, home):
    def step(name, arguments, size):
        call = {"id": name, "function": {"name": name, "arguments": "a" * arguments}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": name, "content": "é" * (size // 2)},
        ]

    summary, answer = {"role": "user", "content": "[CONTEXT COMPACTION]"}, {"role": "assistant", "content": ""}
    messages = [*step("early", 0, 1_000), *step("write", 60_000, 10), answer, summary, *step("late", 0, 1_600), answer]
    write_state_db(home, {"one": messages}, one={"system_prompt": "p" * 100, "input_tokens": 5, "cache_read_tokens": 7})
    data = run("audit", "--json")
    assert [(tool["tool"], tool["added_bytes"], tool["carried_bytes"], tool["oversized_arguments"]) for tool in data["tools"]] == [
        ("write", 60_010, 60_010, 1), ("late", 1_600, 1_600, 0), ("early", 1_000, 2_000, 0),
    ]  # fmt: skip
    assert [tool["tool"] for tool in data["tools_by_carried"]] == ["write", "early", "late"]
    assert (
        data["requests"],
        data["compactions"],
        data["estimated"]["system_prompt_carried_bytes"],
        data["tokens"]["input"],
    ) == (5, 1, 500, 12)


def test_a_workbook_beside_the_transcript_is_opened(run, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(bytes_of(recorded("workbook-loss", "6,000 rows")[1].files["book.xlsx"]))
    (tmp_path / "chat").write_text(json.dumps(history_of("workbook-loss", "6,000 rows")))
    assert ("workbook-loss", 5_000, 6_000) in stories(run("scan", tmp_path / "chat", "--json"))
