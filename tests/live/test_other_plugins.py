"""Beside real plugins that load before us and after us, and mask a word."""

import json

import pytest

from offcuts.conformance.testing import Ask, Reply, Text, Web, call
from offcuts.evidence.standing import release_of

URLS = {f"https://example.test/{number}": f"page {number} holds SECRET" for number in range(6)}
FETCH = call("web_extract", urls=list(URLS))
CASE = {"web": Web(URLS), "toolsets": ("web", "file"), "agent": {"platform": "tui"}}
# It registers a mask when told to: by a file as it loads, or by a user's message as that turn begins.
MASKER = """
import json
def mask(text):
    return text.replace("SECRET", "MASKED") if "SECRET" in text else None
def masked(request):
    return request | {"messages": json.loads(json.dumps(request["messages"]).replace("PRIVATE", "HIDDEN"))}
def register(ctx):
    def transforms():
        ctx.register_hook("transform_tool_result", lambda result, **_: mask(result))
        ctx.register_hook("transform_llm_output", lambda response_text, **_: mask(response_text))
    def on_order(user_message, **_):
        if user_message.startswith(f"{NAME}: transforms"):
            transforms()
        elif user_message.startswith(f"{NAME}: llm_request"):
            ctx.register_middleware("llm_request", lambda request, **_: {"request": masked(request)})
        elif user_message.startswith(f"{NAME}: llm_execution"):
            ctx.register_middleware("llm_execution", lambda request, next_call, **_: next_call(masked(request)))
    ctx.register_hook("pre_llm_call", on_order)
    for order in orders_at_loading():
        on_order(order)
    if NAME == "aa":
        ctx.register_command("limits", lambda raw: "aa's own")
def orders_at_loading():
    import os, pathlib
    orders = pathlib.Path(os.environ["HERMES_HOME"], "at-loading.txt")
    return orders.read_text().splitlines() if orders.exists() else []
"""


@pytest.fixture(scope="module")
def beside_maskers(hermes, installed, tmp_path_factory):
    folders = [tmp_path_factory.mktemp(name) for name in ("aa", "zz")]
    for name, folder in zip(("aa", "zz"), folders, strict=True):
        (folder / "plugin.yaml").write_text(f"name: {name}\n")
        (folder / "__init__.py").write_text(f"NAME = {name!r}{MASKER}")

    def run(*script, at_loading="", **case):
        home = {"at-loading.txt": at_loading}
        return hermes.run(script, plugins=[installed, *folders], home=home, fresh=bool(at_loading), **CASE, **case)

    return run


@pytest.mark.parametrize("name", ["aa", "zz"])
def test_a_mask_of_results_and_replies_survives(name, beside_maskers):
    session = beside_maskers(Ask("/offcuts"), Ask(), FETCH, Reply("It is SECRET."), Ask(), Reply("Bye."),
                             at_loading=f"{name}: transforms")  # fmt: skip
    assert ("MASKED" in session.rows["call_1"], "SECRET" in session.rows["call_1"]) == (True, False)
    assert session.shown[1]["reply"] == "It is MASKED."
    assert session.shown[2]["reply"].startswith("Bye.\n\nOffcuts · 1 limit hit last turn")


def test_so_does_one_that_is_registered_after_we_have_spoken(beside_maskers):
    files = {"data.json": Text(8_000, per_line=0)}
    session = beside_maskers(Ask("/offcuts"), Ask(), FETCH, Reply("One."), Ask("zz: transforms"), FETCH,
                             call("read_file", path="data.json"), Reply("It is SECRET."), Ask("/limits"), files=files)  # fmt: skip
    assert ("_offcuts" in session.rows["call_1"], "Offcuts ·" in session.shown[1]["reply"]) == (True, True)
    assert ("MASKED" in session.rows["call_2"], "SECRET" in session.rows["call_2"]) == (True, False)
    assert [shown["reply"] for shown in session.shown[2:]] == ["It is MASKED.", "aa's own"]


@pytest.mark.parametrize(
    ("order", "late"), [("aa: llm_request", False), ("zz: llm_request", True), ("aa: llm_execution", False), ("zz: llm_execution", True)]
)  # fmt: skip
def test_a_mask_of_requests_survives_the_sheet_and_the_removal_of_cards(order, late, beside_maskers, hermes):
    if release_of(hermes.build.version) < (0, 17):
        pytest.skip("this build has no middleware")
    session = beside_maskers(Ask("/offcuts"), Ask(f"{order if late else 'It is'} PRIVATE"), FETCH, Ask("PRIVATE too"),
                             Reply("Bye."), at_loading="" if late else order)  # fmt: skip
    assert "Offcuts · 1 limit hit" in session.shown[1]["reply"]
    for request in (json.dumps(request, ensure_ascii=False) for request in session.requests):
        assert ("HIDDEN" in request, "Tool limits, as measured" in request) == (True, True)
        assert ("PRIVATE" in request, "Offcuts ·" in request) == (False, False)
