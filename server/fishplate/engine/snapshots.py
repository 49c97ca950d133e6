"""The format of a snapshot: a mark, a version, a checksum, and then deflated MessagePack."""

import struct
import zlib

import msgspec

from fishplate.engine.punctuality import Arrivals
from fishplate.protocol import limits
from fishplate.protocol.errors import BadState, LimitExceeded
from fishplate.protocol.replies import Event

MARK = b"\x89fishplate snapshot\n"
VERSION = 2
_HEADER = struct.Struct(f"<{len(MARK)}sHI")
_PIECE_BYTES = 8 * limits.MIB
_DEFLATE_RATIO = 1032
"""The most that deflated data can grow by. At level 1, which ``pack`` uses, it is under 230."""


class Snapshot(msgspec.Struct):
    """All that is needed to go on from one instant."""

    scenario: bytes
    world: bytes
    cues_done: int
    """How many of the scenario's timed commands have run."""
    events: list[Event]
    """Those of this instant that had not been reported yet."""
    version: int = VERSION
    """Of the format. The header's counts."""
    arrivals: Arrivals = msgspec.field(default_factory=Arrivals)
    """Those among ``events`` are counted in it."""


def pack(snapshot: Snapshot) -> bytes:
    """A snapshot as bytes. Raises LimitExceeded if ``unpack`` would not take it."""
    plain = msgspec.msgpack.encode(snapshot)
    if len(plain) > limits.SNAPSHOT_BYTES:
        raise LimitExceeded(f"this world is too large to save: {_most()}")
    body = zlib.compress(plain, 1)
    return _HEADER.pack(MARK, VERSION, zlib.crc32(body)) + body


def unpack(data: bytes) -> Snapshot:
    """The snapshot in ``data``. Raises BadState if it is not one, or not whole."""
    if len(data) < _HEADER.size or not data.startswith(MARK):
        raise BadState("this is not a fishplate snapshot")
    _, version, checksum = _HEADER.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise BadState(
            f"the snapshot has format {version}, and this fishplate reads up to {VERSION}"
        )
    body = memoryview(data)[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise BadState("the snapshot is damaged: its checksum is wrong")
    try:
        snapshot = msgspec.msgpack.decode(_inflated(body), type=Snapshot)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError, zlib.error) as error:
        raise BadState(f"the snapshot is damaged: {error}") from None
    if not all(isinstance(event.get("kind"), str) and "time" in event for event in snapshot.events):
        raise BadState("the snapshot is damaged: an event has no kind or time")
    return msgspec.structs.replace(snapshot, version=version)


def _inflated(body: memoryview) -> bytes:
    """Inflate a body. A large one is measured first, a piece at a time, and may be refused."""
    inflater = zlib.decompressobj()
    plain = inflater.decompress(body, _PIECE_BYTES)
    size, whole = len(plain), inflater.eof
    rest = memoryview(inflater.unconsumed_tail)
    for start in range(0, len(rest) + 1, _PIECE_BYTES // _DEFLATE_RATIO):
        size += len(inflater.decompress(rest[start : start + _PIECE_BYTES // _DEFLATE_RATIO]))
        if size > min(limits.SNAPSHOT_BYTES, limits.SNAPSHOT_RATIO * len(body)):
            raise BadState(f"the snapshot is too large: {_most()}")
        if inflater.eof:
            break
    return plain if whole else zlib.decompress(body, bufsize=size)


def _most() -> str:
    return (
        f"a snapshot holds at most {limits.SNAPSHOT_BYTES // limits.MIB} MiB before compression, "
        f"and at most {limits.SNAPSHOT_RATIO} times its own size"
    )
