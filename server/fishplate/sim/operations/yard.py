"""Splitting and joining trains that stand still."""

from itertools import count

from fishplate.scenarios.programs.itinerary import Placement
from fishplate.scenarios.programs.steps import Program, locomotives
from fishplate.sim.core.events import Coupled, Decoupled
from fishplate.sim.operations import placing
from fishplate.sim.operations.notices import CallBegins, ServiceChanged
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.activity import IDLE, DrawingUp, Shunting
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.duty import Duty
from fishplate.sim.train.signs import SignsRead
from fishplate.sim.train.timer import Timer
from fishplate.track import Body


def decouple(
    rail: Railway, train: Train, after: int, name: str | None = None, program: Program | None = None
) -> Train:
    """Split a train behind its first vehicles, and return the rear part.

    Unless it is given a name, the n-th part to come off train ID is ``ID/n``.
    """
    part = _split(rail, train, after, name, program or Program())
    _announce(rail, train, part)
    return part


def leave_wagons(rail: Railway, train: Train) -> None:
    """Begin a shunt. Until it ends, the wagons of train ID are a train named ``ID/wagons``."""
    after = locomotives(train.traction.vehicles)
    wagons = _split(rail, train, after, f"{train.id}/wagons", Program())
    train.duty.set_yard_work(Shunting(wagons.number))
    wagons.duty.note_sought()
    _announce(rail, train, wagons)


def parting(train: Train) -> int:
    """Behind which vehicle the locomotive would part from its wagons. 0 if there is nowhere."""
    powered = [vehicle.powered for vehicle in train.traction.vehicles]
    if train.duty.shunting or len(powered) < 2 or not any(powered):
        return 0
    first = powered.index(True)
    return next((i for i in range(first, len(powered)) if not powered[i]), first or 1)


def drop_wagons(rail: Railway, train: Train) -> None:
    """Part the locomotive from the wagons that it pulls, or else from those that it propels."""
    if after := parting(train):
        propelling = not train.traction.vehicles[after - 1].powered
        _announce(rail, train, _split(rail, train, after, None, Program(), keep_rear=propelling))


def joined(rail: Railway, train: Train, other: Train) -> tuple[Placement, bool, bool] | None:
    """One train of two that stand and touch, facing as the first does. None if they do not.

    With it come whether the other is in front, and whether it has to be turned.
    """
    if train.motion.state(rail.clock.now)[1] or other.motion.state(rail.clock.now)[1]:
        return None
    network, own, theirs = rail.network, rail.placement(train), rail.placement(other)
    for turned, placement in ((False, theirs), (True, theirs.turned(network))):
        if own.touches_rear_of(network, placement):
            return own.joined(network, placement), True, turned
        if placement.touches_rear_of(network, own):
            return placement.joined(network, own), False, turned
    return None


def couple(rail: Railway, train: Train, other: Train) -> None:
    """Make a train that touches another part of it. The other's id is then gone."""
    joint, duty = joined(rail, train, other), train.duty
    assert joint is not None
    placement, in_front, turned = joint
    placing.note_progress(rail, train)
    duty.call_at(duty.station or other.duty.station)
    if duty.driving and isinstance(duty.yard_work, DrawingUp):
        duty.become(IDLE)  # it was making for a third train, and begins that order again
    duty.set_yard_work(None)
    duty.retry()
    if other.traction.powered and not other.duty.is_broken(rail.clock.now):
        duty.lift_hold("breakdown")  # the other part hauls it
    rail.interlocking.vacate(other)
    rail.interlocking.vacate(train)
    added = other.formation.turned() if turned else other.formation
    train.reform(train.formation.joined(added, in_front=in_front))
    _stand(rail, train, placement.body)
    placing.take_off(rail, other)
    rail.bus.emit(Coupled(train.id, other.id))
    _announce(rail, train)


def _split(
    rail: Railway,
    train: Train,
    after: int,
    name: str | None,
    program: Program,
    *,
    keep_rear: bool = False,
) -> Train:
    """Make a new train of the vehicles behind the first ones, or with ``keep_rear`` of those."""
    front, rear = rail.placement(train).split(rail.network, after)
    parts = [(front.body, slice(after)), (rear.body, slice(after, None))]
    (kept_body, kept), (given_body, given) = parts[::-1] if keep_rear else parts
    wanted = name or train.name_part()
    names = (wanted if n == 1 else f"{wanted}/{n}" for n in count(1))
    number = rail.fleet.take_numbers()
    part = Train(
        number,
        next(name for name in names if not rail.fleet.find(name)),
        train.formation.part(given),
        Duty(
            rail.itinerary(program),
            shift_s=train.duty.shift_s,
            station=train.duty.station,
            booked_ns=rail.clock.now,
            practice=train.duty.practice,
            stand=train.duty.stand,
        ),
        Controls(train.controls.priority),
        Timer(number),
        train.member,
        split_off=True,
        signs=SignsRead(train.signs.speed_limit),
    )
    placing.note_progress(rail, train)
    rail.interlocking.vacate(train)
    train.reform(train.formation.part(kept))
    rail.fleet.admit(part)
    _stand(rail, part, given_body)
    _stand(rail, train, kept_body)
    rail.bus.emit(Decoupled(train.id, part.id))
    rail.waits.progressed(part.number)
    return part


def _stand(rail: Railway, train: Train, body: Body) -> None:
    """Stand a train that holds nothing on some track."""
    placing.stand(rail, train, body)
    if rail.crossings.on_track:  # at once, so that no barrier opens while the train changes hands
        rail.crossings.review(train)


def _announce(rail: Railway, *trains: Train) -> None:
    """Say that some trains, which may be at a platform, are made up differently."""
    for train in trains:
        if train.duty.station is not None:
            rail.bus.notify(CallBegins(train, train.duty.station))
    rail.bus.notify(ServiceChanged())
