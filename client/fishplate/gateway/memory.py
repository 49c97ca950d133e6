"""All that the gateway keeps beside the world. It is plain data, so that a state can be saved."""

from typing import Any, Literal

from msgspec import Struct, field

from fishplate.gateway.source import Constraint, Service

Calling = tuple[Literal["enter", "arrive", "depart"], str, float]
"""A kind of event, the name of its place if it has one, and its time."""


class Log(Struct):
    """What events have said of a train on the network."""

    entered: float
    calls: list[Calling] = []
    """Those that its service has yet to be brought up to date with."""
    arrived: float | None = None
    """When it came to the end of a drive, if it is still there."""
    halted: float | None = None
    """When it came to stand anywhere else, if it is still there."""
    halts: int = 0
    waited: float = 0.0
    """The seconds of the halts that are over."""
    lead: float = 0.0
    """How far its front is along its route, less its odometer. Turning adds to it."""
    located: bool = False
    """If not, ``lead`` is only the least that it can be."""
    moved: bool = False
    """Whether it has been put somewhere since it was located, which may be further back."""
    passed: int = 0
    """How many edges of its route have been looked at for signals that it has passed."""


class Trip(Struct):
    """What ``--tripinfo-output`` and ``--stop-output`` need of a train on the network."""

    depart: float
    lane: str
    position: float
    speed: float
    first_odometer: float
    metres: float
    odometer: float
    """These two are its place on its route and its odometer when ``least`` last grew."""
    least: float = 0.0
    """The seconds that it would have taken at its limits, with its stops but for their dwell."""
    stops_written: int = 0


class Cap(Struct):
    """A train is held down to the limits that a script has set."""

    own: float | None
    """Its top speed otherwise."""
    speed: float
    steps: list[int]
    """The edges of its route that it has begun to slow for."""


class People(Struct):
    under_way: dict[str, None] = {}
    riding: dict[str, None] = {}
    planned: dict[str, dict[str, Any]] = {}
    """Those whom a script has added in this step."""


class Memory(Struct):
    """Each part has one owner, which is named."""

    # SteppedWorld
    begun: bool = False
    """Whether a step has been taken."""
    jumped: dict[str, float] = {}
    """By train, the metres of ``moveToXY`` that the world's odometer does not count."""
    stations: dict[str, str] = {}
    """By train, the station that it stands at."""
    speed_modes: dict[str, int] = {}
    """By train, its speed mode if that is not the default."""
    lapses: dict[str, int] = {}
    """By train, the nanosecond at which its ``slowDown`` is over."""
    removed: list[str] = []
    """The trains whose removal the world has yet to report."""
    # Services
    services: dict[str, Service] = {}
    logs: dict[str, Log] = {}
    # Catalogue
    routes: dict[str, list[str]] = {}
    # Constraints
    constraints: list[Constraint] | None = None
    """None until those of the files have been taken in."""
    passings: dict[str, dict[str, list[str]]] = {}
    """By foe signal and the edge beyond it, the last trips to have passed, oldest first."""
    # Holds
    programs: dict[str, str] = {}
    """By signal, the letters that a script has set, or ``off``."""
    held: set[str] = set()
    signal_parameters: dict[str, dict[str, str]] = {}
    # Limits
    limits: dict[str, float] = {}
    caps: dict[str, Cap] = {}
    top_speeds: dict[str, float] = {}
    # Outputs
    trips: dict[str, Trip] = {}
    # Persons
    people: People = field(default_factory=People)
