"""Trains entering the network: each at its time, as soon as its place is free and safe."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec import structs

from fishplate.scenarios.model import Spread, TrainSpec
from fishplate.scenarios.programs.itinerary import Placement, starting_placements
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.core import chance
from fishplate.sim.core.clock import NEVER, nanoseconds
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.events import Entered
from fishplate.sim.dynamics.traction import Rates, traction_of
from fishplate.sim.interlocking.refusals import NoRoom, Occupied
from fishplate.sim.operations import placing
from fishplate.sim.operations.driver import wait_until
from fishplate.sim.operations.notices import AboutToEnter, CallBegins
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.activity import IDLE, Entering
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.duty import Duty
from fishplate.sim.train.formation import Carriage, Formation, seats_of
from fishplate.sim.train.practice import Practice
from fishplate.sim.train.timer import Timer
from fishplate.sim.train.waiting import Refusal

MOST_AHEAD = 1000
"""How many trains of a flow beyond the next a command can name."""


def add_source(rail: Railway, spec: TrainSpec) -> Train | None:
    """Schedule a train or flow, and return its first train."""
    number = rail.fleet.take_numbers()
    rail.sources.add(number, spec, rail.clock.now)
    return make_next(rail, number)


def make_next(rail: Railway, number: int) -> Train | None:
    """Make the next train of a source, unless it has no more, or one is waiting already."""
    if rail.sources.by_number[number].waiting:
        return None
    n = rail.sources.take(number)
    return None if n is None else _enrol(rail, _member(rail, number, n))


def foreseen(rail: Railway, name: str) -> Train | None:
    """A train of a flow that has not been made yet, as it will be. It is no part of the world."""
    flow, _, digits = name.rpartition(".")
    n = int(digits) if digits.isdecimal() and len(digits) < 10 else -1
    for number, source in rail.sources.by_number.items() if name == f"{flow}.{n}" else ():
        spec = source.spec
        if spec.id == flow and spec.every and source.made <= n < (spec.count or n + 1):
            if n > source.made + MOST_AHEAD:
                message = f"{name} is more than {MOST_AHEAD:,} trains beyond the next of its flow"
                raise Refused("limit", message)
            return _member(rail, number, n)
    return None


@contextmanager
def engaging(rail: Railway, trains: Sequence[Train], *, keep: bool = True) -> Iterator[list[Train]]:
    """Some trains, with any that is only ``foreseen`` made, and all before it in its flow.

    Unless ``keep``, or if the block raises, the world is then left as it was.
    """
    fleet, made = rail.fleet, list[Train]()
    first_number = fleet.next_number
    for train in trains:
        while not fleet.find(train.id):
            number = source_of(train)
            made.append(_member(rail, number, rail.sources.take(number) or 0))
            fleet.take_numbers(1 + len(train.formation.carriages))
            fleet.expect(made[-1])
    kept = False
    try:
        yield [fleet.find(train.id) or train for train in trains]
        kept = keep
    finally:
        for train in made:
            if kept:
                _set_timer(rail, train)
            else:
                fleet.remove(train)
                rail.sources.give_back(source_of(train))
        if made and not kept:
            fleet.give_back_numbers(first_number)


def _enrol(rail: Railway, train: Train) -> Train:
    rail.fleet.take_numbers(1 + len(train.formation.carriages))
    rail.fleet.expect(train)
    _set_timer(rail, train)
    return train


def _set_timer(rail: Railway, train: Train) -> None:
    now = rail.clock.now
    if train.member not in ("", ".0") and is_due(rail, train):
        rail.dispatcher.expect(train)
        now += 1  # a flow that is overdue must not do all its work in one instant
    train.timer.set(rail.clock, max(rail.dispatcher.outlook.heard_of(train), now))


def _member(rail: Railway, number: int, n: int) -> Train:
    """A source's train, with the numbers that are next to be taken."""
    source, fleet = rail.sources.by_number[number], rail.fleet
    spec = source.spec
    member = "" if spec.every is None else f".{n}"
    name = spec.id + member
    while fleet.find(name):
        name += "'"
    shift = n * (spec.every or 0.0)
    late = chance.draw(spec.depart_delay, rail.seed, f"{name}:depart") if spec.depart_delay else 0.0
    booked = min(source.first_ns + nanoseconds(shift), NEVER)
    due = min(booked + nanoseconds(late), NEVER)

    key = ("source", number)
    if key not in rail.memo:
        itinerary = rail.itinerary(_program(rail, spec))
        places = tuple(starting_placements(rail.network, spec))
        rail.memo.keep(key, (itinerary, seats_of(spec), places, Practice.of(spec)))
    itinerary, seats, places, practice = rail.memo[key]
    share, mean = spec.performance, rail.scenario.gradient == "mean"
    if isinstance(share, Spread):  # to a per cent, so that trains share what is remembered
        share = round(chance.draw(share, rail.seed, f"{name}:performance"), 2) or 1.0
    traction = traction_of(
        spec.vehicles, Rates(spec.accel, spec.decel, spec.max_speed, share, mean)
    )
    first = fleet.next_number
    carriages = tuple(Carriage(*pair) for pair in enumerate(seats, first + 1))
    return Train(
        first,
        name,
        Formation(traction, carriages, traction.length),
        Duty(
            itinerary,
            Entering(number, due, places, spec.short_notice),
            shift_s=shift,
            booked_ns=booked,
            name=spec.name,
            station=spec.station,
            practice=practice,
            rolling=spec.depart_speed,
        ),
        Controls(
            spec.priority, spec.auto_drive, spec.auto_switch, stop_tolerance=spec.stop_tolerance
        ),
        Timer(first),
        member,
    )


def _program(rail: Railway, spec: TrainSpec) -> Program:
    """Those of a scenario's own tables are made once for all its worlds."""
    kept = rail.infrastructure.kept
    if Program not in kept:
        kept[Program] = {
            id(own): Program.of(own.program, own.repeat) for own in rail.scenario.trains
        }
    return kept[Program].get(id(spec)) or Program.of(spec.program, spec.repeat)


def draw_again(rail: Railway) -> None:
    """Under a new seed, draw how late the trains are that have yet to be ready to enter."""
    now = rail.clock.now
    for train in rail.fleet.entering.values():
        activity, booked = train.duty.activity, train.duty.booked_ns
        spread = rail.sources.by_number[source_of(train)].spec.depart_delay
        if spread and isinstance(activity, Entering) and activity.due_ns > now:
            streams = (f"{train.id}:depart{n or ''}" for n in range(chance.REDRAWS))
            dues = (booked + nanoseconds(chance.draw(spread, rail.seed, each)) for each in streams)
            due = next((due for due in dues if due > now), activity.due_ns)
            train.duty.become(structs.replace(activity, due_ns=due))
            train.timer.set(rail.clock, min(train.timer.due_ns, due))


def source_of(train: Train) -> int:
    """The number of the source of a train that has yet to enter."""
    assert isinstance(train.duty.activity, Entering)
    return train.duty.activity.source


def is_due(rail: Railway, train: Train) -> bool:
    """Whether a train has yet to enter, though its time has come."""
    activity = train.duty.activity
    return isinstance(activity, Entering) and activity.due_ns <= rail.clock.now


def placements(train: Train) -> list[Placement]:
    """How a train that has yet to enter could stand, leaving out where its program cannot run."""
    assert isinstance(train.duty.activity, Entering)
    places, itinerary = train.duty.activity.places, train.duty.itinerary
    return [place for place in places if itinerary.works(0, place)] or list(places)


def attend(rail: Railway, train: Train) -> None:
    """Have a train that has yet to enter planned, or if it is due try to put it on the network."""
    activity = train.duty.activity
    assert isinstance(activity, Entering)
    if rail.clock.now < activity.due_ns or not train.waiting.refusal:
        rail.dispatcher.expect(train)
    if rail.clock.now < activity.due_ns:
        train.timer.set(rail.clock, activity.due_ns)
    elif not try_to_enter(
        rail, train, rail.dispatcher.admit(train, partial(_obstruction, rail, train))
    ):
        train.timer.set(rail.clock, wait_until(rail, train))


def try_to_enter(rail: Railway, train: Train, answer: Placement | Refusal | None = None) -> bool:
    """Put a train where the dispatcher's answer says, or without one on its first free place."""
    if answer is None:
        refusals = []
        for answer in placements(train):
            if (refusal := _obstruction(rail, train, answer)) is None:
                break
            refusals.append(refusal)
        else:
            blockers = dict.fromkeys(number for refusal in refusals for number in refusal.blockers)
            answer = NoRoom(refusals[0], tuple(blockers))  # type: ignore[arg-type]
    if isinstance(answer, Refusal):
        if answer.reason != "crossing":
            rail.crossings.release_all(train)
        rail.waits.refuse(train, answer)
        return False
    placing.stand(rail, train, answer.body)
    _entered(rail, train)
    return True


def _obstruction(rail: Railway, train: Train, placement: Placement) -> Refusal | None:
    """Why it would not be safe to put a train on some track."""
    spans = placement.body.spans(rail.network)
    for section in (s for span in spans for s in rail.infrastructure.sections.on(*span)):
        for other, _ in rail.interlocking.locks.occupants(section):
            return rail.waits.listen(train, Occupied(other.number, section))
    return rail.crossings.request_spans(train, spans) if rail.crossings.on_track else None


def _entered(rail: Railway, train: Train) -> None:
    source = source_of(train)
    station = rail.sources.by_number[source].spec.station
    rail.bus.notify(AboutToEnter(train, source))
    rail.fleet.admit(train)
    train.duty.become(IDLE)
    train.duty.call_at(station)
    train.duty.begin_stand(rail.clock.now)
    rail.bus.emit(Entered(train.id, station))
    rail.waits.progressed(train.number)
    rail.sources.note_gone(source)
    make_next(rail, source)
    if station is not None:
        rail.bus.notify(CallBegins(train, station))
