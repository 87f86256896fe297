"""What `/limits more` asks for, and what it says afterwards. tests/live/test_recoveries.py proves it on a real Hermes."""

import pytest
from live.recoveries import recoveries

from offcuts.detectors.registry import all_rules
from offcuts.detectors.rule import RestIs
from support import REPACKAGED, flat, result_of, turn_hooks

URLS = [f"https://example.test/{number}" for number in range(7)]
COMMAND = {"command": "make check"}


def log(hour=9, verb="checked module"):
    return "".join(f"{hour:02}:{at // 60:02}:{at % 60:02} INFO {verb} {at} without a fault\n" for at in range(1_400))


def cut_output(text):
    notice = f"\n\n... [OUTPUT TRUNCATED - {len(text) - 50_000} chars omitted out of {len(text)} total] ...\n\n"
    return "terminal", COMMAND, {"output": (text[:20_000] + notice + text[-30_000:]).strip(), "exit_code": 0}


def read_of(path, text, count=None):
    path.write_text(text)
    rows = text.splitlines()
    content = "\n".join(f"{number}|{row}" for number, row in enumerate(rows[:count], 1))
    return "read_file", {"path": str(path)}, {"content": content, "total_lines": len(rows), "file_size": len(text)}


def fetch_of(asked, answered, text=""):
    return "web_extract", {"urls": asked}, {"results": [{"url": url, "content": text or url} for url in answered]}


def outcome_of(ctx, first, words, *calls):
    ctx.play(hooks := turn_hooks(first))
    ctx.limits(words)
    later, earlier = turn_hooks(*calls, turn="second"), hooks[-2][1]["conversation_history"]
    for _, payload in later:
        if "conversation_history" in payload:
            payload["conversation_history"] = [*earlier, *payload["conversation_history"]]
    ctx.play(later)
    return flat(ctx.limits()).partition("What you asked for: [1] ")[2]


def next_message(ctx):
    return (ctx.hooks["pre_llm_call"](session_id="session", turn_id="next", platform="cli") or {}).get("context", "")


def test_each_request_is_proved_unless_it_only_has_the_model_carry_on():
    asking = {rule.id for rule in all_rules().values() if rule.rest and rule.rest_is is not RestIs.TASK}
    assert asking == {each.rule for each in recoveries().values()}


@pytest.mark.parametrize(
    ("text", "count", "said"),
    [
        (log(), None, "all of `*`, which has the size, the start and the end"),
        (log(), 100, "only part of `*`, which has the size"),
        (log(hour=10), None, "all of `*`. That resembles what was cut but differs"),
        (log()[::-1], None, "Something arrived, but nothing shows"),
        (log()[:20_000] + log()[-30_000:], None, "Something arrived, but nothing shows"),
    ],
    ids=["the same", "read in part", "at another hour", "another text as large", "only the same ends"],
)
def test_a_rerun_is_confirmed_by_its_content(text, count, said, load_plugin, tmp_path):
    outcome = outcome_of(load_plugin(), cut_output(log()), "more 1 rerun", read_of(tmp_path / "out.txt", text, count))
    assert all(each in outcome for each in said.split("*")), outcome


def test_a_rerun_that_fails_is_not_taken_for_the_missing_part(load_plugin):
    ctx, failed = load_plugin(), ("terminal", COMMAND, {"output": "make: no rule", "exit_code": 2})
    assert "a second run, which differs" in outcome_of(ctx, cut_output(log()), "more 1 rerun", failed)
    assert "will be asked" in flat(ctx.limits("more 1 rerun"))


def test_one_page_of_two_is_not_all_of_them_and_only_the_other_is_asked_for_again(load_plugin):
    ctx = load_plugin()
    outcome = outcome_of(ctx, fetch_of(URLS, URLS[:5]), "more 1", fetch_of(URLS[5:6], URLS[5:6]))
    assert outcome.startswith("The model now has 1 of the 2 pages. More is missing; `/limits more 1` asks")
    ctx.limits("more 1")
    assert next_message(ctx).endswith(f"Also fetch {URLS[6]}.")


def test_another_page_is_not_the_missing_one(load_plugin):
    outcome = outcome_of(load_plugin(), fetch_of(URLS, URLS[:5]), "more 1", fetch_of(URLS[:1], URLS[:1]))
    assert outcome.startswith("The model still lacks it.")


def test_the_text_of_another_page_under_the_missing_address_confirms_nothing(load_plugin):
    cached = fetch_of(URLS[:1], URLS[:1], text=URLS[1])
    assert "the text of another page" in outcome_of(load_plugin(), fetch_of(URLS[:2], URLS[1:2]), "more 1", cached)


def test_a_saved_copy_that_stops_short_is_no_leave_to_run_a_command_again(load_plugin):
    ctx = load_plugin(build=REPACKAGED)
    result = {"output": "Its two ends.", "output_total_chars": 6_000_000, "full_output_path": "copy.log"}
    ctx.play(turn_hooks(("terminal", COMMAND, result)))
    assert ("more 1 rerun" in flat(ctx.limits("more 1")), next_message(ctx)) == (True, "")


def test_a_task_is_asked_for_with_no_promise_to_confirm_it(load_plugin):
    ctx = load_plugin()
    assert outcome_of(ctx, result_of("script-timeout", "with a second allowed"), "more 1 rerun") == ""
    assert "Offcuts cannot check that it does" in flat(ctx.limits("more 1 rerun"))
    assert "in smaller steps" in next_message(ctx)
    assert "about work that was stopped" in flat(ctx.limits("lost 1"))


def test_a_second_request_says_that_it_replaces_the_first(load_plugin):
    ctx = load_plugin()
    ctx.play(turn_hooks(fetch_of(URLS, URLS[:5]), cut_output(log())))
    replies = [flat(ctx.limits(f"more {number} rerun")) for number in (1, 1, 2)]
    assert ["takes the place of the request for hit 1" in reply for reply in replies] == [False, False, True]
