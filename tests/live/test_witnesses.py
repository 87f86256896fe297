"""What takes text out, or seems to, and is no loss of Hermes's making."""

import json

import pytest

from offcuts.conformance.testing import Ask, Text, call, together
from offcuts.evidence.standing import release_of
from support import cards_in, flat

READY = Ask("/limits")  # it waits for the loading
FILES = {"log.txt": Text(9_000)}
CAT = call("terminal", command="cat log.txt")
SHORTENERS = {
    "transform_tool_result": "lambda result, **_: json.dumps({'output': json.loads(result)['output'][:900]})",
    "transform_terminal_output": "lambda output, **_: output[:900]",
}


@pytest.mark.parametrize("hook", SHORTENERS)
def test_another_plugins_cut_is_no_loss_or_names_that_plugin(hook, hermes, installed, tmp_path):
    (tmp_path / "plugin.yaml").write_text("name: terse\n")
    (tmp_path / "__init__.py").write_text(
        f"import json\ndef register(ctx):\n    ctx.register_hook({hook!r}, {SHORTENERS[hook]})\n"
    )
    session = hermes.run([READY, Ask(), CAT, Ask(), CAT], plugins=[installed, tmp_path], files=FILES)
    assert len(session.rows["call_1"]) < 1_200
    cards = cards_in(session)
    assert len(cards) == 1 if hook == "transform_terminal_output" else len(cards) <= 1
    assert all("may have only" in card and "on purpose: terse." in card for card in cards)


def test_a_request_that_a_middleware_shortened_is_no_loss(hermes, installed, tmp_path):
    if release_of(hermes.build.version) < (0, 17):
        pytest.skip("this build has no middleware")
    (tmp_path / "plugin.yaml").write_text("name: terse\n")
    (tmp_path / "__init__.py").write_text(
        "def short(request, **_):\n"
        "    rows = [m | {'content': m['content'][:900]} if m['role'] == 'tool' else m for m in request['messages']]\n"
        "    return {'request': request | {'messages': rows}}\n"
        "def register(ctx):\n    ctx.register_middleware('llm_request', short)\n"
    )
    session = hermes.run([READY, Ask(), CAT], plugins=[installed, tmp_path], files=FILES)
    assert (len(session.rows["call_1"]), cards_in(session)) == (900, [])


@pytest.mark.parametrize("change", ["seq 5000 >> log.txt", "seq 5000 > log.txt", "rm log.txt"])
@pytest.mark.parametrize("read", [CAT, call("read_file", path="log.txt")], ids=["cat", "read_file"])
def test_a_file_that_changes_in_the_step_that_read_it_is_no_loss(read, change, chat):
    both = together(read, call("terminal", command=change))
    session = chat(READY, Ask(), both, Ask("/limits"), files=FILES)
    assert json.loads(session.rows["call_2"])["exit_code"] == 0
    assert "no hit in this session" in flat(session.shown[-1]["reply"])
