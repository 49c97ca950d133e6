"""Which train another is to couple to, when it may draw up, and which of the two goes on."""

from collections.abc import Iterator
from itertools import pairwise

from fishplate.scenarios.model import Couple, Decouple
from fishplate.scenarios.programs.itinerary import path_to_couple
from fishplate.scenarios.programs.steps import Step
from fishplate.sim.interlocking.settings import first_metres
from fishplate.sim.operations import yard
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Progress
from fishplate.track import TOUCH_M, Path, Pose
from fishplate.track.search import nearest_first


def commanded(step: Step | None) -> bool:
    """Whether a step is a client's ``couple``, put in before the train's own orders."""
    return step is not None and step.do == "couple" and not step.where


def named(rail: Railway, train: Train, name: str) -> Train | None:
    """The train that an order means by a name. One of a flow means its own fellow, if any."""
    found = map(rail.fleet.find, (name + train.member, name))
    return next((other for other in found if other is not None and other is not train), None)


def will_not_be_back(rail: Railway, train: Train, step: Step | None) -> bool:
    """Whether a step is a ``couple`` to a train that is gone, and that no split will name again."""
    name = step.order.train if step and isinstance(step.order, Couple) else None
    if name is None or named(rail, train, name):
        return False
    others = (other.duty for other in rail.fleet.by_number.values())
    orders = [s.order for duty in others for s in duty.itinerary.program.rest(duty.index)]
    orders += (order for source in rail.sources.by_number.values() for order in source.spec.program)
    for order in orders:
        if isinstance(order, Decouple):
            if order.id == name:
                return False
            orders += order.program
    return True


def in_destination(rail: Railway, train: Train, drive: Step, order: Couple) -> Train | None:
    """The train that a ``couple`` means, if it waits in a section that the drive before ends in.

    One that this train shares a section with already does not count.
    """
    assert drive.place is not None
    path, ends = train.path, rail.network.fronts(drive.place.spots)
    own = path.elements[path.index_at(train.motion.state(rail.clock.now)[0])].section
    spans = ((end.way, end.along - 1e-3, end.along) for end in ends)
    sections = [s for span in spans for s in rail.infrastructure.sections.on(*span) if s != own]
    for other in rail.interlocking.locks.others_in(sections, train):
        if order.train is None or named(rail, train, order.train) is other:
            free = other.duty.step is None or awaits(rail, other, train)
            if free and ready(rail, train, other):
                return other
            rail.waits.wake_on(train, Progress(other.number))
    return None


def neighbour(rail: Railway, train: Train) -> Train | None:
    """The train to couple to when none is named.

    That is one that is drawing up to this one, the next ahead as the switches lie, one that touches
    it behind, or the nearest ahead by any way that stands without orders.
    """
    interlocking = rail.interlocking
    front = train.path.pose(train.motion.state(rail.clock.now)[0])
    rear = rail.placement(train).turned(rail.network).body.front
    behind = first_metres(interlocking.settings.spans_ahead(rear), 1.0)
    near = (section for span in behind for section in rail.infrastructure.sections.on(*span))
    ahead = interlocking.restrictions.trains_on(interlocking.settings.spans_ahead(front))
    for found in (
        seekers(rail, train),
        (other for other, _, _ in ahead if other is not train),
        (o for o in interlocking.locks.others_in(near, train) if yard.joined(rail, train, o)),
        (o for o in _by_any_way(rail, train, front) if o.duty.step is None and will_stand(rail, o)),
    ):
        if other := next(iter(found), None):
            return other
    return None


def seekers(rail: Railway, train: Train) -> list[Train]:
    """The trains that are drawing up to a train, or have left it standing for a shunt."""
    others = rail.fleet.on_track.values() if train.duty.sought else ()
    return [other for other in others if other.duty.partner == train.number]


def shunter(rail: Railway, train: Train) -> Train | None:
    """The locomotive of the shunt that a train is part of."""
    return next((other for other in (train, *seekers(rail, train)) if other.duty.shunting), None)


def will_stand(rail: Railway, train: Train) -> bool:
    """Whether a train stands, and is not about to move."""
    duty, motion = train.duty, train.motion
    kept = train.controls.target == 0 or motion.stalled or train.waiting.refusal is not None
    idle = not (duty.wants_to_move or duty.driving) or duty.is_broken(rail.clock.now)
    return train.on_track and not motion.moving and (kept or idle)


def ready(rail: Railway, train: Train, other: Train) -> bool:
    """Whether a train that is at a ``couple`` may draw up to the other.

    If the other has an order of its own to couple to this train, it is left to get that far.
    """
    if not will_stand(rail, other) or other.duty.partner is not None or shunter(rail, other):
        return False
    if commanded(train.duty.step) or awaits(rail, other, train):
        return True
    orders = (step.order for step in other.duty.itinerary.program.rest(other.duty.index))
    names = (order.train for order in orders if isinstance(order, Couple) and order.train)
    return not any(named(rail, other, name) is train for name in names)


def awaits(rail: Railway, train: Train, other: Train) -> bool:
    """Whether a train is at a ``couple`` that the other would fulfil."""
    order = train.duty.step.order if train.duty.step else None
    return isinstance(order, Couple) and (
        order.train is None or named(rail, train, order.train) is other
    )


def can_draw_up(rail: Railway, train: Train, other: Train, s: float | None = None) -> bool:
    """Whether a train could reach another without turning, from its front or position ``s``."""
    return _path_to(rail, train, other, s) is not None


def stops_short_of(rail: Railway, train: Train, drive: Step, other: Train) -> bool:
    """Whether a drive's place lies on the way by which a train would draw up to another."""
    assert drive.place is not None
    path = _path_to(rail, train, other)
    return path is not None and any(
        way == end.way and start - TOUCH_M <= end.along <= stop + TOUCH_M
        for way, start, stop in path.spans(rail.network)
        for end in rail.network.fronts(drive.place.spots)
    )


def set_joint(rail: Railway, train: Train) -> None:
    """Set a switch that a train's partner ends exactly at, as the train is granted the way up."""
    last, other, network = train.path.last_granted, rail.partner_of(train), rail.network
    if other is None or not last.stops or last.end < network.lengths[last.way] - TOUCH_M:
        return
    for end in rail.placement(other).body.approaches(network):
        if end.along <= TOUCH_M and end.way in network.joined[last.way]:
            for toe, leg in rail.infrastructure.switches_between(last.way, end.way):
                rail.interlocking.set_for_coupling(train, toe, leg)


def hindrance(rail: Railway, train: Train, other: Train) -> str:
    """Why two trains that touch cannot be coupled, if there is a reason."""
    joint = yard.joined(rail, train, other)
    for before, after in pairwise(joint[0].body.ways if joint else ()):
        for toe, leg in rail.infrastructure.switches_between(before, after):
            if rail.interlocking.settings.leg(toe) != leg:
                name = rail.infrastructure.switch_ids[toe]
                return f"switch {name} lies against a coupling of {train.id} and {other.id}"
    return ""


def keeper(train: Train, other: Train, *, mutual: bool) -> Train:
    """Which of two trains that couple keeps its id, heading and program.

    The first that tells them apart decides: having orders left, having a locomotive, not being a
    part split off, and being the ``train`` that asked or, if both did, the older.
    """

    def rank(party: Train) -> tuple[bool, bool, bool, int]:
        first = -party.number if mutual else party is train
        return party.duty.step is not None, party.traction.powered, not party.split_off, first

    return max(train, other, key=rank)


def _path_to(rail: Railway, train: Train, other: Train, s: float | None = None) -> Path | None:
    own = rail.placement(train) if s is None else train.placement(rail.network, s)
    return path_to_couple(
        rail.network, own.body, rail.placement(other).body, rail.scenario.router.extra_cost
    )


def _by_any_way(rail: Railway, train: Train, front: Pose) -> Iterator[Train]:
    """The first train on each way that switches could be set for, the nearest way first."""
    lengths, interlocking = rail.network.lengths, rail.interlocking
    found: list[Train] = []

    def onward(pose: Pose) -> list[tuple[Pose, float]]:
        ways = [] if found else interlocking.settings.ways_on(pose.way)
        return [(Pose(way, 0.0), lengths[pose.way] - pose.along) for way in ways]

    for pose, _ in nearest_first([(front, 0.0)], onward):
        there = interlocking.restrictions.trains_on([(pose.way, pose.along, lengths[pose.way])])
        found[:] = (other for other, _, _ in there if other is not train)
        yield from found[:1]
