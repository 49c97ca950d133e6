"""Cutting a stream into requests."""

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishplate.protocol import limits
from fishplate.protocol.messages import CHUNK_BYTES, RequestReader, encode

REQUESTS = [
    (0, 1, "setSpeed", ["goods", 12.5]),
    (0, 70_000, "step", [1, {"fields": ["x"] * 20, "until": []}]),
    (0, 3, "loadState", [b"\x00" * 70]),
]
STREAM = b"".join(map(msgpack.packb, REQUESTS))
HEAD = b"\x94\x00\x01\xa4step"


def read(data, size=CHUNK_BYTES):
    reader, requests = RequestReader(), []
    for start in range(0, len(data), size):
        requests += reader.feed(data[start : start + size])
        if reader.fault:
            break
    return requests, reader.fault and reader.fault.code


def test_requests_survive_any_packet_boundary():
    for cut in range(1, len(STREAM)):
        reader = RequestReader()
        assert reader.feed(STREAM[:cut]) + reader.feed(STREAM[cut:]) == REQUESTS
    for size in range(1, 30):
        assert read(STREAM * 2, size) == (REQUESTS * 2, None)


def test_a_message_just_under_the_limit_is_read():
    state = bytes(limits.MESSAGE_BYTES - 100)
    assert read(msgpack.packb([0, 1, "loadState", [state]])) == (
        [(0, 1, "loadState", [state])],
        None,
    )


@pytest.mark.parametrize(
    "start",
    [
        b"\x91\xc6" + (limits.MESSAGE_BYTES + 1).to_bytes(4),
        b"\x91\xdb\xff\xff\xff\xff",
        b"\xdd\xff\xff\xff\xff",
        b"\x91\xdf\x7f\xff\xff\xff",
        b"\xdc\xff\xff" * 8,
        b"\x91" * 600,
        b"\x91" * 5000 + b"\x00",
    ],
    ids=["bytes", "string", "array", "map", "many arrays", "unfinished nest", "finished nest"],
)
def test_what_is_too_big_is_refused_from_its_header(start):
    assert read(STREAM + HEAD + start) == (REQUESTS, "limit")


def test_size_is_counted_over_the_whole_message():
    piece = msgpack.packb(bytes(limits.MIB))
    assert read(HEAD + b"\xdc\x00\x64" + piece * 65) == ([], "limit")


@pytest.mark.parametrize(
    "junk",
    [
        b"GET / HTTP/1.1\r\n",
        b"\xc1",
        b"\x94\xc1",
        b"\x90",
        b"\xdb\x00\x10",
        b"\x94\x01\x01\xc0\xc0",
    ],
)
def test_junk_ends_the_stream_after_the_requests_before_it(junk):
    assert read(STREAM + junk) == (REQUESTS, "bad_message")


def test_a_notification_is_a_request_without_an_id():
    assert read(msgpack.packb([2, "pause", []])) == ([(0, None, "pause", [])], None)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.integers(0, len(STREAM) - 1), st.binary(min_size=1, max_size=6), st.integers(1, 200))
def test_how_a_damaged_stream_is_cut_does_not_change_its_requests(at, noise, size):
    damaged = STREAM[:at] + noise + STREAM[at + 1 :]
    assert encode(read(damaged, size)[0]) == encode(read(damaged)[0])
