import gzip
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from previewbot.net.body import Body

PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=1),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data)),
    "x-gzip": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]),
    "UTF-8": bytes,
}


@given(st.sampled_from(list(PACKERS)), st.binary(min_size=1), st.integers(1, 300))
def test_decoding_round_trips(encoding, data, repeats):
    assert Body(PACKERS[encoding](data * repeats), encoding).decode(10**7) == (data * repeats, False)


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br"])
def test_a_bomb_is_cut_and_a_false_label_is_ignored(encoding):
    assert Body(PACKERS[encoding](b"x" * 10**7), encoding).decode(100) == (b"x" * 100, True)
    assert Body(b"<title>Plain</title>", encoding).decode(100) == (b"<title>Plain</title>", False)


@given(st.sampled_from(list(PACKERS)), st.sampled_from([b"", b"\x1f\x8b\x08\0"]), st.binary())
def test_any_bytes_decode_within_the_limit(encoding, start, data):
    assert len(Body(start + data, encoding).decode(50)[0]) <= 50
