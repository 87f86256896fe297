"""Counts the images in the conversation and in the request, and says why some have gone since the last count.

Several limits take images away, and most leave no marker. One count a hook serves all their rules, so that a loss
gets one cause. Only numbers and call ids are remembered.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..events import Hook, ToolResult
from ..findings import Cut
from ..rule import Check, on_hook
from ..values import items, mapping, string
from ._pixels import Size, area, images_in, parts_of, size_of_part

EVICTED, STRIPPED, SHRUNK, DOWNGRADED, COMPACTED = CAUSES = "evicted", "stripped", "shrunk", "downgraded", "compacted"
ATTACHED, LOADED, THIS_TURN, OLDER = "attached", "loaded", "loaded in this turn", "older"
KEY = "image-census"
SUMMARY = "[CONTEXT COMPACTION"
PLACEHOLDERS = ("[screenshot removed", "[Attached image — stripped")
LIST_REJECTED = "multimodal_tool_content_unsupported"
MOST_SIZES = 128


@dataclass
class Held:
    """The images in the conversation."""

    attached: int = 0
    loaded: list[tuple[str, str]] = field(default_factory=list)  # each one's call and tool, oldest first
    compactions: int = 0  # changes whenever a compaction leaves a trace

    @property
    def count(self) -> int:
        return self.attached + len(self.loaded)


@dataclass
class Sent:
    """The images in a request."""

    count: int = 0
    loaded: int = 0
    sizes: list[Size | None] = field(default_factory=list)  # of the newest
    plain_rows: set[str] = field(default_factory=set)  # the calls whose result is a string, on the chat wire


@dataclass
class Session:
    held: Held = field(default_factory=Held)
    sent: Sent = field(default_factory=Sent)
    rejecting: str | None = None  # the model for which images were stripped
    reported: dict[str, object] = field(default_factory=dict)


@dataclass
class ThisTurn:
    earlier_calls: set[str] = field(default_factory=set)
    attempt: object = None  # the number of the last request; a retry repeats it
    model: str = ""
    retried: bool = False
    reason: str = ""  # Hermes's word for why the last request failed, where it gave one
    compacted: int = 0
    answers: dict[str, list[Cut]] = field(default_factory=dict)


def lost_by(cause: str) -> list[Check]:
    """The checks of the rule for one cause."""

    def detect(event: Hook) -> list[Cut]:
        turn: ThisTurn = event.turn_memory.get(KEY) or event.turn_memory.setdefault(KEY, ThisTurn())
        if cause not in turn.answers:  # this rule has had its share of the last count, so the hook is a new one
            turn.answers = {each: [] for each in CAUSES}
            _count(event, _session(event.memory), turn)
        return turn.answers.pop(cause)

    return [on_hook(detect, hook) for hook in ("pre_llm_call", "pre_api_request", "api_request_error", "post_llm_call")]


def expect_images(result: ToolResult) -> list[Cut]:
    """A compaction can take an image before any hook has shown it in the conversation."""
    if isinstance(result.raw, dict) and result.call_id:
        _session(result.memory).held.loaded += [(result.call_id, result.tool)] * len(images_in(result.raw))
    return []


def _session(memory: dict[str, Any]) -> Session:
    session: Session = memory.get(KEY) or memory.setdefault(KEY, Session())
    return session


def _count(event: Hook, session: Session, turn: ThisTurn) -> None:
    payload = event.payload
    if event.name == "api_request_error":
        turn.reason = string(payload.get("reason"))
        return
    if event.name == "pre_api_request":
        attempt, model = payload.get("api_call_count"), string(payload.get("model"))
        turn.retried |= attempt is not None and (attempt, model) == (turn.attempt, turn.model)
        turn.attempt, turn.model = attempt, model
    history = items(payload.get("conversation_history"))
    if not history:
        return
    before, held = session.held, held_in(history)
    session.held = held
    if event.name == "pre_llm_call":
        before.attached += len(images_in(payload.get("user_message")))
        turn.earlier_calls = {call for call, _ in held.loaded}
    if before.count or held.count:
        compacted = held.compactions != before.compactions
        if compacted:
            _compaction(before, held, turn)
        # The oldest builds show no request. What a retry did to the images then shows in the conversation.
        earlier, sent = session.sent, _sent_in(items(payload.get("request_messages")) or history)
        session.sent = sent
        if turn.retried and not compacted:
            _retry(earlier, session, turn)
        if "request_messages" in payload:
            _omission(session, turn)
    else:
        session.sent = Sent()
        session.reported.clear()
    turn.retried, turn.reason = False, ""


def held_in(history: list[Any]) -> Held:
    held = Held()
    for message in map(mapping, history):
        content = message.get("content")
        if isinstance(content, str):
            held.compactions += _trace(message, content)
            continue
        held.compactions += sum(_trace(message, string(mapping(part).get("text"))) for part in parts_of(content))
        if message.get("role") == "tool":
            held.loaded += [(string(message.get("tool_call_id")), string(message.get("name")))] * len(
                images_in(content)
            )
        else:
            held.attached += len(images_in(content))
    return held


def _trace(message: Mapping[str, Any], text: str) -> int:
    if text.startswith(SUMMARY) or message.get("_compressed_summary"):
        return hash(text)
    return text.startswith(PLACEHOLDERS)


def _sent_in(messages: list[Any]) -> Sent:
    sent, images = Sent(), []
    for message in map(mapping, messages):
        content, is_row = message.get("content"), message.get("role") == "tool"
        if isinstance(content, str):
            if is_row:
                sent.plain_rows.add(string(message.get("tool_call_id")))
            continue
        results = [part.get("content") for part in map(mapping, items(content)) if part.get("type") == "tool_result"]
        loaded = [image for row in (*results, content if is_row else message.get("output")) for image in images_in(row)]
        sent.loaded += len(loaded)
        images += loaded + ([] if is_row else images_in(content))
    sent.count, sent.sizes = len(images), [size_of_part(image) for image in images[-MOST_SIZES:]]
    return sent


def _compaction(before: Held, held: Held, turn: ThisTurn) -> None:
    kept = {call for call, _ in held.loaded}
    attached = max(before.attached - held.attached, 0)
    if lost := attached + sum(call not in kept for call, _ in before.loaded):
        turn.compacted += lost
        cut = Cut(held.count, held.count + turn.compacted, "images", kind=ATTACHED if attached else LOADED)
        turn.answers[COMPACTED].append(cut)


def _retry(earlier: Sent, session: Session, turn: ThisTurn) -> None:
    """The same request again, to the same model, with less in it."""
    held, sent = session.held, session.sent
    if sent.count == earlier.count:
        pairs = zip(earlier.sizes, sent.sizes, strict=True)
        if shrunk := [(area(old), area(new)) for old, new in pairs if old and new and area(new) < area(old)]:
            total, seen = map(sum, zip(*shrunk, strict=True))
            _report(SHRUNK, Cut(seen, total, "pixels"), shrunk, session, turn)
    elif sent.count < earlier.count:
        made_plain = bool(held.loaded) and all(call in sent.plain_rows for call, _ in held.loaded)
        if turn.reason == LIST_REJECTED or (made_plain and not turn.reason):
            _report(DOWNGRADED, Cut(sent.count, earlier.count, "images"), held.loaded[-1:], session, turn)
        elif not sent.count and not turn.reason:
            session.rejecting = turn.model
            _report(STRIPPED, Cut(0, max(earlier.count, held.count), "images"), _newest(held), session, turn)


def _omission(session: Session, turn: ThisTurn) -> None:
    """The conversation holds images that the request does not."""
    held, sent = session.held, session.sent
    missing = held.count - sent.count
    if missing <= 0:
        if held.count:
            session.rejecting = None
            session.reported.pop(EVICTED, None)
    elif sent.loaded:
        # The oldest go first. A desktop or a browser takes a screenshot at each step, and needs only the newest.
        gone = held.loaded[:missing]
        needed = any(tool == "vision_analyze" and call not in turn.earlier_calls for call, tool in gone)
        cut = Cut(sent.count, held.count, "images", kind=THIS_TURN if needed else OLDER)
        _report(EVICTED, cut, gone[-1:], session, turn)
    elif not sent.count and session.rejecting == turn.model:
        _report(STRIPPED, Cut(0, held.count, "images"), _newest(held), session, turn)


def _newest(held: Held) -> object:
    return held.attached, held.loaded[-1:]


def _report(cause: str, cut: Cut, identity: object, session: Session, turn: ThisTurn) -> None:
    """Hermes repeats most of these cuts for each request. One is news only when it takes a further image."""
    if session.reported.get(cause) != identity:
        session.reported[cause] = identity
        turn.answers[cause].append(cut)


def left_out(cut: Cut) -> str:
    """`8 of 23 images`."""
    total = cut.total or 0
    return "the image" if total == 1 else f"{total - (cut.seen or 0)} of {total} images"
