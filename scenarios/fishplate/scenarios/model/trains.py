"""Trains: what they are made of, the orders that they carry out, and how they are driven."""

from math import inf
from typing import Literal

from msgspec import Struct

from fishplate.track import Pose, Spot

MAX_VEHICLES = 1000
"""The most vehicles in one train."""
MAX_FLOW = 1_000_000
"""The most trains, or people, that the flows of one scenario may count up to."""

Driving = Literal["fastest", "to_time", "economic"]
Distribution = Literal["uniform", "normal", "lognormal", "exponential", "empirical"]


class Place(Struct, frozen=True):
    """Somewhere that a train can be sent. It may go to any of the spots, such as any platform."""

    spots: tuple[Spot, ...]
    name: str
    """How messages speak of it: a station's id, ``[18, 3]``, ``main at 400 m``."""
    station: str | None = None


class Spread(Struct, frozen=True):
    """A random number of seconds, or for ``performance`` a share, within ``min`` and ``max``."""

    distribution: Distribution
    mean: float = 0.0
    sd: float = 0.0
    min: float = 0.0
    max: float | None = None
    probability: float = 1.0
    """How often it applies. Otherwise the number is 0."""
    values: tuple[float, ...] = ()
    """Those that an empirical distribution picks from, each as likely as the next."""

    @property
    def expected(self) -> float:
        """About its mean: near enough to plan with."""
        most = inf if self.max is None else self.max
        mean = sum(self.values) / len(self.values) if self.values else self.mean
        if self.distribution == "uniform":
            mean = self.min if self.max is None else (self.min + self.max) / 2
        return min(max(mean, self.min), most) * self.probability


class Vehicle(Struct, frozen=True, cache_hash=True):
    """One locomotive, wagon or unit. Vehicles of a train that states ``accel`` have no mass."""

    name: str
    length: float
    powered: bool = False
    mass: float = 0.0
    power: float | None = None
    tractive_effort: float | None = None
    effort_curve: tuple[tuple[float, float], ...] = ()
    """Pairs of speed and effort by rising speed: straight between them, level beyond them."""
    adhesive_ratio: float = 1.0
    sanding: float = 1.0
    """The factor by which sand raises μ under this vehicle's driving wheels."""
    resistance: tuple[float, float, float] = (0.0, 0.0, 0.0)
    brake: float | None = None
    """Deceleration on the level. A vehicle that states none brakes like the rest of its train."""
    regulated_brake: bool = False
    """Whether the deceleration is the same on any gradient."""
    rotating_mass: float = 1.0
    max_speed: float | None = None
    capacity: int | None = None


class _Order(Struct, frozen=True, tag_field="do", tag=str.lower):
    """An entry of a program. Its class's name in lower case is its ``do``, and its step's."""


class Drive(_Order, frozen=True):
    """Run to a place, and unless ``stop`` is False, stop there."""

    to: Place
    via: tuple[Place, ...] = ()
    speed: float | None = None
    accel: float | None = None
    due: float | None = None
    stop: bool = True
    """If False the train passes the place, or just before ``leave`` runs off there at speed."""
    pick_up: bool = True
    """Whether people may board, if the place is at a station."""
    set_down: bool = True
    """Whether people may alight there."""
    name: str | None = None
    """What people call the train from this drive on, in a working of several trips."""
    category: str | None = None
    """Its class or line from this drive on."""


class Wait(_Order, frozen=True):
    """Stand for ``seconds``, and at least until the clock reads ``until``."""

    seconds: float | Spread = 0.0
    until: float | None = None

    @property
    def expected(self) -> float:
        """The ``seconds`` to plan with."""
        return self.seconds.expected if isinstance(self.seconds, Spread) else self.seconds


class Turn(_Order, frozen=True):
    """Let the other end lead."""


class Shunt(_Order, frozen=True):
    """Run the locomotive alone through ``moves`` and couple it to the far end of its wagons."""

    moves: tuple[Drive | Wait | Turn, ...]


class Decouple(_Order, frozen=True):
    """Split behind the first ``after`` vehicles. The rear part becomes train ``id``."""

    after: int = 1
    id: str | None = None
    program: "tuple[Order, ...]" = ()
    """What the rear part does next."""


class Couple(_Order, frozen=True):
    """Draw up to the train named, or else to the next one ahead, and join it."""

    train: str | None = None


class Leave(_Order, frozen=True):
    """Leave the network."""


Order = Drive | Wait | Turn | Shunt | Decouple | Couple | Leave


class TrainSpec(Struct, frozen=True):
    """A train, or with ``every`` a flow of like trains named ``ID.0``, ``ID.1``, …"""

    id: str
    vehicles: tuple[Vehicle, ...]
    """Front first."""
    starts: tuple[Pose, ...]
    """Where its front may be as it enters. It takes the first that is free."""
    station: str | None = None
    """The station that it enters at, if any."""
    accel: float | None = None
    """In place of forces. None for a consist."""
    decel: float | None = None
    """In place of the vehicles' brakes."""
    max_speed: float | None = None
    program: tuple[Order, ...] = ()
    repeat: bool = False
    depart: float | None = None
    depart_delay: Spread | None = None
    every: float | None = None
    """In the n-th train of a flow, ``due`` and ``until`` are n times this much later too."""
    count: int | None = None
    """None in a flow that never ends."""
    priority: int = 0
    auto_drive: bool = False
    auto_switch: bool = False
    capacity: int | None = None
    """In place of the vehicles' own. A train whose capacity is stated nowhere has room for all."""
    depart_speed: float = 0.0
    """It enters at this speed, or as near to it as the limits and the free track ahead allow."""
    driving: Driving = "fastest"
    performance: float | Spread = 1.0
    """The share of full acceleration and top speed that its driver uses."""
    min_dwell: float = 0.0
    """The least seconds that it stands at each call at a station."""
    turnaround: float = 0.0
    """The least seconds that it takes to change ends."""
    dwell_delay: Spread | None = None
    """Extra seconds at each call at a station."""
    name: str | None = None
    """What people call it, if not by its id."""
    category: str | None = None
    """Its class or line, for statistics and colours."""
    stop_tolerance: float = 5.0
    """How far short of a stop a client may bring it to rest, and still have it arrive."""
    short_notice: bool = False
    """Whether the dispatcher hears of it only as it falls due, and so plans others without it."""
