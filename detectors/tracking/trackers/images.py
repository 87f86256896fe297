"""Says why some images have gone since the last count.

Several limits take images away, and most leave no marker. One count a hook serves all their rules, so that a loss
gets one cause. Only numbers and call ids outlast a turn.
"""

import enum
from typing import Any, NamedTuple

from ....base.values import items, string
from ....host.wires import results_in
from ...events import ToolResult
from ...parsing.files.pixels import area, images_in
from ...parsing.image_counts import Carrier, Held, Sent, carriers_in, flattened_in, held_by, holds_descriptions, sent_in
from ..changes import Change
from .tracker import Payload, Tracker

# Which images a loss took. These words are stored in the ledger.
ATTACHED, LOADED, THIS_TURN, OLDER = "attached", "loaded", "loaded in this turn", "older"
RELOADED = "reloaded between turns"
LIST_REJECTED, TOO_LARGE = "multimodal_tool_content_unsupported", "payload_too_large"


class How(enum.Enum):
    EVICTED = enum.auto()
    STRIPPED = enum.auto()
    SHRUNK = enum.auto()
    DOWNGRADED = enum.auto()
    COMPACTED = enum.auto()
    DESCRIBED = enum.auto()
    OVERSIZED = enum.auto()
    RESUMED = enum.auto()


class ImagesLost(NamedTuple):
    how: How
    seen: int
    total: int
    unit: str = "images"
    which: str = ""


class ImageTracker(Tracker):
    def begin_session(self) -> None:
        self._held = Held()
        self._rejecting: str | None = None  # the model for which images were stripped
        self._reported: dict[How, object] = {}
        self._flattened: int | None = None
        self._in_view: set[str] | None = None
        self._sees_requests = False

    def begin_turn(self) -> None:
        self._earlier_calls: set[str] = set()
        self._attempt: object = None  # the number of the last request; a retry repeats it
        self._model = ""
        self._retried = self._were_described = False
        self._reason = ""  # Hermes's word for why the last request failed, where it gave one
        self._compacted = 0
        self._sent = Sent()
        self._carriers: list[Carrier] = []
        self._is_counted = False  # whether `_held` is no more than what `_carriers` hold
        self._resumed: ImagesLost | None = None
        self._evicted: ImagesLost | None = None  # as this turn last reported it

    def result(self, result: ToolResult) -> None:
        """A compaction can take an image before any hook has shown it in the conversation."""
        self._were_described = False  # by this call, and not for a request
        if isinstance(result.raw, dict) and result.call_id:
            self._held.loaded += [(result.call_id, result.tool)] * len(images_in(result.raw))
            self._in_view, self._is_counted = None, False

    def pre_llm_call(self, payload: Payload, change: Change | None) -> None:
        history = change.messages if change else []
        attached, loaded = flattened_in(history)
        known, self._flattened = self._flattened, attached + loaded
        if self._flattened > (known or 0):
            kept = held_by(carriers_in(history[:-1])).count  # the last message is the new one
            which = RELOADED if known is not None else ATTACHED if attached else LOADED
            self._resumed = ImagesLost(How.RESUMED, kept, kept + self._flattened, which=which)
        if change and history:
            self._held.attached += len(images_in(payload.get("user_message")))
            self._count(payload, change)
            self._earlier_calls = {call for call, _ in self._held.loaded}

    def pre_api_request(self, payload: Payload, change: Change | None) -> None:
        if self._resumed:  # a stored conversation has these placeholders whether or not it is ever resumed
            self.emit(self._resumed)
            self._resumed = None
        attempt, model = payload.get("api_call_count"), string(payload.get("model"))
        self._retried |= attempt is not None and attempt == self._attempt and model == self._model
        self._attempt, self._model, self._sees_requests = attempt, model, change is not None
        if self._were_described and change is None and self._held.count:
            self._report(ImagesLost(How.DESCRIBED, 0, self._held.count), _newest(self._held))
        self._were_described = False
        self.post_llm_call(payload, change)

    def log(self, payload: Payload, change: Change | None) -> None:
        """The oldest build shows no request, but logs each description."""
        self._were_described |= payload.get("line") == "image described"

    def api_request_error(self, payload: Payload, change: Change | None) -> None:
        self._reason = string(payload.get("reason"))

    def post_llm_call(self, payload: Payload, change: Change | None) -> None:
        if change and change.messages:
            self._count(payload, change)

    def _count(self, payload: Payload, change: Change) -> None:
        before, same = self._held, change.unchanged
        carriers = carriers_in(change.messages, same)
        is_as_before = not carriers and self._is_counted and (not self._carriers or self._carriers[-1].place < same)
        if not is_as_before and (carriers or self._carriers or before.count):
            self._is_counted = True
            self._carriers = [carrier for carrier in self._carriers if carrier.place < same] + carriers
            self._held = held_by(self._carriers)
        if before.count or self._held.count:
            compacted = self._held.compactions != before.compactions
            if compacted:
                self._compaction(before)
            # The oldest builds show no request. What a retry did to the images then shows in the conversation.
            request = items(payload.get("request_messages")) or change.messages
            earlier, self._sent = self._sent, sent_in(request)
            if self._retried and not compacted:
                self._retry(earlier, request)
            if "request_messages" in payload:
                self._omission(request)
            self._update_view(request, is_a_request="request_messages" in payload)
        elif self._sent.images or self._reported:
            self._sent, self._reported = Sent(), {}
        self._retried, self._reason = False, ""

    def _update_view(self, request: list[Any], *, is_a_request: bool) -> None:
        calls = {call for call, _ in self._held.loaded}
        if not is_a_request and self._sees_requests and self._in_view is not None:
            calls &= self._in_view
        elif self._sent.loaded < len(self._held.loaded):
            calls = {call for call, content in results_in(request) if images_in(content)}
        if calls != self._in_view:
            self._in_view = calls
            self.view.keep_images(calls, sure=self._sees_requests)

    def _compaction(self, before: Held) -> None:
        held = self._held
        kept = {call for call, _ in held.loaded}
        attached = max(before.attached - held.attached, 0)
        if lost := attached + sum(call not in kept for call, _ in before.loaded):
            self._compacted += lost
            which = ATTACHED if attached else LOADED
            self.emit(ImagesLost(How.COMPACTED, held.count, held.count + self._compacted, which=which))

    def _retry(self, earlier: Sent, request: list[Any]) -> None:
        """The same request again, to the same model, with less in it."""
        held, sent = self._held, self._sent
        if sent.images == earlier.images:
            pairs = zip(earlier.sizes(), sent.sizes(), strict=True)
            if shrunk := [(area(old), area(new)) for old, new in pairs if old and new and area(new) < area(old)]:
                total, seen = map(sum, zip(*shrunk, strict=True))
                self._report(ImagesLost(How.SHRUNK, seen, total, "pixels"), shrunk)
        elif sent.images < earlier.images:
            made_plain = bool(held.loaded) and {call for call, _ in held.loaded} <= _plain_rows(request)
            if self._reason == LIST_REJECTED or (made_plain and not self._reason):
                self._report(ImagesLost(How.DOWNGRADED, sent.images, earlier.images), held.loaded[-1:])
            elif self._reason == TOO_LARGE:
                self._report(ImagesLost(How.OVERSIZED, sent.images, earlier.images), held.loaded[-1:])
            elif not sent.images and not self._reason:
                self._rejecting = self._model
                self._report(ImagesLost(How.STRIPPED, 0, max(earlier.images, held.count)), _newest(held))

    def _omission(self, request: list[Any]) -> None:
        """The conversation holds images that the request does not."""
        held, sent = self._held, self._sent
        missing = held.count - sent.images
        if missing <= 0:
            if held.count:
                self._rejecting = None
                self._reported.pop(How.EVICTED, None)
        elif sent.loaded:
            # The oldest go first. A desktop or a browser takes a screenshot at each step, and needs only the newest.
            gone = held.loaded[:missing]
            needed = any(tool == "vision_analyze" and call not in self._earlier_calls for call, tool in gone)
            which = THIS_TURN if needed else OLDER
            self._report(ImagesLost(How.EVICTED, sent.images, held.count, which=which), gone[-1:])
        elif not sent.images and self._rejecting == self._model:
            self._report(ImagesLost(How.STRIPPED, 0, held.count), _newest(held))
        elif not sent.images and holds_descriptions(request):
            self._report(ImagesLost(How.DESCRIBED, 0, held.count), _newest(held))

    def _report(self, loss: ImagesLost, identity: object) -> None:
        """Hermes repeats most of these cuts for each request. One is news only when it takes a further image."""
        has_new_total = loss.how is How.EVICTED and self._evicted not in (None, loss)
        if self._reported.get(loss.how) != identity or has_new_total:
            self._reported[loss.how] = identity
            self._evicted = loss if loss.how is How.EVICTED else self._evicted
            self.emit(loss)


def _newest(held: Held) -> object:
    return held.attached, held.loaded[-1:]


def _plain_rows(request: list[Any]) -> set[str]:
    """The calls whose result is a string, on the chat wire: the other two define results that hold images."""
    rows = (message for message in request if isinstance(message, dict) and isinstance(message.get("content"), str))
    return {string(row.get("tool_call_id")) for row in rows}
