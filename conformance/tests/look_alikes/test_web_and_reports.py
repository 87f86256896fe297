"""Cuts in pages and in subagents' reports. In each table the first line is a real cut."""

import hashlib

import pytest

from forgery import CERTAIN, NOTHING, POSSIBLE, cuts, returned, start, verdicts

URL = "https://a.test/"
OMISSION = "\n\n[... middle omitted — see footer ...]\n\n"
URLS = [f"{URL}{number}" for number in range(7)]


def page(head=900, tail=300, total=9_000, gap=OMISSION, extra="", named=URL, ending="─" * 29):
    saved = f"/cache/a-{hashlib.sha256(named.encode()).hexdigest()[:10]}.md"
    footer = (
        f"Showing {head} chars (head) + {tail} chars (tail) of {total} total\nFull text saved to: {saved}\n{ending}"
    )
    return f"{'a' * head}{gap}{'z' * tail}{extra}\n\n──────── [TRUNCATED] ────────\n{footer}"


def extract(*pages, urls=(URL,), **arguments):
    return [returned("web_extract", {"results": list(pages)}, urls=list(urls), **arguments)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, CERTAIN),
        ({"ending": "and the page goes on"}, NOTHING),
        ({"extra": "more"}, NOTHING),
        ({"gap": "x" * len(OMISSION)}, NOTHING),
        ({"total": 1_200}, NOTHING),
        ({"named": "https://b.test/"}, NOTHING),
    ],
    ids=str,
)
def test_a_pages_footer(change, expected):
    assert verdicts("web-head-tail", extract({"url": URL, "content": page(**change)})) == expected


def test_a_redirected_page_is_saved_under_the_url_that_was_asked_for():
    assert verdicts("web-head-tail", extract({"url": "https://b.test/", "content": page()})) == CERTAIN


def test_no_setting_is_offered_against_the_models_own_limit():
    (cut,) = cuts("web-head-tail", extract({"url": URL, "content": page()}, char_limit=2_000))
    assert cut.needs is None


@pytest.mark.parametrize(("total", "expected"), [("9,000", CERTAIN), ("5,000", NOTHING)])
def test_a_failed_summary(total, expected):
    content = f"{'a' * 5_000}\n\n[Content truncated — showing first 5,000 of {total} chars.]"
    assert verdicts("web-page-summary", extract({"url": URL, "content": content})) == expected


@pytest.mark.parametrize(
    ("asked", "answered", "expected"),
    [
        (URLS, URLS[:5], CERTAIN),
        ([{"url": url} for url in URLS], URLS[:5], CERTAIN),
        (URLS, [], NOTHING),
        (URLS[:6], [*URLS[:5], f"{URL}redirected"], NOTHING),
        (URLS[:6], URLS[1:6], NOTHING),
    ],
    ids=["real", "search results passed on", "the call failed", "a redirect", "the first leads to the sixth"],
)
def test_urls_past_the_cap(asked, answered, expected):
    assert verdicts("web-url-cap", extract(*({"url": url} for url in answered), urls=asked)) == expected


@pytest.mark.parametrize(("answered", "expected"), [(URLS[0], CERTAIN), (f"{URL}redirected", POSSIBLE)])
def test_a_url_without_an_entry(answered, expected):
    assert verdicts("web-url-omitted", extract({"url": answered}, urls=URLS[:2])) == expected


def test_a_cached_page_arrives_although_its_batch_timed_out():
    (cut,) = cuts("web-batch-timeout", extract({"content": "a"}, {"url": URL, "error": "Extract timed out after 5s"}))
    assert (cut.seen, cut.total) == (1, 2)


def report(head=300, total=900, gap=OMISSION, written=300):
    footer = f"Showing {head} chars (head) + 100 chars (tail) of {total} total"
    return f"{'a' * written}{gap}{'z' * 100}\n──────── [SUMMARY TRUNCATED] ────────\n{footer}"


@pytest.mark.parametrize(
    ("change", "flagged", "expected"),
    [
        ({}, True, CERTAIN),
        ({}, False, NOTHING),
        ({"total": 400}, True, NOTHING),
        ({"written": 200}, True, NOTHING),
        ({"gap": "x" * len(OMISSION)}, True, NOTHING),
    ],
    ids=str,
)
def test_a_reports_footer(change, flagged, expected):
    result = {"results": [{"summary": report(**change), "summary_truncated": flagged}]}
    assert verdicts("subagent-summary-budget", [returned("delegate_task", result)]) == expected


@pytest.mark.parametrize(
    ("opening", "expected"), [("[ASYNC DELEGATION COMPLETE]", CERTAIN), ("What is this?", NOTHING)]
)
def test_a_report_that_the_user_pastes_is_no_delivery(opening, expected):
    assert verdicts("subagent-summary-budget", [start(user_message=f"{opening}\n{report()}")]) == expected


@pytest.mark.parametrize(
    ("code", "expected"), [("loop_web_search_cap", CERTAIN), ("repeated_exact_failure_block", NOTHING)]
)
def test_a_blocked_search(code, expected):
    assert verdicts("web-searches-per-turn", [returned("web_search", {"guardrail": {"code": code}})]) == expected


@pytest.mark.parametrize(
    ("line", "tool", "expected"),
    [
        ("page summarised", "web_extract", CERTAIN),
        ("other", "web_extract", NOTHING),
        ("page summarised", "other", NOTHING),
    ],
)
def test_only_the_logs_word_makes_a_fetched_page_a_summary(line, tool, expected):
    logged = "log", {"line": line, "summary": 5, "page": 9_000}
    fetched = returned(tool, {"results": [{"url": "u", "content": "Short"}]})
    assert verdicts("web-page-summary", [logged, fetched]) == expected
