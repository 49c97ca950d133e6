"""From a snapshot to the world that it describes."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from msgspec import msgpack, structs

from fishplate.scenarios.model import Scenario
from fishplate.scenarios.programs.itinerary import Itinerary, starting_placements
from fishplate.sim.dynamics.traction import Rates, Traction, traction_of
from fishplate.sim.infrastructure import Element
from fishplate.sim.interlocking.refusals import NoWayThrough
from fishplate.sim.operations import Railway
from fishplate.sim.operations.books import DisruptionBook, Meeting, Pending
from fishplate.sim.operations.sources import Source, Sources
from fishplate.sim.operations.tally import Tally
from fishplate.sim.storage import schema, working
from fishplate.sim.storage.checks import check_rates
from fishplate.sim.traffic import Dispatcher, Schedule
from fishplate.sim.train import Train, activity
from fishplate.sim.train.controls import Controls
from fishplate.sim.train.duty import Duty
from fishplate.sim.train.formation import Carriage, Formation
from fishplate.sim.train.practice import Practice, Stand
from fishplate.sim.train.signs import SignsRead
from fishplate.sim.train.timer import Timer
from fishplate.sim.train.trajectory import Trajectory
from fishplate.sim.train.waiting import Waiting
from fishplate.track import Body

if TYPE_CHECKING:
    from fishplate.sim.people import People

_NIL = msgpack.encode(None)


def load(
    scenario: Scenario, data: bytes, version: int, seed: int | None
) -> tuple[Railway, People | None]:
    """The railway and the people of a snapshot in some version of the format.

    If its working state cannot be used, every train's timer falls due at once.
    """
    if version == 1:
        from fishplate.sim.storage import format1

        snapshot = format1.migrate(scenario, data)
    else:
        snapshot = msgpack.decode(data, type=schema.Snapshot)
    stored, kernel, dispatcher = snapshot.railway, snapshot.working, snapshot.dispatcher
    pending = (each for each, _, _ in stored.disruptions.pending.values())
    check_rates(scenario, (source.spec for source in stored.sources.values()), pending)
    versions, exact = (kernel and kernel.version, dispatcher and dispatcher.version), None
    if kernel and dispatcher and versions == (working.VERSION, Dispatcher.VERSION):
        state, plans = msgpack.decode(dispatcher.data, type=tuple[bytes, bytes])
        exact = msgpack.decode(kernel.data, type=working.Working), state, plans
    return build(scenario, stored, seed, exact)


def build(
    scenario: Scenario,
    stored: schema.Railway,
    seed: int | None,
    exact: tuple[working.Working, bytes, bytes | Schedule] | None,
) -> tuple[Railway, People | None]:
    """The same from the schema, and from any working state of the kernel and the dispatcher."""
    stored.seed = stored.seed if seed is None else seed
    rail = _empty_railway(scenario, stored)
    people = _people(rail, stored)
    tractions = [
        traction_of(stock.vehicles, Rates(*stock.rates, stock.performance, stock.mean_gradient))
        for stock in stored.stock
    ]
    itineraries = [rail.itinerary(program) for program in stored.programs]
    trains = [
        _train(rail, train, tractions[train.stock], itineraries[train.work.program])
        for train in stored.trains
    ]
    if exact:
        _resume(rail, stored, trains, exact[0])
        rail.dispatcher.restore(*exact[1:])
    else:
        _rebuild(rail, stored, trains)
        rail.dispatcher.restart(stored.orders)
        if people:
            people.rearm()
    return rail, people


def _empty_railway(scenario: Scenario, stored: schema.Railway) -> Railway:
    totals, lineside, disruptions = stored.totals, stored.lineside, stored.disruptions
    waiting = Counter(t.work.source for t in stored.trains if t.work.activity == "entering")
    sources = {n: Source(s.spec, s.first, s.made, waiting[n]) for n, s in stored.sources.items()}
    rail = Railway(
        scenario,
        stored.seed,
        stored.now,
        next_number=stored.next_number,
        revision=lineside.revision,
        sources=Sources(sources, totals.last_departure),
        tally=Tally(totals.entered, totals.left, totals.max_delay_s),
        disruptions=DisruptionBook(
            {number: Pending(*each) for number, each in disruptions.pending.items()},
            disruptions.active,
            disruptions.paused,
            dict.fromkeys(disruptions.ids),
        ),
        connections={index: Meeting(*each) for index, each in stored.connections.items()},
    )
    plant, active = rail.infrastructure, disruptions.active.values()
    rail.interlocking.settings.restore(
        {plant.toes[name]: leg for name, leg in lineside.switches.items()},
        [plant.toes[name] for name in lineside.manual],
        [plant.signal_numbers[name] for name in lineside.held],
        {plant.signal_numbers[name]: metres for name, metres in lineside.red_ranges.items()},
        lineside.closed,
        [plant.signal_numbers[each.signal] for each in active if each.signal],
        [(span, each.speed) for each in active if each.speed for span in each.spans],
    )
    for number, sign in lineside.signs.items():
        rail.signs.put_up(number, sign.id or "", sign)
    for cycle in stored.deadlocks:
        rail.deadlocks.add(cycle)
    rail.crossings.restore({t.number: t.position.crossings for t in stored.trains if t.position})
    return rail


def _people(rail: Railway, stored: schema.Railway) -> People | None:
    if bytes(stored.people) in (b"", _NIL):
        return None
    from fishplate.sim.people import People
    from fishplate.sim.people.state import StoredPeople

    people = msgpack.decode(stored.people, type=StoredPeople)
    check_rates(rail.scenario, (flow.spec for flow in people.state.flows), ())
    return People(rail, people)


def _train(rail: Railway, stored: schema.Train, traction: Traction, itinerary: Itinerary) -> Train:
    """A train with all that the schema says of it, but for its path."""
    asked, at = stored.overrides, stored.position
    carriages = (
        Carriage(n, seats, Rates(*own) if own else None) for n, seats, own in stored.carriages
    )
    motion = Trajectory()
    if at is not None:
        segment = rail.clock.now, at.odometer, at.speed, 0.0, 0.0, at.speed
        energy = at.traction_energy, at.braking_energy
        motion = Trajectory(segment, (), 0.0, *energy, at.moving, at.stalled)
    return Train(
        stored.number,
        stored.id,
        Formation(traction, tuple(carriages), traction.length),
        _duty(rail, stored.work, itinerary),
        Controls(
            asked.priority,
            asked.auto_drive,
            asked.auto_switch,
            asked.target_speed,
            asked.throttle,
            asked.easing,
            asked.max_speed,
            asked.stop_tolerance,
        ),
        Timer(stored.number),
        stored.member,
        stored.split_off,
        stored.splits,
        motion=motion,
        signs=SignsRead(asked.sign_speed, reached=asked.signs_reached, ignored=asked.signs_ignored),
    )


def _duty(rail: Railway, work: schema.Work, itinerary: Itinerary) -> Duty:
    source = rail.sources.by_number[work.source] if work.activity == "entering" else None
    places = tuple(starting_placements(rail.network, source.spec)) if source else ()
    short_notice = bool(source and source.spec.short_notice)
    activities: dict[str, activity.Activity] = {
        "entering": activity.Entering(work.source, work.until, places, short_notice),
        "idle": activity.IDLE,
        "dwelling": activity.Dwelling(work.until),
        "starting": activity.STARTING,
        "running": activity.RUNNING,
        "failed": activity.Failed(work.failure),
    }
    drawing_up = None if work.partner is None else activity.DrawingUp(work.partner)
    return Duty(
        itinerary,
        activities[work.activity],
        work.step,
        work.shift_s,
        work.station,
        activity.Hold(*work.hold, work.hold_cause) if work.hold else None,
        activity.Shunting(work.partner) if work.shunting else drawing_up,
        draws=work.draws,
        delay_s=work.delay_s,
        due_out_s=work.due_out_s,
        next_start=work.next_start,
        speed=work.speed,
        rate=work.rate,
        booked_ns=work.until * bool(source) if work.booked is None else work.booked,
        name=work.name,
        practice=Practice(*work.practice) if work.practice else None,
        stand=Stand(*work.stand) if work.stand else None,
        rolling=source.spec.depart_speed if source else 0.0,
    )


def _enrol(rail: Railway, stored: schema.Railway, trains: list[Train]) -> None:
    for train in trains:
        rail.fleet.expect(train)
    for number in stored.order_of_entry:
        rail.fleet.admit(rail.fleet.by_number[number])


def _resume(
    rail: Railway, stored: schema.Railway, trains: list[Train], saved: working.Working
) -> None:
    """Go on exactly from the working state."""
    replace = structs.replace
    trains = [
        replace(
            train,
            path=own.path,
            motion=own.motion,
            timer=own.timer,
            waiting=Waiting(*own.waiting),
            signs=replace(train.signs, stop_at=own.sign_stop),
            duty=replace(
                train.duty,
                wants_to_move=own.wants_to_move,
                sought=own.sought,
                steps_begun=own.steps_begun,
                pacing=own.pacing,
                caution=own.caution,
            ),
        )
        for train, own in zip(trains, saved.trains, strict=True)
    ]
    _enrol(rail, stored, trains)
    if saved.has_priorities:
        rail.fleet.note_priority()
    for train in rail.fleet.on_track.values():
        rail.interlocking.restore(train)
    rail.interlocking.locks.restore_shared(saved.shared)
    if times := rail.interlocking.route_setting:
        times.restore(saved.recently_freed)
    waiting = [rail.fleet.by_number[number] for number in saved.waiting]
    rail.waits.restore(waiting, saved.for_section, saved.for_train)
    rail.clock.restore(saved.agenda, stored.reminders)


def _rebuild(rail: Railway, stored: schema.Railway, trains: list[Train]) -> None:
    """Stand each train where the schema says, and have it look round."""
    _enrol(rail, stored, trains)
    clock = rail.clock
    clock.restore({}, stored.reminders)
    for train, described in zip(trains, stored.trains, strict=True):
        if described.position is None:
            train.timer.set(clock, rail.dispatcher.outlook.heard_of(train))
            continue
        rail.interlocking.restore_path(train, *_elements(rail, train, described.position))
        if partner := rail.partner_of(train):
            partner.duty.note_sought()
        for until in set(train.signs.ignored.values()):
            clock.alarm(until, "heed_signs", train.number)
        train.decide(clock.now)
        rail.fleet.wake(train)
    for cycle in stored.deadlocks:
        for number, ahead in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            rail.waits.refuse(rail.fleet.by_number[number], NoWayThrough((ahead,)))
            rail.fleet.wake(rail.fleet.by_number[number])


def _elements(
    rail: Railway, train: Train, position: schema.Position
) -> tuple[list[Element], list[Element]]:
    """The elements under a train, and those of its authority."""
    elements, spans = rail.infrastructure.elements, position.under
    body = Body(tuple(way for way, _, _ in spans), spans[-1][2], train.length)
    path = elements.under(body, train.duty.index, ends_step=False)
    under = len(path)
    for stretch in position.authority:
        path += elements.along([stretch.span], path[-1], train.length, stretch.step)
        last = path[-1]
        last.step, last.ends_step, last.stops = stretch.step, stretch.ends_step, stretch.stops
    path[-1].may_wait = True
    return path[:under], path[under:]
