"""The header parser, on formats and faults that no recording holds."""

import base64
import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offcuts.detectors.parsing.files.pixels import MOST_SEGMENTS, size_of_data, size_of_file
from offcuts.fixture_gen.inputs.images import Png

FRAME = b"\xff\xc2" + struct.pack(">HBHH", 17, 8, 480, 640)
WEBP = b"RIFF\0\0\0\0WEBPVP8"


def segment(data):
    return b"\xff\xe1" + struct.pack(">H", 2 + len(data)) + data


def url(data):
    return "data:image/x;base64," + base64.b64encode(data).decode()


HEADERS = {
    "png": Png(640, 480).content(),
    "gif": b"GIF89a" + struct.pack("<HH", 640, 480),
    "jpeg with a thumbnail": b"\xff\xd8" + segment(b"\xff\xc0\0\x11\x08\0\x09\0\x09" + bytes(60_000)) + FRAME,
    "jpeg with padding": b"\xff\xd8\xff\xff" + FRAME,
    "lossy webp": WEBP + b" " + bytes(10) + struct.pack("<HH", 640, 480),
    "lossless webp": WEBP + b"L" + bytes(5) + struct.pack("<I", 639 | 479 << 14),
    "extended webp": WEBP + b"X" + bytes(8) + (639).to_bytes(3, "little") + (479).to_bytes(3, "little"),
}


@pytest.mark.parametrize("data", HEADERS.values(), ids=HEADERS)
def test_a_file_and_its_data_url_give_the_size(data):
    assert size_of_file(io.BytesIO(data)) == size_of_data(url(data)) == (640, 480)


def test_a_file_of_another_length_is_not_the_one_that_hermes_read():
    data = HEADERS["png"]
    assert size_of_file(io.BytesIO(data), len(data)) == (640, 480)
    assert size_of_file(io.BytesIO(data), len(data) + 1) is None


@pytest.mark.parametrize("data", [b"\xff\xd8\0" + FRAME[1:], b"RIFF\0\0\0\0WAVEfmt" + HEADERS["lossy webp"][15:]])
def test_what_only_resembles_a_header_has_no_size(data):
    assert size_of_data(url(data)) is None


def test_the_search_for_a_frame_is_bounded():
    assert size_of_data(url(b"\xff\xd8" + segment(b"") * (MOST_SEGMENTS - 1) + FRAME)) == (640, 480)
    assert size_of_data(url(b"\xff\xd8" + segment(b"") * MOST_SEGMENTS + FRAME)) is None


@given(st.sampled_from(list(HEADERS.values())), st.integers(0, 32), st.binary(max_size=40), st.text(max_size=8))
def test_a_damaged_header_raises_nothing(data, kept, noise, junk):
    for size in (size_of_file(io.BytesIO(data[:kept] + noise)), size_of_data(url(data[:kept]) + junk)):
        assert size is None or min(size) > 0
