"""TraCI's bytes. A message is its length and some commands; a value is its type and its data."""

from collections.abc import Collection, Sequence
from struct import Struct
from struct import error as StructError
from typing import Any

from fishplate.client import BadArgument
from fishplate.gateway.errors import Garbled, Unsupported

API_VERSION = 22
NO_VALUE = -1073741824.0
"""TraCI's own mark for a number that is absent."""

OK, NOT_IMPLEMENTED, ERROR = 0x00, 0x01, 0xFF
RESPONSE = 0x10
"""The offset from a command's number to the number of its response."""

_POSITION, _POLYGON, _UBYTE, _BYTE, _INT, _DOUBLE = 0x01, 0x06, 0x07, 0x08, 0x09, 0x0B
_ON_EDGE = 0x04
_STRING, _STRINGS, _COMPOUND, _COLOR = 0x0C, 0x0E, 0x0F, 0x11

UBYTE, INT, DOUBLE = Struct("!B"), Struct("!i"), Struct("!d")
_TYPED_INT, _TYPED_DOUBLE, _LONG_HEAD = Struct("!Bi"), Struct("!Bd"), Struct("!BiB")
_TYPED_POSITION, _TYPED_BOX = Struct("!Bdd"), Struct("!BB4d")
_NUMBERS = {_DOUBLE: ("d", DOUBLE), _INT: ("i", INT), _BYTE: ("i", Struct("!b"))}
_NUMBERS[_UBYTE] = "i", UBYTE


class Reader:
    """The content of one command, read from left to right."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    @property
    def finished(self) -> bool:
        return self._at == len(self._data)

    def raw(self, layout: Struct) -> Any:
        """A number that has no type in front of it."""
        try:
            (value,) = layout.unpack_from(self._data, self._at)
        except StructError:
            raise BadArgument("the command ends too early") from None
        self._at += layout.size
        return value

    def text(self) -> str:
        """A string that has no type in front of it."""
        size = self.raw(INT)
        start, self._at = self._at, self._at + size
        if not start <= self._at <= len(self._data):
            raise BadArgument("the command ends in the middle of a string")
        return self._data[start : self._at].decode(errors="replace")

    def values(self, shapes: str) -> list[Any]:
        """A typed value, or those of a compound, which must have one of ``shapes``.

        They are separated by ``|``, and have a letter for each value: s for a string, d a double,
        i any integer, l a list of strings and c a color. The letter e is an edge and a position on
        it, with the kind of distance to there that is wanted.
        """
        kind = self.raw(UBYTE)
        if kind == _COMPOUND:
            count, typed = self.raw(INT), list[tuple[str, Any]]()
            while len(typed) < count:
                typed.append(self._value(self.raw(UBYTE)))
                count -= typed[-1][0] == "e"  # the kind of distance counts, but has no type
        else:
            typed = [self._value(kind)]
        if "".join(letter for letter, _ in typed) not in shapes.split("|"):
            raise Unsupported("this form of the command is not implemented")
        return [value for _, value in typed]

    def _value(self, kind: int) -> tuple[str, Any]:
        if kind in _NUMBERS:
            letter, layout = _NUMBERS[kind]
            return letter, self.raw(layout)
        if kind == _STRING:
            return "s", self.text()
        if kind == _STRINGS:
            return "l", [self.text() for _ in range(self.raw(INT))]
        if kind == _ON_EDGE:
            edge, position, _lane = self.text(), self.raw(DOUBLE), self.raw(UBYTE)
            return "e", (edge, position, self.raw(UBYTE))
        if kind == _COLOR:
            return "c", tuple(self.raw(UBYTE) for _ in range(4))
        raise Unsupported(f"values of type 0x{kind:02x} are not implemented")


def commands(message: bytes) -> list[tuple[int, Reader]]:
    """The number and content of each command."""
    found, at = [], 0
    while at < len(message):
        size, head = message[at], 2
        if size == 0:
            size, head = int.from_bytes(message[at + 1 : at + 5]), 6
        if not head <= size <= len(message) - at:
            raise Garbled("the lengths of a message's commands do not add up")
        found.append((message[at + head - 1], Reader(message[at + head : at + size])))
        at += size
    return found


def command(number: int, content: bytes) -> bytes:
    """A command or a response, with its length."""
    if len(content) < 254:
        return bytes((len(content) + 2, number)) + content
    return _LONG_HEAD.pack(0, len(content) + 6, number) + content


def status(number: int, result: int = OK, description: str = "") -> bytes:
    """Encode a command's status. The description is cut to fit the stock client's length byte."""
    description = description.encode()[:248].decode(errors="ignore")
    return command(number, bytes((result,)) + text(description))


def text(value: str) -> bytes:
    """A string with no type in front of it."""
    data = value.encode()
    return INT.pack(len(data)) + data


def double(value: float) -> bytes:
    return _TYPED_DOUBLE.pack(_DOUBLE, value)


def integer(value: int) -> bytes:
    return _TYPED_INT.pack(_INT, value)


def byte(value: int) -> bytes:
    return bytes((_BYTE, value))


def string(value: str) -> bytes:
    return bytes((_STRING,)) + text(value)


def strings(values: Collection[str]) -> bytes:
    return _TYPED_INT.pack(_STRINGS, len(values)) + b"".join(map(text, values))


def color(rgba: Sequence[int]) -> bytes:
    return bytes((_COLOR, *rgba))


def position(x: float, y: float) -> bytes:
    return _TYPED_POSITION.pack(_POSITION, x, y)


def box(x0: float, y0: float, x1: float, y1: float) -> bytes:
    return _TYPED_BOX.pack(_POLYGON, 2, x0, y0, x1, y1)


def records(rows: Sequence[Sequence[bytes]]) -> bytes:
    """A compound of the number of rows, and then each row's values."""
    return compound(integer(len(rows)), *(value for row in rows for value in row))


def compound(*values: bytes) -> bytes:
    return _TYPED_INT.pack(_COMPOUND, len(values)) + b"".join(values)
