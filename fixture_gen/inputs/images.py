"""PNG files whose bytes are the same on every machine: nothing here goes through zlib's compressor."""

import hashlib
import struct
import zlib
from dataclasses import dataclass

LONGEST_BLOCK = 65_535
LONGEST_COPY = 258
# Deflate's fixed Huffman codes, in the order in which their bits are sent.
LAST_FIXED_BLOCK, ZERO_BYTE, END_OF_BLOCK = "110", "00110000", "0000000"
REPEAT_LAST_BYTE = "11000101" + "00000"  # the longest copy, from a distance of one


@dataclass(frozen=True)
class Png:
    """Black and tiny in bytes, or else noise, which no encoder can make smaller. Its size is its dye."""

    width: int
    height: int = 8
    noise: bool = False

    @property
    def name(self) -> str:
        return f"{self.width}x{self.height}.png"

    def content(self) -> bytes:
        if self.noise:
            stride = 3 * self.width
            pixels = hashlib.shake_128(self.name.encode()).digest(stride * self.height)
            rows = b"".join(b"\0" + pixels[at : at + stride] for at in range(0, len(pixels), stride))
            depth, colour, deflated = 8, 2, _stored(rows)
        else:
            rows = bytes((1 + (self.width + 7) // 8) * self.height)
            depth, colour, deflated = 1, 0, _zeros(len(rows))
        header = struct.pack(">IIBBxxx", self.width, self.height, depth, colour)
        data = b"\x78\x01" + deflated + struct.pack(">I", zlib.adler32(rows))
        return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _stored(data: bytes) -> bytes:
    blocks = [data[at : at + LONGEST_BLOCK] for at in range(0, len(data), LONGEST_BLOCK)]
    return b"".join(
        struct.pack("<?HH", number == len(blocks), len(block), len(block) ^ 0xFFFF) + block
        for number, block in enumerate(blocks, 1)
    )


def _zeros(count: int) -> bytes:
    copies, rest = divmod(count - 1, LONGEST_COPY)
    bits = LAST_FIXED_BLOCK + ZERO_BYTE * (1 + rest) + REPEAT_LAST_BYTE * copies + END_OF_BLOCK
    return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
