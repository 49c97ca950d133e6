"""Migrating snapshot format 1, which was a dump of the first release's classes, into the schema.

The types here name only those of its fields that say what the railway is.
"""

from typing import Any

from msgspec import Raw, Struct, msgpack

from fishplate.scenarios.model import Scenario, SignSpec, TrainSpec, Vehicle
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.dynamics.envelope import Envelope
from fishplate.sim.dynamics.motion import Segment
from fishplate.sim.dynamics.traction import Rates, traction_of
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.storage import schema
from fishplate.sim.storage.saving import authority_ahead
from fishplate.sim.train.path import TrainPath
from fishplate.sim.train.trajectory import Trajectory
from fishplate.track import Network, Span

_DONE, _HALT = 6, 7
"""Where, after its first five fields, an element says that it ends its step, and is a stop."""


class _Train(Struct):
    number: int
    id: str
    traction: int
    carriages: list[int]
    seats: list[int | None]
    itinerary: int
    priority: int
    member: str
    own_rates: dict[int, schema.Rates]
    segment: Segment
    chain: tuple[tuple[int, float, float, float, float, float, float, float], ...]
    skipped: float
    moving: bool
    halted: bool
    stalled: bool
    traction_energy: float
    braking_energy: float
    grade: float
    path: list[list[Any]]
    ends: list[float]
    granted: int
    crossings: list[int]
    usual_speed: float
    target: float | None
    throttle: float | None
    gentle: float
    speed_cap: float
    sign_speed: float
    order_rate: float | None
    auto_drive: bool
    auto_switch: bool
    signs_due: list[int]
    ignored_signs: dict[int, int]
    pc: int
    driving: bool
    underway: bool
    departing: bool
    ready_at: int
    due_out: float | None
    pause: str
    shift: float
    draws: int
    station: str | None
    partner: int
    shunting: bool
    parts: int
    fault: str
    delay: float
    source: int
    depart: int


class _Books(Struct):
    seed: int
    lies: dict[int, int]
    manual: dict[int, None]
    held: dict[int, None]
    red_ranges: dict[int, float]
    closed: dict[int, list[Span]]
    signs: dict[int, SignSpec]
    sources: dict[int, tuple[TrainSpec, int, int]]
    deadlocks: list[list[int]]
    last_departure: int
    serial: int
    revision: int
    entered: int
    left: int
    max_delay: float


class _Saved(Struct):
    now: int
    errands: list[tuple[int, str, int]]
    books: _Books
    trains: list[_Train]
    formations: list[tuple[tuple[Vehicle, ...], schema.Rates]]
    programs: list[Program]
    running: list[int]
    people: bytes | None


def migrate(scenario: Scenario, data: bytes) -> schema.Snapshot:
    """A snapshot of format 2 that has no working state."""
    saved = msgpack.decode(data, type=_Saved)
    books, plant = saved.books, Infrastructure.of(scenario)
    stock = [schema.Stock(*formation) for formation in saved.formations]
    lineside = schema.Lineside(
        {plant.switch_ids[toe]: leg for toe, leg in books.lies.items() if leg},
        [plant.switch_ids[toe] for toe in books.manual],
        [plant.signals[signal].id for signal in books.held],
        {plant.signals[signal].id: metres for signal, metres in books.red_ranges.items()},
        [span for spans in books.closed.values() for span in spans],
        books.signs,
        books.revision,
    )
    railway = schema.Railway(
        saved.now,
        books.seed,
        books.serial,
        stock,
        saved.programs,
        [_train(old, stock[old.traction], saved.now, scenario.network) for old in saved.trains],
        saved.running,
        {number: schema.Source(*source) for number, source in books.sources.items()},
        lineside,
        books.deadlocks,
        schema.Totals(books.entered, books.left, books.max_delay, books.last_departure),
        Raw(saved.people or b""),
        saved.errands,
    )
    return schema.Snapshot(railway)


def _train(old: _Train, stock: schema.Stock, now: int, network: Network) -> schema.Train:
    pairs = zip(old.carriages, old.seats, strict=True)
    return schema.Train(
        old.number,
        old.id,
        old.traction,
        [(number, seats, old.own_rates.get(number)) for number, seats in pairs],
        _work(old, now),
        schema.Overrides(
            old.priority,
            old.auto_drive,
            old.auto_switch,
            old.target,
            old.throttle,
            old.gentle,
            old.speed_cap,
            old.sign_speed,
            old.signs_due,
            old.ignored_signs,
        ),
        _position(old, stock, now, network) if old.path else None,
        old.member,
        old.source < 0,
        old.parts,
    )


def _work(old: _Train, now: int) -> schema.Work:
    work = schema.Work(
        old.itinerary,
        old.pc,
        hold=(old.pause, old.ready_at) if old.ready_at > now and old.pause != "dwell" else None,
        partner=old.partner if old.partner >= 0 else None,
        shunting=old.shunting,
        station=old.station,
        shift_s=old.shift,
        delay_s=old.delay,
        due_out_s=old.due_out,
        draws=old.draws,
        next_start=("resume",) * old.halted + ("depart",) * old.departing,
        speed=old.usual_speed,
        rate=old.order_rate,
    )
    if not old.path:
        work.activity, work.source, work.until = "entering", old.source, old.depart
    elif old.fault:
        work.activity, work.failure = "failed", old.fault
    elif old.driving:
        work.activity = "running" if old.underway else "starting"
    elif old.pause == "dwell":
        work.activity, work.until = "dwelling", old.ready_at
    return work


def _position(old: _Train, stock: schema.Stock, now: int, network: Network) -> schema.Position:
    traction = traction_of(stock.vehicles, Rates(*stock.rates))
    elements = [
        Element(section, way, start, end, step, ends_step=rest[_DONE], stops=rest[_HALT])
        for section, way, start, end, step, *rest in old.path
    ]
    path = TrainPath(elements, old.ends, old.granted)
    energy = old.traction_energy, old.braking_energy
    motion = Trajectory(
        old.segment,
        tuple((*p[:6], (*p[6:], old.grade)) for p in old.chain),
        0.0,
        *energy,
        envelope=Envelope(grade=old.grade),
    )
    s, v = motion.state(now)
    body = path.body(network, s, traction.length)
    return schema.Position(
        body.spans(network),
        authority_ahead(elements[path.index_at(s) : old.granted], path.pose(s).along),
        s - old.skipped,
        v,
        old.moving,
        old.stalled,
        *motion.energy(now, traction, old.throttle),
        old.crossings,
    )
