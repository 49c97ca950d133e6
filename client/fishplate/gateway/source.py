"""What TraCI knows of a scenario and the world does not: types, routes, links and constraints.

The gateway reads no scenario. Whoever starts it gives it a ``Source``, which does.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from fishplate.gateway.edges import Place

Order = dict[str, Any]
"""One of a program's, as ``setProgram`` takes it."""
Color = tuple[int, int, int, int]
YELLOW: Color = (255, 255, 0, 255)
"""SUMO's default."""


class TrainType(NamedTuple):
    length: float
    keys: Mapping[str, Any]
    """The keys of a ``[[train]]`` table that describe this type's vehicles and performance."""
    vehicle_class: str = "rail"
    min_gap: float = 0.0
    """What ``getLeader`` takes off a gap."""
    speed_factor: float = 1.0


class Stop(Struct):
    """Where a train stands, and for how long."""

    name: str
    """That of its place, in the train's program and in events."""
    edge: str
    start: float
    end: float
    station: str | None = None
    seconds: float = 0.0
    """As it was stated. Once a stop has begun, it no longer counts."""
    until: float | None = None
    due: float | None = None
    trip: str = ""
    line: str = ""
    """These two are what the train is known by from this stop on, if they are stated."""
    booked: float | None = None
    """``until`` as it was stated. Once a stop has begun, ``until`` is when it will end."""
    started: float | None = None
    ended: float | None = None


class Service(Struct):
    """A train as SUMO describes one."""

    type: str
    length: float
    depart: float
    route: str
    edges: list[str]
    start: float
    """Where its front is as it enters, in metres from the start of the first edge."""
    fixed: bool = True
    """If not, the dispatcher picks its path, and ``edges`` ends with the shortest there is."""
    end: float | None = None
    """Where it leaves its last edge, if not at the end."""
    arrival_speed: float | None = None
    speed_factor: float = 1.0
    stops: list[Stop] = []
    made: int = 0
    """How many of the stops are over."""
    opens_with_stop: bool = False
    line: str = ""
    color: Color = YELLOW
    parameters: dict[str, str] = {}
    reroutes: int = 0


class Link(NamedTuple):
    """A way past one of SUMO's rail signals."""

    signal: str
    """The id that the world has for the signal at the end of ``edge``."""
    edge: str
    onward: str
    inner_lane: str


class Constraint(Struct, eq=False):
    """The trip ``trip`` waits at ``signal`` until the trip ``foe`` has passed ``foe_signal``."""

    signal: str
    trip: str
    foe_signal: str
    foe: str
    kind: int
    limit: int
    active: bool
    parameters: dict[str, str]
    serial: int
    met: bool = False
    order: tuple[Place, str, str] | None = None
    """The ``setOrder`` that keeps it: a place, the foe's train and the train that waits."""


class Approach(NamedTuple):
    """What is left of a route, from ``start`` on the first edge to ``end`` on the last."""

    edges: Sequence[str]
    start: float
    end: float
    step: int
    """The index of the edge that ends at the signal in question."""


class Source(Protocol):
    """A scenario's files. Anything that is wrong with an argument raises a FishplateError."""

    @property
    def checksum(self) -> int:
        """Of the track and the trains, by which a saved state is known to be of this scenario."""

    @property
    def types(self) -> Mapping[str, TrainType]: ...

    @property
    def routes(self) -> Mapping[str, Sequence[str]]: ...

    @property
    def platforms(self) -> Mapping[str, Stop]:
        """SUMO's stopping places, each as a stop of no length of time."""

    @property
    def links(self) -> Mapping[str, Sequence[Link]] | None:
        """By rail signal, in SUMO's order. None unless the scenario is SUMO's."""

    @property
    def junctions(self) -> Mapping[str, int]:
        """By edge, a number for the junction at its end."""

    @property
    def trips(self) -> Mapping[str, str]:
        """By ``tripId``, the train that runs it."""

    def constraints(self) -> list[Constraint]:
        """Those of the files. One that the world was given at its start has its ``order``."""

    def service(self, train: str) -> Service:
        """One of the scenario's trains, or the little that can be said of any other."""

    def new_train(
        self, name: str, kind: str, route: str, edges: Sequence[str], keys: Mapping[str, str]
    ) -> tuple[dict[str, Any], Service]:
        """The ``[[train]]`` table of a ``<vehicle>`` with these attributes, and its service."""

    def orders(
        self, service: Service, edges: Sequence[str], start: float, calls: Sequence[Stop]
    ) -> list[Order]:
        """The program for the rest of a journey, from ``start`` on the first of some edges."""

    def quickest(self, service: Service, edges: Sequence[str]) -> list[str] | None:
        """The route that takes in some edges in turn, if there is one."""

    def way_through(self, edge: str, position: float, orders: Sequence[Order]) -> list[str]:
        """The shortest route for a program, as far as it only drives, waits and turns."""

    def limit(self, edge: str, service: Service | None = None) -> float:
        """An edge's speed limit, or how fast a train may run on it."""

    def stopping_loss(self, edge: str, service: Service) -> float:
        """About how many seconds a train loses by braking for a stop, and by starting again."""

    def gradient(self, edge: str, position: float) -> float:
        """The rise over distance, for a train that runs along an edge."""

    def order_place(self, own: Approach, foe: Approach, serial: int) -> Place | None:
        """Where the order of two trains keeps the constraint with some serial, if anywhere."""
