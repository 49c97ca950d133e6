"""The format of a recording: a mark and a version, then entries that each have a checksum.

The first entry loads a snapshot, which holds the scenario. An entry is written before its
command runs, so whatever has been answered is in the file, however the process ends.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import RawIOBase
from typing import Any

import msgspec

from fishplate.protocol.errors import BadState, RecordingFailed

MARK = b"\x89fishplate recording\n"
VERSION = 1
_HEADER = struct.Struct(f"<{len(MARK)}sH")
_FRAME = struct.Struct("<III")
"""An entry's length, the checksum of that length, and the checksum of the entry."""


class Entry(msgspec.Struct, array_like=True, omit_defaults=True):
    """The clock reached ``now`` nanoseconds, and then ``command`` was run, if there is one."""

    now: int
    command: str | None = None
    params: Sequence[Any] = ()


class Recorder:
    """Appends entries to a new file that its owner has opened with ``buffering=0``."""

    def __init__(self, file: RawIOBase) -> None:
        self._file = file
        self._size = self._size_before = 0
        self._now: int | None = None
        self._append(_HEADER.pack(MARK, VERSION))

    def command(self, now: int, name: str, params: Sequence[Any]) -> None:
        """Record a command that is about to run."""
        self._add(Entry(now, name, params))

    def retract(self) -> None:
        """Take back the last command, which was refused."""
        self._cut(self._size_before)
        self._now = None

    def reached(self, now: int) -> None:
        """Record the clock's reading, unless the last entry has it."""
        if now != self._now:
            self._add(Entry(now))

    def _add(self, entry: Entry) -> None:
        body = msgspec.msgpack.encode(entry)
        self._append(_FRAME.pack(len(body), _length_check(len(body)), zlib.crc32(body)) + body)
        self._now = entry.now

    def _append(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            self._cut(self._size)
            raise RecordingFailed(f"the recording cannot be written: {error.strerror}") from None
        self._size_before, self._size = self._size, self._size + len(data)

    def _cut(self, size: int) -> None:
        with suppress(OSError):  # a pipe or a device, which cannot be cut
            self._size = self._file.seek(self._file.truncate(size))


def entries(data: bytes) -> Iterator[Entry]:
    """A recording's entries, less a last one that was cut short. Raises BadState at damage."""
    if len(data) < _HEADER.size or not data.startswith(MARK):
        raise BadState("this is not a fishplate recording")
    _, version = _HEADER.unpack_from(data)
    if version != VERSION:
        raise BadState(f"the recording has format {version}, and this fishplate reads {VERSION}")
    view, at = memoryview(data), _HEADER.size
    while (start := at + _FRAME.size) <= len(data):
        length, length_check, checksum = _FRAME.unpack_from(data, at)
        body = view[start : start + length]
        try:
            if length_check != _length_check(length):
                raise ValueError("its length is wrong")
            if len(body) < length:
                return
            if zlib.crc32(body) != checksum:
                raise ValueError("its checksum is wrong")
            entry = msgspec.msgpack.decode(body, type=Entry)
        except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
            raise BadState(f"the recording is damaged at byte {at}: {error}") from None
        yield entry
        at = start + length


def _length_check(length: int) -> int:
    return zlib.crc32(length.to_bytes(4, "little"))
