"""The dispatcher's part of a snapshot. A move is stored as its place among those from its node."""

from msgspec import Struct, msgpack, structs

from fishplate.scenarios.model import Vehicle
from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.dynamics.envelope import Change
from fishplate.sim.dynamics.running import Pace, Run, shared
from fishplate.sim.dynamics.sight import Sight
from fishplate.sim.dynamics.traction import Rates, traction_of
from fishplate.sim.traffic.control import Control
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
    stages: list[tuple[int, int, float, float, float]]
    times: list[tuple[float, float]]
    rest: tuple[int, float, int, int, float, tuple[int, ...]]


class _Saved(Struct):
    vehicles: list[tuple[Vehicle, ...]]
    paces: list[_Pace]
    plans: list[_Plan]
    orders: dict[int, list[tuple[int, int]]]
    unplanned: dict[int, list[int]]
    precedences: list[Precedence]
    live: dict[int, None]
    given_up: dict[int, None]
    blockers: dict[int, tuple[int, ...]]
    mending: tuple[float, dict[int, list[tuple[list[int], float]] | None], tuple[int, int]]
    news: tuple[dict[int, Level], list[int]]
    held: dict[int, float]
    untimed: bool = False


def save(control: Control, news: News, schedule: Schedule) -> bytes:
    """All that a dispatcher knows, with some schedule as its own."""
    vehicles, paces = dict[tuple[Vehicle, ...], int](), dict[Pace, int]()

    def number(train: tuple[Vehicle, ...]) -> int:
        return vehicles.setdefault(train, len(vehicles))

    def placement(at: Placement) -> _Placement:
        left = at.wagons
        return (
            at.body,
            number(at.vehicles),
            left.body if left else None,
            number((left or at).vehicles),
        )

    plans = []
    for _, plan in sorted(schedule.plans.items()):
        assert plan is not None and plan.pace is not None
        node, course, holding = plan.origin, plan.origin.course, None
        stages: list[tuple[int, int, float, float, float]] = []
        for stage in plan.stages:
            move = stage.move
            if not (stages or node.entrances):
                k, holding = 0, (move.sections, move.run, move.steps, move.waits, move.rests)
            else:
                k = node.index_of(move)
            stages.append(
                (k, paces.setdefault(stage.pace, len(paces)), stage.ask, stage.lock, stage.arrival)
            )
            node = node.reach(move)
        origin = plan.origin
        plans.append(
            _Plan(
                plan.train,
                (len(course.program.steps) if course.goes_on else None, course.top, course.gates),
                (origin.index, placement(origin.placement), list(map(placement, origin.entrances))),
                holding,
                stages,
                [(reservation.start, reservation.end) for reservation in plan.reservations],
                (
                    paces.setdefault(plan.pace, len(paces)),
                    plan.ready,
                    plan.next,
                    plan.asked,
                    plan.disturbed,
                    plan.avoided,
                ),
            )
        )
    orders = {
        section: [(reservation.train, reservation.index) for reservation in order]
        for section, order in sorted(schedule.sections.items())
        if order != [FREE]
    }
    known = [
        (number(p.traction.vehicles), p.traction.rates, *structs.astuple(p)[1:]) for p in paces
    ]
    outlook = control.outlook
    saved = (
        list(vehicles),
        known,
        plans,
        orders,
        outlook.unplanned,
        list(outlook.precedences.by_gate.values()),
        control.live,
        control.untangler.given_up,
        control.untangler.blockers,
        (control.planner.full_at, control.mender.queue, control.mender.instant),
        (news.trains, news.sections),
        outlook.held,
        control.untimed,
    )
    return msgpack.encode(_Saved(*saved))  # type: ignore[arg-type]


def restore(control: Control, news: News, data: bytes) -> None:
    """Fill a new ``Control`` with what ``save`` saved."""
    saved, outlook, schedule = msgpack.decode(data, type=_Saved), control.outlook, control.schedule
    outlook.unplanned.update(saved.unplanned)
    outlook.precedences.restore(saved.precedences)
    control.planner.full_at, control.mender.queue, control.mender.instant = saved.mending
    news.restore(*saved.news)
    control.live.update(saved.live)
    control.untangler.given_up.update(saved.given_up)
    control.untangler.blockers.update(saved.blockers)
    paces = [shared(Pace(traction_of(saved.vehicles[p[0]], p[1]), *p[2:])) for p in saved.paces]
    for stored in saved.plans:
        schedule.plans[stored.train] = _plan(control, stored, saved.vehicles, paces)
    for section, order in saved.orders.items():
        schedule.sections[section] = [
            schedule.plan(train).reservations[index] if train >= 0 else FREE
            for train, index in order
        ]
    outlook.held.update(saved.held)
    control.untimed = saved.untimed


def _plan(
    control: Control, stored: _Plan, vehicles: list[tuple[Vehicle, ...]], paces: list[Pace]
) -> Plan:
    def placement(at: _Placement) -> Placement:
        return Placement(
            at[0], vehicles[at[1]], Placement(at[2], vehicles[at[3]]) if at[2] else None
        )

    outlook, (steps, top, gates), (index, at, entrances) = (
        control.outlook,
        stored.course,
        stored.origin,
    )
    itinerary = outlook.trains[stored.train].duty.itinerary
    course = outlook.courses.of(itinerary, top, gates, steps)
    node = course.node(index, placement(at), tuple(map(placement, entrances)))
    plan = Plan(stored.train, node, [], [], paces[stored.rest[0]], *stored.rest[1:])
    made = plan.reservations
    for number, (k, pace, ask, lock, arrival) in enumerate(stored.stages):
        if stored.holding and not number:
            move = Move("place", node, *stored.holding[:4], rests=stored.holding[4])
        else:
            move = node.move(k)
        plan.stages.append(Stage(move, node.index, paces[pace], ask, lock, arrival, len(made)))
        node = node.reach(move)
        for section in move.sections:
            made.append(
                Reservation(*stored.times[len(made)], section, plan.train, number, len(made))
            )
    return plan
