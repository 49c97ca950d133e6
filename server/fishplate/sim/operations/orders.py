"""Carrying out a train's program, step by step, whenever it is at rest.

A new kind of order gets its branch in ``proceed``, which takes any other step for a drive.
"""

from math import inf

from fishplate.scenarios.model import Couple, Decouple, Drive, Spread, Wait
from fishplate.scenarios.programs.steps import Program, Step, locomotives
from fishplate.sim.core import chance
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.core.events import Arrived, Left, OrderFailed
from fishplate.sim.interlocking.refusals import AwaitingPartner
from fishplate.sim.operations import coupling, placing, timekeeping, yard
from fishplate.sim.operations.notices import (
    AboutToLeave,
    CallBegins,
    ReadyToDepart,
    ServiceChanged,
)
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.activity import IDLE, DrawingUp, Dwelling, Shunting

_GONE = "the train to couple to has gone"


def proceed(rail: Railway, train: Train) -> None:
    """Take a standing train through its steps until one needs time to pass."""
    duty, now = train.duty, rail.clock.now
    program = duty.itinerary.program
    if duty.rate is not None:
        _set_rate(train, None)
    while (step := duty.step) and now >= duty.ready_ns and train.path.elements:
        if duty.activity is not IDLE:
            if type(duty.activity) is not Dwelling:
                return
            _next_step(train)  # it has been waited out
        elif program.repeat_from is not None and _goes_round(rail, train):
            fail(rail, train, "the program repeats, but no time passes in it")
        elif step.do == "wait":
            _wait(rail, train, step)
        elif step.do == "turn":
            _next_step(train)
            placing.turn(rail, train)
        elif step.do == "uncouple" or step.do == "decouple":
            _decouple(rail, train, step)
        elif (duty.stand and timekeeping.must_stand_on(rail, train)) or (
            duty.station and ReadyToDepart in rail.bus.heard and _kept_at_platform(rail, train)
        ):
            return
        elif step.do == "leave":
            leave(rail, train)
        elif step.do == "couple":
            if not _approach(rail, train, step):
                return
        else:
            set_off(rail, train, step)
            if program.couples and duty.driving:
                call_on(rail, train)


def set_off(rail: Railway, train: Train, step: Step) -> None:
    """Begin a drive. A train that is already moving keeps its braking rate until it stops."""
    duty, order = train.duty, step.order
    if not train.formation.traction.powered:
        fail(rail, train, "it has no locomotive")
        return
    speed, rate = (order.speed, order.accel) if isinstance(order, Drive) else (None, None)
    duty.begin_drive(inf if duty.itinerary.program.caps else speed or inf)
    if isinstance(order, Drive) and order.name:
        duty.take_name()
    if not train.motion.moving:
        duty.owe("depart")
        if rate != duty.rate:
            _set_rate(train, rate)


def arrive(rail: Railway, train: Train, short: float = 0.0) -> None:
    """End a drive: the train stands at its stop, or some metres ``short`` of it."""
    duty, last = train.duty, train.path.last_granted
    step, station = duty.itinerary.program.steps[last.step], None
    error = None if train.controls.target is None else short
    if step.do != "drive":
        duty.become(IDLE)
        duty.go_to(last.step)
    else:
        _next_step(train, last.step)
    if step.place is not None:
        due = delay = None
        if step.place.station is not None and not (duty.yard_work and duty.shunting):
            duty.call_at(station := step.place.station)
        if isinstance(step.order, Drive) and step.order.due is not None:
            due = step.order.due + duty.shift_s
            duty.note_delay(delay := rail.clock.now / NS - due)
        x, y = (not short and rail.infrastructure.stop_point(last.way, last.end)) or rail.point(
            train
        )
        rail.bus.emit(Arrived(train.id, step.place.name, x, y, station, due, delay, error))
    if duty.practice:
        duty.begin_stand(rail.clock.now)
    if step.do != "drive":
        _meet(rail, train, step)
        return
    if duty.yard_work and not duty.shunting:
        duty.set_yard_work(None)
    if station is not None and CallBegins in rail.bus.heard:
        rail.bus.notify(CallBegins(train, station))


def call_on(rail: Railway, train: Train) -> None:
    """Let a drive that a ``couple`` follows end in the section where the other train stands.

    If that train is on the very place, or bars the way to it, the drive is left out.
    """
    duty = train.duty
    program = duty.itinerary.program
    if not program.couples:
        return
    index = program.beyond_vias[duty.index]
    drive, after = program.steps[index], program.after(index)
    if drive.do != "drive" or duty.partner is not None:
        return
    index, count = after, len(program.steps)
    while index < count and program.steps[index].do == "wait":
        index = program.after(index)
    order = program.steps[index].order if index < count else None
    if not isinstance(order, Couple):
        return
    other = coupling.in_destination(rail, train, drive, order)
    if other is not None and coupling.can_draw_up(rail, train, other):
        placing.give_back(rail, train)
        if coupling.stops_short_of(rail, train, drive, other):
            _seek(rail, train, other)
        else:
            duty.become(IDLE)
            duty.go_to(after)
            placing.give_back(rail, train)
            if train.motion.moving:
                take_up(rail, train)
        train.decide(rail.clock.now)


def take_up(rail: Railway, train: Train) -> None:
    """Begin a moving train's first step without stopping, if that takes it somewhere."""
    step = train.duty.step
    if step is not None and step.do in ("via", "drive"):
        set_off(rail, train, step)
    elif step is not None and step.do == "couple":
        other = _sought(rail, train, step)
        if other is not None and coupling.ready(rail, train, other):
            _draw_up(rail, train, step, other)


def fail(rail: Railway, train: Train, why: str) -> None:
    """Stop a program that cannot go on, and say so. A ``couple`` first starts again."""
    if train.duty.driving and isinstance(train.duty.yard_work, DrawingUp):
        lose_partner(rail, train)
        if not _goes_round(rail, train):
            return
    placing.give_back(rail, train)
    train.duty.fail(why)
    rail.bus.emit(OrderFailed(train.id, why))
    rail.bus.notify(ServiceChanged())


def follow(rail: Railway, moved: Train) -> None:
    """Have the trains that were making for one that has been moved look for it where it is now."""
    for train in coupling.seekers(rail, moved):
        if train.duty.shunting:
            train.duty.retry()
            placing.give_back(rail, train)
        else:
            lose_partner(rail, train)
            if train.motion.moving:
                take_up(rail, train)
        train.decide(rail.clock.now)


def lose_partner(rail: Railway, train: Train) -> None:
    """Have a train stop making for one that is no longer there. A shunt's moves go on."""
    duty = train.duty
    placing.give_back(rail, train)
    if duty.driving and not duty.shunting:
        duty.become(IDLE)
    duty.set_yard_work(Shunting(None) if duty.shunting else None)
    if not duty.shunting and coupling.will_not_be_back(rail, train, duty.step):
        _skip(rail, train, _GONE)
    train.decide(rail.clock.now)


def leave(rail: Railway, train: Train, *, removed: bool = False) -> None:
    """Take a train off the network."""
    now = rail.clock.now
    rail.bus.notify(AboutToLeave(train))
    odometer = train.motion.odometer(now)
    rail.bus.emit(Left(train.id, odometer, *train.energy(now), removed))
    placing.take_off(rail, train)
    rail.bus.notify(ServiceChanged())


def _goes_round(rail: Railway, train: Train) -> bool:
    """Count a step that begins, and say whether too many have with no time passing."""
    return train.duty.count_step(rail.clock.now) > 3 * len(train.duty.itinerary.program.steps) + 8


def _set_rate(train: Train, rate: float | None) -> None:
    train.duty.set_rate(rate)
    train.motion.expire_envelope()


def _next_step(train: Train, after: int | None = None) -> None:
    duty = train.duty
    duty.finish_step(duty.index if after is None else after)
    if duty.step is None:
        train.controls.demand(None)  # a client's speed was for the program, and ends with it


def _wait(rail: Railway, train: Train, step: Step) -> None:
    assert isinstance(step.order, Wait)
    duty, seconds, until = train.duty, step.order.seconds, step.order.until
    if isinstance(seconds, Spread):
        seconds = chance.draw(seconds, rail.seed, f"{train.id}:{duty.next_draw()}")
    until_ns = rail.clock.now + nanoseconds(seconds)
    if until is not None:
        duty.book_departure(until + duty.shift_s)
        until_ns = max(until_ns, nanoseconds(until + duty.shift_s))
    duty.become(Dwelling(until_ns))
    if duty.stand and duty.stand.least_ns > until_ns:
        steps, index = duty.itinerary.program.steps, duty.index + 1
        if index < len(steps) and steps[index].do == "drive":  # nothing happens between the two
            timekeeping.must_stand_on(rail, train)


def _decouple(rail: Railway, train: Train, step: Step) -> None:
    order, vehicles = step.order, train.traction.vehicles
    after = order.after if isinstance(order, Decouple) else locomotives(vehicles)
    if not 0 < after < len(vehicles):
        fail(rail, train, f"it cannot decouple after vehicle {after} of {len(vehicles)}")
        return
    _next_step(train)
    if isinstance(order, Decouple):
        name = order.id and order.id + train.member
        yard.decouple(rail, train, after, name, Program.of(order.program))
    else:
        yard.leave_wagons(rail, train)


def _kept_at_platform(rail: Railway, train: Train) -> bool:
    rail.bus.notify(ReadyToDepart(train))
    return train.duty.ready_ns > rail.clock.now


def _approach(rail: Railway, train: Train, step: Step) -> bool:
    """Couple to the train that a step means, or set off for it. False if it must wait."""
    other = _sought(rail, train, step)
    awaited = isinstance(train.waiting.refusal, AwaitingPartner) and train.waiting.refusal.blockers
    if (other is None and coupling.commanded(step)) or (
        awaited and coupling.will_not_be_back(rail, train, step)
    ):
        _skip(rail, train, _GONE)
        return True
    if other is not None and coupling.ready(rail, train, other):
        if yard.joined(rail, train, other):
            _join(rail, train, other)
            return True
        if _draw_up(rail, train, step, other):
            return True
    refusal = AwaitingPartner(None if other is None else other.number)
    if refusal != train.waiting.refusal:  # the other may have waited for this one to get so far
        rail.waits.progressed(train.number)
    rail.waits.refuse(train, rail.waits.listen(train, refusal))
    if other is not None and other.duty.driving:
        call_on(rail, other)
    return False


def _sought(rail: Railway, train: Train, step: Step) -> Train | None:
    assert isinstance(step.order, Couple)
    name = step.order.train
    return coupling.neighbour(rail, train) if name is None else coupling.named(rail, train, name)


def _seek(rail: Railway, train: Train, other: Train) -> None:
    train.duty.set_yard_work(DrawingUp(other.number))
    other.duty.note_sought()
    if rail.interlocking.drop_overlaps(other):
        rail.dispatcher.replan(other)
    rail.dispatcher.replan(train)


def _draw_up(rail: Railway, train: Train, step: Step, other: Train) -> bool:
    """Set off for another train, if it can be reached."""
    if not (
        train.traction.powered and coupling.can_draw_up(rail, train, other, train.path.authority)
    ):
        return False
    _seek(rail, train, other)
    rail.waits.end(train)
    placing.give_back(rail, other)
    set_off(rail, train, step)
    return True


def _meet(rail: Railway, train: Train, step: Step) -> None:
    """End a drive up to another train."""
    other = rail.partner_of(train)
    if other is not None and yard.joined(rail, train, other):
        _join(rail, train, other)
    elif step.do == "couple":
        lose_partner(rail, train)
    elif other is None:
        train.duty.set_yard_work(None)
        _skip(rail, train, "its wagons have gone")
    else:
        fail(rail, train, "its wagons are no longer where it left them")


def _skip(rail: Railway, train: Train, why: str) -> None:
    """Go on with the program without a coupling that can never be made."""
    rail.bus.emit(OrderFailed(train.id, why))
    _next_step(train)
    placing.give_back(rail, train)


def _join(rail: Railway, train: Train, other: Train) -> None:
    """Couple two trains that touch. That fulfils the other's ``couple`` too, if it is at one."""
    if why := coupling.hindrance(rail, train, other):
        if not train.duty.shunting:
            train.duty.set_yard_work(None)
        fail(rail, train, why)
        return
    mutual = coupling.awaits(rail, other, train)
    for party in (train, other) if mutual else (train,):
        _next_step(party)
    keeper = train if train.duty.shunting else coupling.keeper(train, other, mutual=mutual)
    yard.couple(rail, keeper, other if keeper is train else train)
