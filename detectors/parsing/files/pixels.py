"""Finds the images in a message of any wire, and reads an image's size from its header without decoding the rest."""

import binascii
import io
import struct
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

from ....base.values import items, mapping, string
from ....host.wires import IMAGE_PARTS
from ...events import ToolResult

Size = tuple[int, int]
Read = Callable[[int, int], bytes]  # so many bytes from an offset

MOST_SEGMENTS = 64
JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def parts_of(content: Any) -> list[Any]:
    """Some builds keep a tool's whole result, envelope and all, as its row's content."""
    return items(content.get("content") if isinstance(content, dict) else content)


def images_in(content: Any) -> list[Mapping[str, Any]]:
    return [part for part in map(mapping, parts_of(content)) if part.get("type") in IMAGE_PARTS]


def name_of_source(result: ToolResult) -> str:
    """The path or address that a call loaded. An image that was passed inline has none."""
    source = string(result.arguments.get("image_url"))
    return "" if source.startswith("data:") else source


def data_of_part(part: Mapping[str, Any]) -> str:
    """Its address, which may be a `data:` URL, or its bare base64."""
    holder = part.get("image_url") or part.get("source")
    data = holder.get("url") or holder.get("data") if isinstance(holder, dict) else holder
    return data if isinstance(data, str) else ""


def size_of_data(data: str) -> Size | None:
    return _size_of_base64(data, data.find(",", 0, 100) + 1 if data.startswith("data:") else 0)


def size_of_file(file: BinaryIO | None, length: int | None = None) -> Size | None:
    """Closes the file. A `length` that is not the file's means that Hermes read some other one."""

    def read(offset: int, count: int) -> bytes:
        opened.seek(offset)
        return opened.read(count)

    if file is None:
        return None
    with file as opened:
        try:
            return _size(read) if length in (None, opened.seek(0, io.SEEK_END)) else None
        except OSError:
            return None


def area(size: Size) -> int:
    return size[0] * size[1]


def _size_of_base64(text: str, start: int) -> Size | None:
    def read(offset: int, count: int) -> bytes:
        group, skip = divmod(offset, 3)
        at = start + 4 * group
        return binascii.a2b_base64(text[at : at + 4 * ((skip + count + 2) // 3)])[skip : skip + count]

    return _size(read)


def _size(read: Read) -> Size | None:
    try:
        head = read(0, 30)
        if head.startswith(b"\x89PNG"):
            width, height = struct.unpack_from(">II", head, 16)
        elif head.startswith(b"GIF8"):
            width, height = struct.unpack_from("<HH", head, 6)
        elif head.startswith(b"\xff\xd8"):
            width, height = _jpeg(read)
        elif head[8:15] == b"WEBPVP8":
            width, height = _webp(head)
        else:
            return None
    except (ValueError, struct.error):
        return None
    return (width, height) if width and height else None


def _jpeg(read: Read) -> Size:
    at = 2
    for _ in range(MOST_SEGMENTS):
        lead, kind, length, height, width = struct.unpack(">BBHxHH", read(at, 9))
        if lead != 0xFF:
            break
        if kind in JPEG_FRAMES:
            return width, height
        at += 1 if kind == 0xFF else 2 + length  # any marker may be padded with 0xFF
    return 0, 0


def _webp(head: bytes) -> Size:
    if head[15:16] == b"L":
        (bits,) = struct.unpack_from("<I", head, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if head[15:16] == b"X":
        width, height = (int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", head, 24))
        return width, height
    width, height = struct.unpack_from("<HH", head, 26)
    return width & 0x3FFF, height & 0x3FFF
