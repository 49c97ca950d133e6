"""The types of the commands' arguments, with the ranges that a server checks."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Protocol

from fishplate.protocol import limits
from fishplate.protocol.events import EVENT_KINDS
from fishplate.protocol.frames import FIELDS


class Between(NamedTuple):
    """The range of a number, or of an array's length, with both ends included."""

    low: float
    high: float


class OneOf(NamedTuple):
    """The values that a string may have, and what such a value is called."""

    noun: str
    values: tuple[str, ...]


class Array(Protocol):
    """A numpy array. Clients send it as a list, or packed."""

    def __array__(self) -> Any: ...


Seconds = Annotated[float, Between(0, limits.STEP_S)]
Speed = Annotated[float, Between(0, limits.SPEED_MPS)]
Metres = Annotated[float, Between(0, limits.MAGNITUDE)]
Seed = Annotated[int, Between(0, 2**63 - 1)]

Table = Mapping[str, Any]
"""The same map as in a scenario file."""

Place = str | Annotated[Sequence[float], Between(2, 2)] | Table
"""An id, ``[x, y]`` or ``{track, offset}``."""

Region = Annotated[Sequence[float], Between(4, 4)]
"""``[x0, y0, x1, y1]``"""

Fields = Annotated[Sequence[Annotated[str, OneOf("field", tuple(FIELDS))]], Between(0, 64)]
EventKind = Annotated[str, OneOf("event kind", tuple(EVENT_KINDS))]
