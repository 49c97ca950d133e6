"""Writing a way into a train's program, so that it goes that way of its own accord."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import groupby, pairwise, starmap
from math import ceil, floor, inf

from msgspec.structs import replace

from fishplate.engine.studies.booking import Booking
from fishplate.scenarios.model import Drive, Order, Place, Scenario, TrainSpec, Wait
from fishplate.scenarios.programs.steps import Program, Step
from fishplate.sim.infrastructure import Element
from fishplate.sim.studies import Hop
from fishplate.sim.traffic import Move, Plan
from fishplate.track import Pose

_NOISE_S = 1e-6


def untimed(spec: TrainSpec, start: float) -> TrainSpec:
    """One train of a table, driven flat out, which stands for as long as it was booked to."""
    clock: float | None = start if spec.depart is None else spec.depart
    orders = list[Order]()
    for order in spec.program:
        if isinstance(order, Drive):
            clock, order = order.due, replace(order, due=None)
        elif isinstance(order, Wait):
            assert isinstance(order.seconds, int | float)
            booked = 0.0 if clock is None or order.until is None else order.until - clock
            order = Wait(seconds := max(order.seconds, booked))
            clock = None if clock is None else clock + seconds
        orders.append(order)
    return replace(spec, program=tuple(orders), every=None, count=None, driving="fastest")


def timed(spec: TrainSpec, plan: Plan) -> TrainSpec:
    """A train that is due at each stop in the second in which its plan gets it there."""
    steps, orders = Program.of(spec.program).steps, list(spec.program)
    for stage in (stage for stage in plan.stages if stage.move.stop is not None):
        index, *within = steps[stage.move.stop or 0].where
        if isinstance(order := orders[index], Drive) and not within:
            orders[index] = replace(order, due=float(ceil(stage.arrival - _NOISE_S)))
    return replace(spec, program=tuple(orders))


def pinned(booking: Booking, spec: TrainSpec, way: list[Hop]) -> tuple[TrainSpec, Plan | None]:
    """A train that is told just enough to go some way, and what it would then do alone."""
    times, vias, platforms = _times(way), dict[int, Element](), set[int]()
    legs = _legs(hop.stride.halts or hop.stride.move.stop is not None for hop in way)
    while True:
        own = _told(booking.scenario, spec, way, times, vias, platforms)
        plan, known = booking.alone(own), len(vias) + len(platforms)
        moves = [stage.move for stage in plan.stages] if plan else []
        for leg, made in zip(legs, _legs(move.stop is not None for move in moves), strict=False):
            _put_right(way, leg, [moves[index] for index in made], vias, platforms)
        if len(vias) + len(platforms) == known:
            return own, plan


def _times(way: list[Hop]) -> dict[int, float]:
    """By the index of the hop that follows: when a train enters, and ends each wait for others.

    Those are whole seconds wherever one will do.
    """
    starts = [0, *(i + 1 for i, hop in enumerate(way[:-1]) if hop.stride.stands)]
    runs, limit = [], inf
    for start, end in [*pairwise([*starts, len(way)])][::-1]:
        last, seconds = way[end - 1], sum(hop.stride.ready for hop in way[start:end])
        soonest, latest = (time + last.stride.ready - seconds for time in last.grants)
        runs.append((start, seconds, soonest, limit := min(latest, limit - seconds)))
    times, time = {}, way[-1].first - way[-1].seconds
    for start, seconds, soonest, latest in runs[::-1]:
        if not start or soonest > time + _NOISE_S:
            time = max(time, soonest)
            whole = floor(min(ceil(time - _NOISE_S), latest + _NOISE_S))
            time = times[start] = float(whole) if whole > soonest - _NOISE_S else round(time, 3)
        time += seconds
    return times


def _told(
    scenario: Scenario,
    spec: TrainSpec,
    way: list[Hop],
    times: dict[int, float],
    vias: dict[int, Element],
    platforms: set[int],
) -> TrainSpec:
    """A train with all that it is told in its program, each by the index of its hop.

    That is written from the end back, so that what comes before stays where its steps say.
    """
    orders, steps = list(spec.program), Program.of(spec.program).steps
    for index in range(len(way) - 1, 0, -1):
        stride, step = way[index].stride, way[index - 1].stride.node.index
        move, front = stride.move, stride.node.placement.body.front
        if stride.halts:
            at, via = _within(steps, step + move.steps)
            drive = orders[at]
            assert isinstance(drive, Drive)
            there = replace(drive, to=_place(scenario, front), via=drive.via[:via], stop=True)
            orders[at : at + 1] = there, replace(drive, via=drive.via[via:])
        elif move.stop is not None:
            at = _within(steps, move.stop)[0]
        if index + 1 in times:
            _stand(orders, at + 1, times[index + 1])
        if index in platforms and isinstance(drive := orders[at], Drive):
            orders[at] = replace(drive, to=_narrowed(scenario, drive.to, front))
        if element := vias.get(index):
            at, via = _within(steps, element.serves(step) if move.steps else step)
            if isinstance(drive := orders[at], Drive):
                place = _place(scenario, Pose(element.way, (element.start + element.end) / 2))
                orders[at] = replace(drive, via=(*drive.via[:via], place, *drive.via[via:]))
    front = way[0].stride.node.placement.body.front
    starts = tuple(pose for pose in spec.starts if _same(pose, front))
    return replace(spec, depart=times[0], starts=starts or spec.starts, program=tuple(orders))


def _stand(orders: list[Order], at: int, until: float) -> None:
    """Have the last of any waits from some order on last until a time."""
    while at < len(orders) and isinstance(orders[at], Wait):
        at += 1
    if isinstance(wait := orders[at - 1], Wait):
        orders[at - 1] = replace(wait, until=until)
    else:
        orders.insert(at, Wait(until=until))


def _legs(stops: Iterable[bool]) -> list[range]:
    """The indexes up to each stop, given whether each of some moves ends at one."""
    ends = (index + 1 for index, stop in enumerate(stops) if stop)
    return [*starmap(range, pairwise([0, *ends]))]


def _put_right(
    way: list[Hop], leg: range, moves: list[Move], vias: dict[int, Element], platforms: set[int]
) -> None:
    """Pin a platform or a via wherever a train would make other moves than those of a leg."""
    taken = {element.way for move in moves for element in move.elements}
    missed = {i: [e for e in way[i].stride.move.elements if e.way not in taken] for i in leg}
    ends = way[leg[-1]].stride.node.placement.body.front, moves[-1].to.placement.body.front
    elsewhere = not (_same(*ends) or leg[-1] in platforms)
    platforms.update(leg[-1:] if elsewhere else ())
    for astray, indexes in groupby(leg, key=lambda index: bool(missed[index])):
        if astray and not (leg[-1] in (stretch := [*indexes]) and elsewhere):
            choices = [(i, element) for i in stretch if i not in vias for element in missed[i]]
            vias.update(nlargest(1, choices, key=lambda each: each[1].end - each[1].start))


def _narrowed(scenario: Scenario, place: Place, front: Pose) -> Place:
    """A place with only the spot at which a train stands so."""
    fronts = scenario.network.fronts
    own = (spot for spot in place.spots if any(_same(pose, front) for pose in fronts((spot,))))
    return replace(place, spots=tuple(own) or place.spots)


def _same(a: Pose, b: Pose) -> bool:
    return a.way == b.way and abs(a.along - b.along) < 0.01


def _within(steps: Sequence[Step], step: int) -> tuple[int, int]:
    """The index of a step's order, and how many of that order's steps come before it."""
    order = steps[step].where[0]
    return order, sum(each.where[0] == order for each in steps[:step])


def _place(scenario: Scenario, front: Pose) -> Place:
    """Where to send a train for its front to come to a pose."""
    network = scenario.network
    spot = network.geometry.spot(network.at(front))
    return Place((spot,), f"{network.tracks[spot.track].id} at {spot.offset:.0f} m")
