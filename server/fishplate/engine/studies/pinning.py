"""Writing what a plan has a train do into its program, so that it does that of its own accord."""

from math import ceil

from msgspec.structs import replace

from fishplate.scenarios.model import Drive, Order, Place, Scenario, TrainSpec, Wait
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.traffic import Move, Node, Plan
from fishplate.track import Pose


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
            orders[index] = replace(order, due=float(ceil(stage.arrival - 1e-6)))
    return replace(spec, program=tuple(orders))


def standing(spec: TrainSpec, move: Move, until: float) -> TrainSpec:
    """A train that stays until some time at the stop that a move ends at."""
    orders, at = spec.program, _within(spec, move.stop or 0)[0] + 1
    stand = orders[at] if at < len(orders) else None
    wait = replace(stand if isinstance(stand, Wait) else Wait(), until=float(ceil(until)))
    return replace(spec, program=(*orders[:at], wait, *orders[at + isinstance(stand, Wait) :]))


def stopping(scenario: Scenario, spec: TrainSpec, node: Node, until: float) -> TrainSpec:
    """A train that makes one more stop, at a node. Within a shunt it cannot."""
    orders, (at, via) = spec.program, _within(spec, node.index)
    if not isinstance(drive := orders[at], Drive):
        return spec
    place = _place(scenario, node.placement.body.front)
    there = replace(drive, to=place, via=drive.via[:via], stop=True)
    parts = there, Wait(until=float(ceil(until))), replace(drive, via=drive.via[via:])
    return replace(spec, program=(*orders[:at], *parts, *orders[at + 1 :]))


def routed(scenario: Scenario, spec: TrainSpec, plan: Plan, alone: Plan) -> TrainSpec:
    """A train that is told to use its plan's tracks, where it would take others if left alone."""
    network, orders = scenario.network, list(spec.program)
    usual = {e.way for stage in alone.stages for e in stage.move.elements}
    ends = {stage.move.stop: stage.move.to for stage in alone.stages}
    nodes = [plan.origin, *map(plan.after, range(len(plan.stages)))]
    for node, stage in [*zip(nodes, plan.stages, strict=False)][::-1]:
        move, other = stage.move, [e for e in stage.move.elements if e.way not in usual]
        if move.stop is not None and move.to is not ends[move.stop]:
            at = _within(spec, move.stop)[0]
            if isinstance(drive := orders[at], Drive):
                front = move.to.placement.body.front
                own = tuple(
                    spot
                    for spot in drive.to.spots
                    if any(_same(pose, front) for pose in network.fronts((spot,)))
                )
                orders[at] = replace(drive, to=replace(drive.to, spots=own or drive.to.spots))
        if other and move is not node.move(0):
            element = max(other, key=lambda each: each.end - each.start)
            at, via = _within(spec, element.serves(node.index) if move.steps else node.index)
            if isinstance(drive := orders[at], Drive):
                place = _place(scenario, Pose(element.way, (element.start + element.end) / 2))
                orders[at] = replace(drive, via=(*drive.via[:via], place, *drive.via[via:]))
    front = plan.stages[0].move.to.placement.body.front
    starts = tuple(pose for pose in spec.starts if _same(pose, front))
    return replace(spec, starts=starts or spec.starts, program=tuple(orders))


def _same(a: Pose, b: Pose) -> bool:
    return a.way == b.way and abs(a.along - b.along) < 0.01


def _within(spec: TrainSpec, step: int) -> tuple[int, int]:
    """The index of a step's order, and how many of that order's steps come before it."""
    steps = Program.of(spec.program).steps
    order = steps[step].where[0]
    return order, sum(each.where[0] == order for each in steps[:step])


def _place(scenario: Scenario, front: Pose) -> Place:
    """Where to send a train for its front to come to a pose."""
    network = scenario.network
    spot = network.geometry.spot(network.at(front))
    return Place((spot,), f"{network.tracks[spot.track].id} at {spot.offset:.0f} m")
