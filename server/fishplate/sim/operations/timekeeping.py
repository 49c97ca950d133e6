"""Keeping to a timetable: pacing a run, passing timed points, and standing long enough."""

from math import inf

from fishplate.scenarios.model import Drive
from fishplate.sim.core import chance
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.core.events import Passed
from fishplate.sim.dynamics.envelope import TIDY, Advice, Profile, advised, measured_from, reached
from fishplate.sim.dynamics.pacing import Leg, cruising_speed, in_hand
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.practice import Pacing


def pace(rail: Railway, train: Train, s: float, v: float) -> None:
    """Work out how a train that runs to time gets to its next timed point, unless it knows."""
    path, duty, practice = train.path, train.duty, train.duty.practice
    stop, steps = path.ends[-1], duty.itinerary.program.steps
    if practice is None or practice.driving == "fastest" or not path.elements[-1].stops:
        return
    if duty.pacing and duty.pacing.stop == stop:
        return
    points, end = _passing_points(rail, train, s, len(path.elements)), path.elements[-1].step
    at, due = stop, -inf
    for point, step in (*points, (stop, end)):
        if isinstance(order := steps[step].order, Drive) and order.due is not None:
            at, due = point, order.due
            break
    speed, coasts = inf, Advice()
    if (seconds := due + duty.shift_s - rail.clock.now / NS) > 0:
        changes = measured_from(_profile_to_stop(rail, train, s), stop)
        if duty.caution:
            changes = advised(changes, duty.caution, -stop)
        top, last = min(train.top_speed, duty.speed), steps[end].order
        start = s - stop + TIDY - TIDY, v + TIDY - TIDY
        leg: Leg = (
            train.traction,
            top,
            duty.rate,
            changes,
            *start,
            "runs_off" if isinstance(last, Drive) and not last.stop else "stops",
        )
        aim = leg, at - stop + TIDY - TIDY, in_hand(seconds)
        speed = cruising_speed(*aim)
        if speed < inf and practice.driving == "economic" and train.traction.forces:
            from fishplate.sim.dynamics.economy import advice

            coasts = advice(*aim)
    duty.set_pacing(Pacing(stop, speed, coasts))


def mark_passing_point(rail: Railway, train: Train, s: float) -> None:
    """Have a train attended to at the next passing point within its authority."""
    train.timer.drop_marks("pass")
    for at, step in _passing_points(rail, train, s, train.path.granted)[:1]:
        train.timer.add_mark((at, "pass", step))


def passed(rail: Railway, train: Train, index: int) -> None:
    """Report that a train's front is at the passing point of a step."""
    duty = train.duty
    step = duty.itinerary.program.steps[index]
    assert step.place is not None and isinstance(step.order, Drive)
    due = delay = None
    if step.order.due is not None:
        due = step.order.due + duty.shift_s
        duty.note_delay(delay := rail.clock.now / NS - due)
    duty.note_passed(index)
    duty.set_pacing(None)
    rail.bus.emit(
        Passed(train.id, step.place.name, *rail.point(train), step.place.station, due, delay)
    )
    rail.fleet.wake(train)


def must_stand_on(rail: Railway, train: Train) -> bool:
    """Keep a train that would end its stop for its least time, and then for any extra dwell."""
    duty, now = train.duty, rail.clock.now
    assert duty.stand is not None and duty.practice is not None
    if duty.stand.least_ns > now:
        duty.keep_standing("dwell", duty.stand.least_ns)
    elif duty.stand.overstays and duty.practice.dwell_delay:
        duty.note_overstay()
        stream = f"{train.id}:dwell:{duty.next_draw()}"
        if extra := nanoseconds(chance.draw(duty.practice.dwell_delay, rail.seed, stream)):
            duty.keep_standing("dwell_delay", now + extra)
            rail.dispatcher.overstays(train)
    return duty.ready_ns > now


def _profile_to_stop(rail: Railway, train: Train, s: float) -> Profile:
    path = train.path
    if rail.interlocking.settings.temporary_limits or train.duty.itinerary.program.caps:
        return rail.interlocking.profile(train, len(path.elements))
    path.forget_profile(s - train.length)
    planned = zip(path.planned, path.ends[path.granted :], strict=True)
    return path.profile + [c for e, end in planned if e.changes for c in e.profile(end)]


def _passing_points(rail: Railway, train: Train, s: float, until: int) -> list[tuple[float, int]]:
    """The positions and steps of those ahead of a train, on its elements before an index."""
    path, program, found = train.path, train.duty.itinerary.program, []
    for i in range(path.index_at(s), until) if program.passes else ():
        element = path.elements[i]
        if element.ends_step and path.ends[i] > reached(s) and element.step < len(program.steps):
            step = program.steps[element.step]
            if step.passing_point and step.place:
                network = rail.network  # the element may be left from another program
                here = network.geometry.point(network.geometry.spot(path.pose(path.ends[i])))
                poses = map(rail.infrastructure.point, network.fronts(step.place.spots))
                if any(abs(x - here[0]) + abs(y - here[1]) < 1e-3 for x, y in poses):
                    found.append((path.ends[i], element.step))
    return found
