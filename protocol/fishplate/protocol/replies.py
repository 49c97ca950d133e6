"""The maps that the world's commands answer with. Times are seconds, lengths metres, speeds m/s."""

from typing import Any, Literal, NotRequired, TypedDict

XY = list[float]
"""``[x, y]``: column and row on a drawing, longitude and latitude on a map, else metres."""

Event = dict[str, Any]
"""``time``, ``kind``, the ids concerned, and whatever else that kind reports."""


class SwitchState(TypedDict):
    """How a switch lies."""

    id: str
    position: str
    """``straight`` or ``diverging``; the third leg of a three-way switch is ``diverging2``."""
    locked_by: str | None
    manual: bool


class SignalState(TypedDict):
    """What a signal shows."""

    id: str
    aspect: Literal["red", "yellow", "double_yellow", "green"]
    held: bool
    """Whether a client holds it at red."""
    red_range: float
    cleared_for: str | None
    """The train that has authority past it. It keeps that even if the signal is then held."""


class Closure(TypedDict):
    """A stretch of track that was closed or opened."""

    length: float
    points: list[XY]
    keep_authority: list[str]
    """Trains that are on it or too near to stop short of it."""


class Ahead(TypedDict):
    """Something on a train's path, ``distance`` metres from its front."""

    kind: Literal["limit", "gradient", "signal", "stop"]
    distance: float
    value: NotRequired[float]
    """The limit, or the gradient as rise over distance."""
    id: NotRequired[str]
    aspect: NotRequired[str]


class TrainState(TypedDict):
    """Everything about one train."""

    id: str
    x: float
    y: float
    track: str
    offset: float
    against: bool
    """Whether it faces against the track's points."""
    heading: float
    """Degrees clockwise from north."""
    speed: float
    accel: float
    odometer: float
    length: float
    vehicles: list[str]
    """Their names, front first."""
    state: Literal["waiting", "moving", "shunting"]
    next_stop: XY | str | None
    """A station's id where it is one."""
    authority: float
    """How far it may run as things stand."""
    ahead: list[Ahead]
    speed_limit: float
    """The lowest limit under it."""
    gradient: float
    """At its front, uphill."""
    max_speed: float | None
    target_speed: float | None
    """What a client has asked for."""
    throttle: float | None
    balancing_speed: float | None
    """The speed that full power would settle at on the present gradient."""
    traction_energy: float
    """Joules so far."""
    braking_energy: float
    delay: float
    priority: int
    auto_drive: bool
    auto_switch: bool
    passengers: int
    program: list[str]
    """The orders still to come, in words."""


class Program(TypedDict):
    """The orders that a train has left."""

    orders: list[dict[str, Any]]
    """In SI units, each place as `{name, station, platforms}` with `{track, offset}` platforms."""
    repeat: bool


class Explanation(TypedDict):
    """Why a train stands, runs slower than asked, or has not entered."""

    reason: str
    blocked_by: list[str]
    """The trains that it waits for, nearest first, down to the one at the root."""
    message: str


class PlannedCall(TypedDict):
    """A stop that a train will make. A time is nil if it depends on a train that is held."""

    place: str
    station: str | None
    track: str
    at: XY
    arrival: float | None
    departure: float | None


PlannedWait = TypedDict(
    "PlannedWait",
    {
        "at": XY,
        "station": str | None,
        "signal": str | None,
        "for": str | None,
        "from": float | None,
        "until": float | None,
    },
)
PlannedWait.__doc__ = "A train is refused the track beyond a place, `for` another or an obstacle."


class Plan(TypedDict):
    """What the dispatcher means a train to do."""

    calls: list[PlannedCall]
    waits: list[PlannedWait]
    points: list[XY]
    """Its way, from its front on."""
    ready: float | None
    """When it can set out on that: now, unless it dwells, is held or has yet to enter."""


class Conflict(TypedDict):
    """Two trains want the same track, and the `second` will wait for the `first`."""

    at: XY
    """A place on that track, as `setOrder` takes it."""
    station: str | None
    signal: str | None
    """Where the second waits."""
    time: float
    first: str
    second: str
    wait: float | None


class BookedCall(TypedDict):
    """A stop in a train's program, with any times that are stated."""

    place: str
    station: str | None
    arrival: float | None
    departure: float | None


class Booking(TypedDict):
    """A train in the timetable."""

    id: str
    name: str
    depart: float
    """When it is booked to enter."""
    state: str
    """`due` until it has entered, and then as in `getTrain`."""
    calls: list[BookedCall]
    """Those still to be made."""


class Route(TypedDict):
    """A way over the network."""

    length: float
    points: list[XY]


class TrackInfo(TypedDict):
    """A track, as a viewer draws it."""

    id: str
    points: list[XY]
    length: float
    one_way: bool
    reverse_id: str | None
    speed_limit: float
    blocks: list[list[float]]
    """Under fixed block, pairs of a section's number and the offset at which it ends, in order.

    A section that goes on over a joint or round a junction has one number on all its tracks."""


class SwitchInfo(TypedDict):
    """A switch, as a viewer draws it."""

    id: str
    at: XY
    manual: bool
    toe: int
    """``joins[toe ^ 1]`` are its legs, in the order of ``legs``."""
    legs: dict[str, XY]
    """By position, a point a little way down that leg: on a drawing, its first cell."""


class SignalInfo(TypedDict):
    """A signal, as a viewer draws it. On a drawing, a train that it stops fills the cell ``at``."""

    id: str
    at: XY
    heading: float
    """The direction of the trains that it governs, in degrees clockwise from north."""
    generated: bool
    track: str
    offset: float
    against: bool
    """Whether it governs trains that run against the order of the track's points."""


class SignInfo(TypedDict):
    """A trigger sign."""

    id: str
    at: XY
    kind: str
    value: float | None
    heading: float | None
    """None if it acts both ways."""
    auto_only: bool


class TrackPlace(TypedDict):
    """Metres along a track from its first point."""

    track: str
    offset: float


class StationInfo(TypedDict):
    """A station and its platforms."""

    id: str
    name: str
    """What to show on a map: the id, unless the scenario gives a name."""
    platforms: list[XY]
    stops: list[TrackPlace]
    """The same places, by track and offset."""


class FootpathInfo(TypedDict):
    """A way for people."""

    id: str
    points: list[XY]
    width: float


class CrossingInfo(TypedDict):
    """A level crossing."""

    id: str
    at: XY


class NetworkInfo(TypedDict):
    """All that a viewer draws and that trains do not change."""

    kind: Literal["drawing", "plane", "geographic"]
    cell: float
    signalling: Literal["fixed", "moving"]
    drawing: list[str]
    tracks: list[TrackInfo]
    joins: list[list[int]]
    """By way, the ways that it leads on to. Way 2t runs along track t's points, 2t + 1 against."""
    switches: list[SwitchInfo]
    signals: list[SignalInfo]
    signs: list[SignInfo]
    stations: list[StationInfo]
    footpaths: list[FootpathInfo]
    crossings: list[CrossingInfo]


class Summary(TypedDict):
    """The figures of a run so far."""

    time: float
    entered: int
    left: int
    running: int
    to_enter: int
    """Trains that have yet to enter. An endless flow counts as one."""
    deadlocks: int
    """Those that still stand."""
    max_delay: float
    timed_arrivals: int
    """The arrivals so far that had a `due` time."""
    punctuality: float | None
    """The share of them that were no more than the scenario's `on_time` late. Nil with none."""
    mean_delay: float | None
    """Their mean lateness, in which an early one counts as 0. Nil with none."""
    people: NotRequired[dict[str, float]]
