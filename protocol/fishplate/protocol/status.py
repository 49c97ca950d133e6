"""The replies that describe a server, its history, its clients and its commands."""

from typing import Any, Literal, NotRequired, TypedDict

Role = Literal["controller", "observer"]
Viewers = Literal["control", "watch"]


class Greeting(TypedDict):
    """The answer to ``hello``."""

    protocol: int
    version: str
    time: float
    role: Role
    viewers: Viewers
    """``watch`` if viewers should only read unless told otherwise, as on a launched world."""


class Status(TypedDict):
    """How the clock is being run. Every ``frame`` notification has this as its ``status``."""

    time: float
    playing: bool
    factor: float
    """Simulated seconds to a second of the wall clock, when it plays."""
    waiting_for: list[str]
    """The names of the clients that hold the clock up, the one whose turn it is first."""
    clients: int
    loads: int
    """How often the world has been replaced. When this changes, so may the network."""


class PastFrame(TypedDict):
    """Where all the trains were at one time. The columns are those of `getFrame`."""

    time: float
    ids: list[str] | None
    """Nil, like `names`, if both are as in the frame before."""
    names: list[str | None] | None
    """What people called each train then, if not by its id."""
    x: list[float] | bytes
    y: list[float] | bytes
    odometer: list[float] | bytes
    speed: list[float] | bytes


class PastFrames(TypedDict):
    """Some of the history that a server keeps, oldest first."""

    every: float
    """Seconds between frames. Some are left out while every train stands."""
    frames: list[PastFrame]
    more: bool
    """Whether there are later frames, which did not fit in this answer."""


class ClientInfo(TypedDict):
    """A connection."""

    id: int
    name: str
    role: Role
    you: bool
    subscribed: bool
    order: int | None
    """Its place in the lockstep, if it is a member."""
    waited_for: bool


class ParameterInfo(TypedDict):
    """A positional parameter or an option."""

    name: str
    type: str
    default: NotRequired[Any]
    """Absent if the parameter is required."""


class CommandInfo(TypedDict):
    """A row of the command table."""

    name: str
    params: list[ParameterInfo]
    options: list[ParameterInfo]
    result: str
    read_only: bool
    """Whether observers may send it."""
    doc: str
