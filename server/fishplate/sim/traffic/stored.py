"""The dispatcher's part of a snapshot. A move is stored as its rank among those from its node."""

from itertools import count, repeat
from typing import Any

from msgspec import Raw, Struct, msgpack, structs

from fishplate.scenarios.model import Vehicle
from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.dynamics.envelope import Change
from fishplate.sim.dynamics.running import Pace, Run, shared
from fishplate.sim.dynamics.sight import Sight
from fishplate.sim.dynamics.traction import Rates, traction_of
from fishplate.sim.infrastructure import ANY_STEP
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.extras import Extras
from fishplate.sim.traffic.mending import Try
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.news import Change as Level
from fishplate.sim.traffic.news import News
from fishplate.sim.traffic.precedence import Gate, Precedence
from fishplate.sim.traffic.schedule import FREE, Plan, Reservation, Schedule, Stage
from fishplate.track import Body

_Placement = tuple[Body, int, Body | None, int]
"""A train and its wagons, each with its vehicles as an index into ``_Saved.vehicles``."""
_Pace = tuple[
    int,
    Rates,
    float,
    tuple[Change, ...],
    tuple[float, ...],
    float,
    float,
    float,
    float | None,
    float | None,
    float,
    Sight | None,
    tuple[float, ...],
]


class _Plan(Struct, array_like=True, gc=False):
    train: int
    course: tuple[int | None, float, tuple[Gate, ...]]
    """How many steps of the train's program it has, if not all; its top speed; its gates."""
    origin: tuple[int, _Placement, list[_Placement]]
    holding: tuple[tuple[int, ...], Run, int, tuple[int, ...], int | None] | None
    """The first move of a train that was on the track."""
    stages: tuple[list[int], list[int], list[float], list[float], list[float]]
    """By column: the rank of the move, the pace, and the three times."""
    starts: list[float]
    ends: list[float]
    rest: tuple[int, float, int, int, float, tuple[int, ...] | None, float]


class _Schedule(Struct):
    vehicles: list[tuple[Vehicle, ...]]
    paces: list[_Pace]
    plans: list[Raw]
    """Each ``_Plan`` is encoded and decoded by itself, while it is in the processor's cache."""
    orders: dict[int, tuple[list[int], list[int]]]
    """By section, the train and the index of each reservation."""


class _State(Struct):
    unplanned: dict[int, list[int]]
    precedences: list[Precedence]
    live: dict[int, None]
    given_up: dict[int, None]
    blockers: dict[int, tuple[int, ...]]
    mending: tuple[float, dict[int, list[Try] | None], tuple[int, int]]
    news: tuple[dict[int, Level], list[int]]
    held: dict[int, float]
    untimed: bool
    crowd: list[int]
    extras: dict[int, None]


def save(control: Control, extras: Extras, news: News) -> bytes:
    """All that a dispatcher knows but its plans."""
    outlook, untangler = control.outlook, control.untangler
    state = _State(
        outlook.unplanned,
        list(outlook.precedences.by_gate.values()),
        control.live,
        untangler.given_up,
        untangler.blockers,
        (control.planner.full_at, control.mender.queue, control.mender.instant),
        (news.trains, news.sections),
        outlook.held,
        control.untimed,
        control.mender.crowd.left,
        extras.hidden,
    )
    return msgpack.encode(state)


def restore(control: Control, extras: Extras, news: News, data: bytes) -> None:
    """Fill a new ``Control`` with what ``save`` saved."""
    saved, outlook = msgpack.decode(data, type=_State), control.outlook
    outlook.unplanned.update(saved.unplanned)
    outlook.precedences.restore(saved.precedences)
    control.planner.full_at, control.mender.queue, control.mender.instant = saved.mending
    news.restore(*saved.news)
    control.live.update(saved.live)
    control.untangler.given_up.update(saved.given_up)
    control.untangler.blockers.update(saved.blockers)
    outlook.held.update(saved.held)
    extras.hidden.update(saved.extras)
    control.untimed, control.mender.crowd.left = saved.untimed, saved.crowd


def save_plans(schedule: Schedule) -> bytes:
    """The plans of a schedule, and the order of each section."""
    vehicles, paces = dict[tuple[Vehicle, ...], int](), dict[Pace, int]()

    def number(train: tuple[Vehicle, ...]) -> int:
        return vehicles.setdefault(train, len(vehicles))

    def placement(at: Placement) -> _Placement:
        left = at.wagons or at
        return at.body, number(at.vehicles), left.body if at.wagons else None, number(left.vehicles)

    plans = []
    for _, plan in sorted(schedule.plans.items()):
        assert plan is not None and plan.pace is not None
        origin, course, stages, holding = plan.origin, plan.origin.course, plan.stages, None
        if stages and not origin.entrances:
            move = stages[0].move
            holding = move.sections, move.run, move.steps, move.waits, move.rests
        columns = (
            [stage.move.rank for stage in stages],
            [paces.setdefault(stage.pace, len(paces)) for stage in stages],
            [stage.ask for stage in stages],
            [stage.lock for stage in stages],
            [stage.arrival for stage in stages],
        )
        last = paces.setdefault(plan.pace, len(paces))
        stored = _Plan(
            plan.train,
            (len(course.program.steps) if course.goes_on else None, course.top, course.gates),
            (origin.index, placement(origin.placement), list(map(placement, origin.entrances))),
            holding,
            columns,
            [reservation.start for reservation in plan.reservations],
            [reservation.end for reservation in plan.reservations],
            (last, plan.ready, plan.next, plan.asked, plan.disturbed, plan.avoided, plan.made),
        )
        plans.append(Raw(msgpack.encode(stored)))
    orders = {
        section: ([each.train for each in order], [each.index for each in order])
        for section, order in sorted(schedule.all_orders().items())
        if order != [FREE]
    }
    known: list[Any] = [
        (number(p.traction.vehicles), p.traction.rates, *structs.astuple(p)[1:]) for p in paces
    ]
    return msgpack.encode(_Schedule(list(vehicles), known, plans, orders))


def restore_plans(control: Control, data: bytes) -> None:
    """Fill an empty schedule with what ``save_plans`` saved."""
    saved, schedule = msgpack.decode(data, type=_Schedule), control.schedule
    paces = [shared(Pace(traction_of(saved.vehicles[p[0]], p[1]), *p[2:])) for p in saved.paces]
    made = {FREE.train: [FREE]}
    for stored in map(msgpack.Decoder(_Plan).decode, saved.plans):
        plan = schedule.plans[stored.train] = _plan(control, stored, saved.vehicles, paces)
        made[plan.train] = plan.reservations
    for section, order in saved.orders.items():
        schedule.sections[section] = [made[n][index] for n, index in zip(*order, strict=True)]


def _plan(
    control: Control, stored: _Plan, vehicles: list[tuple[Vehicle, ...]], paces: list[Pace]
) -> Plan:
    def placement(at: _Placement) -> Placement:
        wagons = Placement(at[2], vehicles[at[3]]) if at[2] else None
        return Placement(at[0], vehicles[at[1]], wagons)

    (steps, top, gates), (step, at, entrances) = stored.course, stored.origin
    itinerary = control.outlook.trains[stored.train].duty.itinerary
    course = control.outlook.courses.of(itinerary, top, gates, steps)
    node = course.node(step, placement(at), tuple(map(placement, entrances)))
    plan = Plan(stored.train, node, [], [], paces[stored.rest[0]], *stored.rest[1:])
    sections, numbers = list[int](), list[int]()
    for number, (rank, pace, ask, lock, arrival) in enumerate(zip(*stored.stages, strict=True)):
        if stored.holding and not number:
            move = Move("place", node, *stored.holding[:4], rests=stored.holding[4])
        else:
            move = node.move(rank)
        plan.stages.append(Stage(move, step, paces[pace], ask, lock, arrival, len(sections)))
        sections += move.sections
        numbers += [number] * len(move.sections)
        node = move.to
        if node.index != ANY_STEP:
            step = node.index
        elif node.arrivals or node.detours is None:  # elsewhere a leg has the course's own moves
            node = course.node(step, node.placement)
    if not len(stored.starts) == len(stored.ends) == len(sections):
        raise ValueError("a plan does not fit its train's program")
    columns = stored.starts, stored.ends, sections, repeat(plan.train), numbers, count()
    plan.reservations += map(Reservation, *columns)
    return plan
