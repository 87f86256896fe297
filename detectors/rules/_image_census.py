"""Says why some images have gone since the last count.

Several limits take images away, and most leave no marker. One count a hook serves all their rules, so that a loss
gets one cause. Only numbers and call ids outlast a turn.
"""

from typing import Any

from ..events import Hook, ToolResult
from ..findings import Cut
from ..rule import Check, on_found
from ..values import items, string
from ._growth import unchanged_messages
from ._image_counts import Carrier, Held, Sent, carriers_in, held_by, holds_descriptions, plain_rows, sent_in
from ._pixels import area, images_in

EVICTED, STRIPPED, SHRUNK, DOWNGRADED, COMPACTED = "evicted", "stripped", "shrunk", "downgraded", "compacted"
DESCRIBED, OVERSIZED = "described", "oversized"
ATTACHED, LOADED, THIS_TURN, OLDER = "attached", "loaded", "loaded in this turn", "older"
KEY = "image-census"
HOOKS = ("pre_llm_call", "pre_api_request", "api_request_error", "post_llm_call")
LIST_REJECTED, TOO_LARGE = "multimodal_tool_content_unsupported", "payload_too_large"


class Session:
    def __init__(self) -> None:
        self.held = Held()
        self.rejecting: str | None = None  # the model for which images were stripped
        self.reported: dict[str, object] = {}


class ThisTurn:
    def __init__(self) -> None:
        self.earlier_calls: set[str] = set()
        self.attempt: object = None  # the number of the last request; a retry repeats it
        self.model = ""
        self.retried = False
        self.reason = ""  # Hermes's word for why the last request failed, where it gave one
        self.compacted = 0
        self.sent = Sent()
        self.carriers: list[Carrier] = []
        self.losses: dict[str, list[Cut]] = {}  # by cause, found at this hook


def lost_by(cause: str) -> list[Check]:
    """The checks of the rule for one cause."""
    return on_found(_losses, lambda losses, _: losses.get(cause, ()), *HOOKS)


def expect_images(result: ToolResult) -> tuple[()]:
    """A compaction can take an image before any hook has shown it in the conversation."""
    if isinstance(result.raw, dict) and result.call_id:
        _session(result.memory).held.loaded += [(result.call_id, result.tool)] * len(images_in(result.raw))
    return ()


def _losses(event: Hook) -> dict[str, list[Cut]]:
    turn: ThisTurn = event.turn_memory.get(KEY) or event.turn_memory.setdefault(KEY, ThisTurn())
    turn.losses = {}
    _count(event, _session(event.memory), turn)
    return turn.losses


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
    same = unchanged_messages(event, history)
    turn.carriers = [carrier for carrier in turn.carriers if carrier.place < same] + carriers_in(history, same)
    before, held = session.held, held_by(turn.carriers)
    session.held = held
    if event.name == "pre_llm_call":
        before.attached += len(images_in(payload.get("user_message")))
        turn.earlier_calls = {call for call, _ in held.loaded}
    if before.count or held.count:
        compacted = held.compactions != before.compactions
        if compacted:
            _compaction(before, held, turn)
        # The oldest builds show no request. What a retry did to the images then shows in the conversation.
        request = items(payload.get("request_messages")) or history
        earlier, turn.sent = turn.sent, sent_in(request)
        if turn.retried and not compacted:
            _retry(earlier, request, session, turn)
        if "request_messages" in payload:
            _omission(request, session, turn)
    else:
        turn.sent = Sent()
        session.reported.clear()
    turn.retried, turn.reason = False, ""


def _compaction(before: Held, held: Held, turn: ThisTurn) -> None:
    kept = {call for call, _ in held.loaded}
    attached = max(before.attached - held.attached, 0)
    if lost := attached + sum(call not in kept for call, _ in before.loaded):
        turn.compacted += lost
        cut = Cut(held.count, held.count + turn.compacted, "images", kind=ATTACHED if attached else LOADED)
        turn.losses[COMPACTED] = [cut]


def _retry(earlier: Sent, request: list[Any], session: Session, turn: ThisTurn) -> None:
    """The same request again, to the same model, with less in it."""
    held, sent = session.held, turn.sent
    if sent.images == earlier.images:
        pairs = zip(earlier.sizes(), sent.sizes(), strict=True)
        if shrunk := [(area(old), area(new)) for old, new in pairs if old and new and area(new) < area(old)]:
            total, seen = map(sum, zip(*shrunk, strict=True))
            _report(SHRUNK, Cut(seen, total, "pixels"), shrunk, session, turn)
    elif sent.images < earlier.images:
        made_plain = bool(held.loaded) and {call for call, _ in held.loaded} <= plain_rows(request)
        if turn.reason == LIST_REJECTED or (made_plain and not turn.reason):
            _report(DOWNGRADED, Cut(sent.images, earlier.images, "images"), held.loaded[-1:], session, turn)
        elif turn.reason == TOO_LARGE:
            _report(OVERSIZED, Cut(sent.images, earlier.images, "images"), held.loaded[-1:], session, turn)
        elif not sent.images and not turn.reason:
            session.rejecting = turn.model
            _report(STRIPPED, Cut(0, max(earlier.images, held.count), "images"), _newest(held), session, turn)


def _omission(request: list[Any], session: Session, turn: ThisTurn) -> None:
    """The conversation holds images that the request does not."""
    held, sent = session.held, turn.sent
    missing = held.count - sent.images
    if missing <= 0:
        if held.count:
            session.rejecting = None
            session.reported.pop(EVICTED, None)
    elif sent.loaded:
        # The oldest go first. A desktop or a browser takes a screenshot at each step, and needs only the newest.
        gone = held.loaded[:missing]
        needed = any(tool == "vision_analyze" and call not in turn.earlier_calls for call, tool in gone)
        cut = Cut(sent.images, held.count, "images", kind=THIS_TURN if needed else OLDER)
        _report(EVICTED, cut, gone[-1:], session, turn)
    elif not sent.images and session.rejecting == turn.model:
        _report(STRIPPED, Cut(0, held.count, "images"), _newest(held), session, turn)
    elif not sent.images and holds_descriptions(request):
        _report(DESCRIBED, Cut(0, held.count, "images"), _newest(held), session, turn)


def _newest(held: Held) -> object:
    return held.attached, held.loaded[-1:]


def _report(cause: str, cut: Cut, identity: object, session: Session, turn: ThisTurn) -> None:
    """Hermes repeats most of these cuts for each request. One is news only when it takes a further image."""
    if session.reported.get(cause) != identity:
        session.reported[cause] = identity
        turn.losses.setdefault(cause, []).append(cut)


def left_out(cut: Cut) -> str:
    """`8 of 23 images`."""
    total = cut.total or 0
    return "the image" if total == 1 else f"{total - (cut.seen or 0)} of {total} images"
