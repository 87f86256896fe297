"""What the matrix does not judge in the rules for the web, subagents and memory: wording, cards and follow-ups."""

import json

import pytest

from offcuts.conformance.judging.replay import CaseMachine, replay
from offcuts.detectors.engine.dispatch import Dispatcher
from offcuts.detectors.events import ToolResult
from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenario import Role
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.fixture_gen.storage.recordings import load_recordings
from offcuts.host.machine import Machine

RULES = all_rules()
OLDEST, OFFICIAL, NEWEST = "0.13.0", "0.19.0", "0.22.2.post1"


def played(rule_id, version, role=Role.FAR_OVER):
    key, case = next(item for item in all_scenarios()[rule_id].cases.items() if item[1].role is role)
    return replay(load_recordings(rule_id)[version].cases[key]["hooks"], RULES.values(), CaseMachine(case))


def hit(rule_id, version):
    (finding,) = [finding for finding in played(rule_id, version).findings if finding.rule == rule_id]
    return finding


def result(tool, data, call_id="later", **arguments):
    return ToolResult(tool, call_id, arguments, json.dumps(data), Machine())


def cuts(rule_id, event):
    return [cut for _, _, cut in Dispatcher([RULES[rule_id]]).detect(event, event.tool)]


@pytest.mark.parametrize(
    ("rule_id", "version", "words", "card"),
    [
        ("web-search-cap", OFFICIAL, "stopped at 20 results", False),
        ("web-search-rescue", NEWEST, "a free service answered", True),
        ("web-stored-copy-cap", OFFICIAL, "2,000,000 of 8,000,000 chars", False),
        ("web-one-line-page", OFFICIAL, "15,000 of 60,000 chars", False),
        ("web-batch-timeout", NEWEST, "3 URLs timed out", True),
        ("web-url-omitted", OFFICIAL, "3 of 4 URLs", True),
        ("web-page-summary", OLDEST, "5,000 of 20,000 chars", True),
        ("turn-iteration-cap", OFFICIAL, "after 2 steps", False),
        ("subagent-iteration-cap", OFFICIAL, "after 2 steps", False),
        ("subagent-summary-budget", OFFICIAL, "of 96,000 chars", True),
        ("delegate-call-cap", OFFICIAL, "2 of 8 calls", True),
        ("session-search-excerpt", NEWEST, "4,000 of 16,000 chars", False),
        ("memory-size-cap", OFFICIAL, "8,800 chars", True),
    ],
)
def test_a_recorded_hit_is_put_into_words(rule_id, version, words, card):
    rule, finding = RULES[rule_id], hit(rule_id, version)
    told = rule.tell(finding.cut)
    assert words in told
    assert (" may " in told) != finding.cut.certain
    assert rule.deserves_card(finding.cut) == card
    assert not rule.note or len(rule.note(finding.cut)) <= 200
    assert not rule.rest or rule.rest(finding).endswith(".")


@pytest.mark.parametrize("version", [OLDEST, "0.16.0", OFFICIAL, NEWEST])
@pytest.mark.parametrize("rule_id", ["turn-iteration-cap", "subagent-iteration-cap"])
def test_one_iteration_cap_is_not_taken_for_the_other(rule_id, version):
    assert [finding.rule for finding in played(rule_id, version).findings] == [rule_id]


@pytest.mark.parametrize("version", [OFFICIAL, NEWEST])
def test_reading_past_the_end_of_a_saved_copy_is_no_follow_up(version):
    """Field report 16."""
    (turn,) = played("web-one-line-page", version).turns
    of_the_page = {finding.rule: finding.followed_up for finding in turn.findings if finding.call_id == "call_1"}
    assert of_the_page == {"web-head-tail": False, "web-one-line-page": False}


def test_a_short_extract_that_the_hook_calls_an_error_is_a_success():
    """Field report 15."""
    (turn,) = played("web-url-omitted", NEWEST, Role.WITNESS).turns
    assert turn.findings == []
    assert [source.whole for source in turn.conversation.view] == [True] * len(turn.rows[0].result.arguments["urls"])


def later(turn, tool, data, **arguments):
    """Whether the turn's first finding is followed up once this call has been made too."""
    turn.feed(
        "transform_tool_result",
        {"tool_name": tool, "args": arguments, "result": json.dumps(data), "tool_call_id": "later"},
    )
    return turn.findings[0].followed_up


def test_fetching_the_other_pages_again_does_not_bring_the_missing_one():
    (turn,) = played("web-url-omitted", OFFICIAL).turns
    pages = turn.rows[0].result.data
    assert not later(turn, "web_extract", pages, urls=[page["url"] for page in pages["results"]])


def test_only_a_new_delegation_makes_good_a_dropped_one():
    (turn,) = [turn for turn in played("delegate-call-cap", OFFICIAL).turns if turn.findings]
    assert not turn.findings[0].followed_up
    assert later(turn, "delegate_task", {"results": []})


def test_only_a_write_to_the_same_store_makes_good_a_refused_one():
    (turn,) = [turn for turn in played("memory-size-cap", OFFICIAL).turns if turn.findings]
    assert not later(turn, "memory", {"success": True}, action="remove", target="memory")
    assert not later(turn, "memory", {"success": True}, action="add", target="user")
    assert later(turn, "memory", {"success": True}, action="add", target="memory")


class TestFormsWrittenFromReading:
    """These samples come from Hermes's source and from notes on 0.23. They were never run, and are no evidence."""

    def test_a_managed_fallback_is_a_rescue(self):
        (cut,) = cuts("web-search-rescue", result("web_search", {"data": {"web": [], "fallback_from": "managed"}}))
        assert RULES["web-search-rescue"].tell(cut).endswith("a managed fallback answered in its place with nothing")

    def test_a_page_that_could_not_be_stored_has_no_copy_to_cut_or_to_page(self):
        shown = f"{'a' * 1500}\n\n[... middle omitted — see footer ...]\n\n{'b' * 500}"
        sizes = "Showing 1,500 chars (head) + 500 chars (tail) of 3,000,000 total clean characters."
        advice = "Full text could not be stored; re-run web_extract or open it in the browser."
        content = f"{shown}\n\n──────── [TRUNCATED] ────────\n{sizes}\n{advice}\n{'─' * 29}"
        page = result("web_extract", {"results": [{"url": "https://example.test/", "content": content}]})
        assert cuts("web-head-tail", page)
        assert cuts("web-stored-copy-cap", page) == cuts("web-one-line-page", page) == []

    def test_a_subagents_footer_may_give_any_advice(self):
        shown = f"{'a' * 1500}\n\n[... middle omitted — see footer ...]\n\n{'b' * 500}"
        sizes = "Showing 1,500 chars (head) + 500 chars (tail) of 30,000 total; other advice"
        entry = {"summary": f"{shown}\n──────── [SUMMARY TRUNCATED] ────────\n{sizes}", "summary_truncated": True}
        (cut,) = cuts("subagent-summary-budget", result("delegate_task", {"results": [entry]}))
        assert (cut.seen, cut.total, cut.saved) == (2_000, 30_000, "")

    def test_a_session_that_is_read_whole_has_its_messages_at_the_top(self):
        message = {"id": 7, "content": "a" * 2000 + "…", "content_truncated": True, "original_content_chars": 9000}
        (cut,) = cuts("session-search-excerpt", result("session_search", {"messages": [message]}))
        assert (cut.seen, cut.total) == (2_000, 9_000)

    @pytest.mark.parametrize(
        ("error", "refused"),
        [
            ("Replacement would put memory at 2,300/2,200 chars. Shorten the new content.", True),
            ("After applying all 2 operations, memory would be at 2,300/2,200 chars -- over the limit.", True),
            ("Applying all 2 operations would put memory at 2,300/2,200 chars: free at least 100 chars more.", True),
            ("No entry matched 'would put memory at 2,300/2,200 chars'.", False),
        ],
    )
    def test_other_writes_to_a_full_memory(self, error, refused):
        write = result("memory", {"success": False, "error": error}, operations=[{"content": "a note"}])
        assert [cut.total for cut in cuts("memory-size-cap", write)] == ([6] if refused else [])
