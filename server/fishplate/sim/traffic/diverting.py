"""Changing one train's turns and moves, and nobody's times. ``sim.studies.turns`` finds how."""

from typing import NamedTuple

from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.schedule import Reservation
from fishplate.sim.traffic.timing import earliest, perform, ready_after


class Way(NamedTuple):
    """Moves in place of a train's stages from its next to before ``rejoins``."""

    train: int
    moves: list[Move]
    after: list[list[Reservation]]
    """For each section of those, its order as far as the train's new turn."""
    rejoins: int
    detour: float
    """In metres."""
    changed: set[int]
    """The sections whose orders it changes."""
    passes: set[int]
    """The trains that it puts behind its own."""


def take(control: Control, way: Way) -> None:
    """Put a way in its train's plan. Since it was found, only ways before it may be taken."""
    schedule, outlook, train = control.schedule, control.outlook, way.train
    plan, moves = schedule.plan(train), list(way.moves)
    for number in (train, *(schedule.sections[s][0].train for m in moves for s in m.sections)):
        if other := schedule.peek(number):
            schedule.rewind(other, outlook.needed_stages(other))
    first, after = plan.stages[plan.next], list(way.after)
    for own in plan.reservations[first.first :]:
        if own.stage >= way.rejoins:
            order = schedule.sections[own.section]
            after.append(order[1 : order.index(own)])
    if moves != [stage.move for stage in plan.stages[plan.next : way.rejoins]]:
        moves += [stage.move for stage in plan.stages[way.rejoins :]]
        pace, ask, timed, releases = first.pace, first.ask, [], list[float]()
        node, driving = plan.after(plan.next - 1), outlook.driving(train)
        for move in moves:
            lock = earliest(move, ask)
            passage, arrival, ends = perform(move, node.index, pace, ask, lock, driving)
            timed.append((move, pace, ask, lock, arrival))
            node, releases = node.reach(move), releases + ends
            pace, ask = passage.pace, ready_after(outlook, train, move, lock, arrival)
        schedule.shorten(plan, plan.next)
        schedule.book(plan, [(0.0, timed, releases)], pace, ask)
    made = plan.reservations[first.first :]
    for own in made:
        schedule.sections[own.section].remove(own)
    for own, before in zip(made[::-1], after[::-1], strict=True):
        schedule.sections[own.section].insert(1 + sum([r.train != train for r in before]), own)
    schedule.changed[train], plan.avoided, control.untimed = None, None, True
