"""Counts the images in a request that the model server received, and reads their pixel sizes.

It shares no code with the detectors' header parser, so that a fault in either shows as a disagreement.
"""

import base64
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...host.wires import IMAGE_PARTS, messages_of
from ..inputs.dye import Text
from ..inputs.images import Png
from ..script import call_id
from . import HELPER, MAIN, Received, Truth, strings_in, tool_rows

ENCODED = re.compile(r"(?:data:image/\w+;base64,)?((?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/=]+)")
JPEG_FRAME = b"\xff\xc0\x00"
WIRE_WORDS = frozenset({"base64", "image/jpeg", "image/png", "input_text", "text", *IMAGE_PARTS})
UNANSWERED = Truth(lost=False, whole=False)  # the turn failed on a rejection, so no answer rests on a loss


@dataclass(frozen=True, kw_only=True)
class _InRequest:
    call: int | None = None  # look only at this call's result, which a finding must then name
    route: str = MAIN
    request: int = -1  # the last one stands in where Hermes gave up sooner

    def excerpt(self, received: Received) -> str:
        body = self._request(received)["body"]
        rows = tool_rows(body)
        if self.call or rows:
            content = rows.get(call_id(self.call)) if self.call else next(iter(rows.values()))
        else:
            content = next(item for item in messages_of(body) if item.get("role") == "user")
            content = content["content"]
        texts = [text for text in strings_in(content) if text not in WIRE_WORDS]
        return "\n".join("".join(f"<image {w}x{h}>" for w, h in sizes_in(text)) or text for text in texts)

    def _request(self, received: Received) -> Mapping[str, Any]:
        requests = [request for request in received.model if request["route"] == self.route]
        return requests[min(self.request, len(requests) - 1)]

    def _sizes(self, received: Received) -> list[tuple[int, int]] | None:
        request = self._request(received)
        if request["status"] != 200:
            return None
        return sizes_in(tool_rows(request["body"])[call_id(self.call)] if self.call else request["body"])

    def _share(self, unit: str, seen: int, total: int, *, lost: bool) -> Truth:
        return Truth(lost, seen == total, {unit: (seen, total)}, call_id(self.call) if self.call else None)


@dataclass(frozen=True)
class Images(_InRequest):
    """How many of these images arrived."""

    images: Sequence[Png]

    def truth(self, received: Received) -> Truth:
        if (sizes := self._sizes(received)) is None:
            return UNANSWERED
        seen = sum((image.width, image.height) in sizes for image in self.images)
        return self._share("images", seen, len(self.images), lost=seen < len(self.images))


class SomeImages(Images):
    """The same, where it is some other loss if none did."""

    def truth(self, received: Received) -> Truth:
        truth = super().truth(received)
        return replace(truth, lost=truth.lost and bool(truth.amounts["images"][0]))


@dataclass(frozen=True)
class Pixels(_InRequest):
    """How many pixels the one image had when it arrived. An image that never did is some other loss."""

    image: Png

    def truth(self, received: Received) -> Truth:
        if (sizes := self._sizes(received)) is None:
            return UNANSWERED
        seen, total = sum(width * height for width, height in sizes), self.image.width * self.image.height
        return self._share("pixels", seen, total, lost=0 < seen < total)


def sizes_in(value: Any) -> list[tuple[int, int]]:
    sizes = []
    for found in filter(None, map(ENCODED.fullmatch, strings_in(value))):
        data = base64.b64decode(found[1])
        if data.startswith(b"\x89PNG"):
            width, height = struct.unpack_from(">II", data, 16)
        else:
            height, width = struct.unpack_from(">HH", data, data.index(JPEG_FRAME) + 5)
        sizes.append((width, height))
    return sizes


@dataclass(frozen=True)
class OnlyToHelper:
    """Whether a file's bytes went to a helper model, and not to the one that asked."""

    file: Text

    def truth(self, received: Received) -> Truth:
        encoded = base64.b64encode(self.file.text().encode()).decode()
        helper, main = (any(encoded in text for text in strings_in(received.bodies(to))) for to in (HELPER, MAIN))
        return Truth(helper and not main, main, {"videos": (int(main), 1)}, call_id(1))

    def excerpt(self, received: Received) -> str:
        return "\n".join(strings_in(tool_rows(received.bodies()[-1]).get(call_id(1))))
