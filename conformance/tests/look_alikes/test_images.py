"""Images that go for the less usual reasons, and those that only seem to."""

import base64
import json

import pytest

from forgery import CERTAIN, NOTHING, USER, cuts, error, request, returned, said, start, step, verdicts
from offcuts.fixture_gen.inputs.images import Png

LARGE, SMALL = Png(640, 480).content(), Png(64, 48).content()


def data_url(content):
    return "data:image/png;base64," + base64.b64encode(content).decode()


IMAGE = {"type": "image_url", "image_url": {"url": data_url(SMALL)}}
ATTACHED = said([IMAGE])


def loaded(source, size=None, **arguments):
    result = {"_multimodal": True, "content": [IMAGE], "meta": {"size_bytes": size or len(LARGE)}}
    return [returned("vision_analyze", result, image_url=source, **arguments)]


@pytest.mark.parametrize(
    ("hooks", "subjects"),
    [
        (loaded("a.png"), ["a.png"]),
        (loaded(data_url(LARGE)), [""]),
        (loaded("a.png", region=[0, 0, 64, 48]), []),
        (loaded("a.png", size=1), []),
    ],
    ids=["real", "passed inline", "a crop", "another file"],
)
def test_a_smaller_image_than_its_source(hooks, subjects):
    assert [cut.subject for cut in cuts("image-downscale", hooks, files={"a.png": LARGE})] == subjects


@pytest.mark.parametrize(("success", "expected"), [(True, CERTAIN), (False, NOTHING)])
def test_a_failed_analysis_describes_nothing(success, expected):
    assert (
        verdicts("image-helper-description", [returned("vision_analyze", {"success": success, "analysis": "a"})])
        == expected
    )


@pytest.mark.parametrize(("between", "expected"), [([], CERTAIN), ([error(reason="rate_limit")], NOTHING)])
def test_a_retry_without_images_is_a_rejection_only_if_hermes_names_no_other_reason(between, expected):
    first, second = (request(ATTACHED, request_messages=[message], api_call_count=1) for message in (ATTACHED, USER))
    assert verdicts("image-rejection-strip", [first, *between, second]) == expected


def test_a_retry_with_more_images_lost_none():
    first, second = (request(*[ATTACHED] * count, api_call_count=1) for count in (1, 2))
    assert (
        verdicts("tool-image-downgrade", [first, error(reason="multimodal_tool_content_unsupported"), second])
        == NOTHING
    )


@pytest.mark.parametrize(
    "placeholder", ["[Attached image — stripped]", [{"type": "text", "text": "[screenshot removed]"}]]
)
def test_a_compaction_before_the_turn_leaves_only_a_placeholder(placeholder):
    hooks = [start(ATTACHED), start(said(placeholder), ATTACHED, user_message=[IMAGE])]
    assert [(cut.seen, cut.total) for cut in cuts("image-compaction-loss", hooks)] == [(1, 2)]


@pytest.mark.parametrize(
    ("tool", "earlier", "kind"),
    [
        ("vision_analyze", False, "loaded in this turn"),
        ("vision_analyze", True, "older"),
        ("computer_use", False, "older"),
    ],
)
def test_an_evicted_image_matters_if_this_turn_asked_for_it(tool, earlier, kind):
    old, new = step("old", tool, [IMAGE]), step("new", tool, [IMAGE])
    hooks = [start(*old) if earlier else start(), request(*old, *new, request_messages=list(new))]
    assert [cut.kind for cut in cuts("image-eviction", hooks)] == [kind]


@pytest.mark.parametrize(("tool", "expected"), [("vision_analyze", CERTAIN), ("terminal", NOTHING)])
def test_a_placeholder_in_a_resumed_result(tool, expected):
    assert verdicts("image-resume-loss", [start(*step("call", tool, "a\n[screenshot]"), USER), request()]) == expected


@pytest.mark.parametrize(("reason", "expected"), [("payload_too_large", CERTAIN), ("rate_limit", NOTHING)])
def test_a_retry_without_a_tools_image_after_an_oversized_request(reason, expected):
    history = step("call", "vision_analyze", [IMAGE])
    first, second = (request(*history, request_messages=sent, api_call_count=1) for sent in (list(history), [USER]))
    assert verdicts("image-too-large-request", [first, error(reason=reason), second]) == expected


@pytest.mark.parametrize(
    ("tool", "folder", "attached", "expected"),
    [
        ("mcp_a_b", "/home", 4, CERTAIN),
        ("terminal", "/home", 4, NOTHING),
        ("mcp_a_b", "/elsewhere", 4, NOTHING),
        ("mcp_a_b", "/home", 1, NOTHING),
    ],
    ids=["real", "another tool", "another folder", "under the cap"],
)
def test_more_paths_than_images(tool, folder, attached, expected):
    summary = json.dumps({"result": f"MEDIA:{folder}/cache/images/img_0123456789ab.png\n" * 5})
    result = {"_multimodal": True, "content": [IMAGE] * attached, "text_summary": summary}
    assert verdicts("mcp-image-cap", [returned(tool, result)]) == expected
