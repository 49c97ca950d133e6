"""Snapshot format 2: what a railway is at one instant.

Every later release must read this. So a field may be added with a default, and none may be renamed,
reordered or removed; a test holds the types to that. It speaks of track by way and distance, and of
signals and switches by id, so it does not depend on how the interlocking cuts sections. Times are
nanoseconds on the world's clock unless their names end in ``_s``.

Chance needs no state beyond the seed and each train's count of ``draws``.
"""

from math import inf
from typing import Literal

from msgspec import Raw, Struct, field

from fishplate.scenarios.model import Disruption, Driving, SignSpec, Spread, TrainSpec, Vehicle
from fishplate.scenarios.programs.steps import Program
from fishplate.track import Span, Spot

Rates = tuple[float | None, float | None, float | None]
"""The acceleration, braking and top speed that a scenario states for a whole train."""


class _Stored(Struct, omit_defaults=True, gc=False):
    pass


class Stock(_Stored):
    """A kind of train."""

    vehicles: tuple[Vehicle, ...]
    rates: Rates
    performance: float = 1.0
    mean_gradient: bool = False


class Stretch(_Stored, array_like=True):
    """Part of one way that a train has authority over."""

    span: Span
    step: int
    """The step of its program that this serves."""
    ends_step: bool = False
    stops: bool = False


class Position(_Stored):
    """Where a train is, and how it is moving."""

    under: list[Span]
    """The track that it covers, rear first."""
    authority: list[Stretch]
    odometer: float
    speed: float = 0.0
    moving: bool = False
    stalled: bool = False
    traction_energy: float = 0.0
    braking_energy: float = 0.0
    crossings: list[int] = []
    """The level crossings that are closed for it."""


class Work(_Stored):
    """How far a train has got with its program."""

    program: int
    """An index into ``Railway.programs``."""
    step: int = 0
    activity: Literal["entering", "idle", "dwelling", "starting", "running", "failed"] = "idle"
    until: int = 0
    """When it is due to enter, or when its dwell ends."""
    source: int = 0
    """If it has yet to enter, the number of its source."""
    failure: str = ""
    hold: tuple[str, int] | None = None
    """Why it must stand whatever its program says, and until when."""
    partner: int | None = None
    """The train that it is to couple to."""
    shunting: bool = False
    station: str | None = None
    shift_s: float = 0.0
    delay_s: float = 0.0
    due_out_s: float | None = None
    draws: int = 0
    next_start: tuple[str, ...] = ()
    """The events that its next start is: ``resume``, ``depart``, both or none."""
    speed: float = 0.0
    rate: float | None = None
    """The speed and the acceleration that its order asks for."""
    booked: int | None = None
    """When it was booked to enter. By default ``until``, if it has yet to."""
    name: str | None = None
    hold_cause: str | None = None
    practice: tuple[Driving, float, float, Spread | None] | None = None
    """How it is driven, its least dwell, its time to change ends, and its extra dwell."""
    stand: tuple[int, int, bool] | None = None
    """When its stop began, the soonest that it may end, and whether extra dwell is to come."""


class Overrides(_Stored):
    """What clients and signs have asked of a train."""

    priority: int = 0
    auto_drive: bool = False
    auto_switch: bool = False
    target_speed: float | None = None
    throttle: float | None = None
    easing: float = inf
    max_speed: float = inf
    sign_speed: float = inf
    signs_reached: list[int] = []
    signs_ignored: dict[int, int] = {}
    stop_tolerance: float = 5.0


class Train(_Stored):
    """A train, on the network or due to enter it."""

    number: int
    id: str
    stock: int
    """An index into ``Railway.stock``."""
    carriages: list[tuple[int, int | None, Rates | None]]
    """Each vehicle's number, its seats, and the rates of the train that it came with."""
    work: Work
    overrides: Overrides
    position: Position | None = None
    member: str = ""
    split_off: bool = False
    splits: int = 0


class Source(_Stored):
    """A train table that still has a train to enter."""

    spec: TrainSpec
    first: int
    made: int


class Lineside(_Stored):
    """The state of switches, signals, closures and signs."""

    switches: dict[str, int]
    """The leg that each lies for, if not the straight one."""
    manual: list[str]
    held: list[str]
    red_ranges: dict[str, float]
    closed: list[Span]
    signs: dict[int, SignSpec]
    revision: int


class Totals(_Stored):
    """The figures of the run so far."""

    entered: int
    left: int
    max_delay_s: float
    last_departure: int


class Disruptions(_Stored):
    """By numbers from the one series. ``Railway.reminders`` says when each begins or ends."""

    pending: dict[int, tuple[Disruption, int, int]] = {}
    """Each with when it next happens, and how often it has."""
    active: dict[int, Disruption] = {}
    paused: list[int] = []
    ids: list[str] = []


class Railway(_Stored):
    """Everything but the scenario."""

    now: int
    seed: int
    next_number: int
    """Trains, vehicles, sources and signs are numbered from one series."""
    stock: list[Stock]
    programs: list[Program]
    trains: list[Train]
    order_of_entry: list[int]
    sources: dict[int, Source]
    lineside: Lineside
    deadlocks: list[list[int]]
    totals: Totals
    people: Raw = Raw()
    """A ``people.state.StoredPeople``, if there are people. It is decoded only then."""
    reminders: list[tuple[int, str, int]] = []
    """What people and disruptions are due to do, and when."""
    orders: list[tuple[tuple[Spot, ...], list[int]]] = []
    """Places, each with the trains that a client has said must pass it in that order."""
    disruptions: Disruptions = field(default_factory=Disruptions)
    connections: dict[int, tuple[int | None, int | None, bool]] = {}
    """By index: when people will have changed, how long they are waited for, and if it is over."""


class Versioned(_Stored):
    """State that only one version of the code can use."""

    version: int
    data: bytes


class Snapshot(_Stored):
    """A world."""

    railway: Railway
    working: Versioned | None = None
    dispatcher: Versioned | None = None
