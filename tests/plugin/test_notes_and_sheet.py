"""What the plugin adds to the model's context."""

import json

import pytest

from offcuts.detectors.registry import all_rules
from offcuts.fixture_gen.scenarios import all_scenarios
from offcuts.plugin.host import HostMachine
from support import BUILDS, OLDEST, REPACKAGED, Context, MiddlewareContext, findings_in, result_of, turn_hooks

SEARCH = result_of("search-page-cap", "120 matches")
URLS = result_of("web-url-cap", "6 URLs")
CLIP = result_of("search-line-clip", "the match stands past the cut")


def test_a_note_comes_first_and_leaves_the_rest_as_it_was(load_plugin, snapshot):
    (noted,) = load_plugin().play(turn_hooks(SEARCH))[1].values()
    data = json.loads(noted)
    assert next(iter(data)) == "_offcuts"
    assert noted.endswith(SEARCH[2][1:])
    assert data["_offcuts"] == snapshot


def test_at_most_two_a_turn(load_plugin):
    ctx = load_plugin()
    assert list(ctx.play(turn_hooks(SEARCH, URLS, CLIP))[1]) == ["turn_1", "turn_2"]
    assert list(ctx.play(turn_hooks(CLIP, turn="next"))[1]) == ["next_1"]
    assert "3 notes" in ctx.limits()


@pytest.mark.parametrize("rule", [rule for rule in all_rules().values() if rule.note], ids=lambda rule: rule.id)
def test_no_note_needs_clipping(rule):
    found = [each for build in ("0.19.0", REPACKAGED) for key in all_scenarios()[rule.id].cases
             for each in findings_in(rule.id, key, build) if each.rule == rule.id]  # fmt: skip
    assert 0 < max(len(rule.note(finding.cut)) for finding in found) <= 200


@pytest.mark.parametrize(
    "call",
    [
        result_of("web-head-tail", "60,000 chars"),
        result_of("search-page-cap", "with context"),
        (*SEARCH[:2], json.loads(SEARCH[2]) | {"error": "the search failed"}),
    ],
    ids=["Hermes tells the model", "flagged by Hermes", "an error"],
)
def test_no_note(call, load_plugin):
    assert load_plugin().play(turn_hooks(call))[1] == {}


def test_no_note_on_a_result_with_images_or_one_that_a_script_reads(load_plugin):
    for change in ({"result": json.loads(SEARCH[2])}, {"session_id": "", "tool_call_id": ""}):
        hooks = [[hook, payload | change if "result" in payload else payload] for hook, payload in turn_hooks(SEARCH)]
        ctx = load_plugin()
        assert ctx.play(hooks)[1] == {}
        assert "search_files" in ctx.limits()


@pytest.mark.parametrize("switch", ["notes off", "mute search-page-cap", "strict on"])
def test_switches_stop_notes(switch, load_plugin):
    ctx = load_plugin(fingerprint="unseen")
    ctx.limits(switch)
    assert ctx.play(turn_hooks(SEARCH))[1] == {}


def test_a_displaced_note_is_noticed(load_plugin, capsys):
    ctx = load_plugin()
    ctx.register_hook("transform_tool_result", lambda result, **_: result + " ")
    ctx.play(turn_hooks(SEARCH))
    assert "Offcuts told the model" not in " ".join(capsys.readouterr().err.split())
    assert "displaced 1 note" in " ".join(ctx.limits().split())


@pytest.mark.parametrize("build", BUILDS)
def test_the_sheet_is_short_and_names_its_build(build, load_plugin):
    sheet = load_plugin(build=build).section({})
    assert len(sheet) < 1_000
    assert build in sheet.partition("\n")[0]


@pytest.mark.parametrize("build", [OLDEST, REPACKAGED])
def test_the_words_of_the_sheet(build, load_plugin, snapshot):
    assert load_plugin(build=build).section({}) == snapshot


def test_the_sheet_follows_the_evidence_and_the_users_settings(load_plugin, monkeypatch):
    assert "page over" not in load_plugin(build=OLDEST).section({})
    assert "page over 15,000 chars" in load_plugin().section({})
    monkeypatch.setattr(HostMachine, "config", lambda self: {"web": {"extract_char_limit": 40_000}})
    ctx = load_plugin()
    assert "page over 40,000 chars" in ctx.section({})
    ctx.limits("sheet off")
    assert ctx.section({}) == ""


def test_without_a_prompt_section_the_sheet_goes_into_the_system_prompt_of_any_wire(load_plugin):
    ctx = load_plugin(MiddlewareContext())
    assert ctx.hooks["pre_llm_call"](session_id="session", is_first_turn=True) is None
    ctx.limits("sheet off")  # a running session keeps its prompt
    for request in (
        {"messages": [{"role": "system", "content": "P"}]},
        {"system": [{"text": "P"}]},
        {"instructions": "P"},
    ):
        assert "Tool limits" in json.dumps(ctx.send(request))
        assert "Tool limits" not in json.dumps(request)


def test_without_either_it_goes_with_the_first_message(load_plugin):
    begin = load_plugin(Context(), OLDEST).hooks["pre_llm_call"]
    assert begin(session_id="session", is_first_turn=True)["context"].startswith("Tool limits")
    assert begin(session_id="session", is_first_turn=False) is None
