"""Putting a train on the track, turning it, giving back what it does not need, taking it off."""

from fishplate.sim.core.events import Turned
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.infrastructure import Element
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Body


def stand(rail: Railway, train: Train, body: Body) -> None:
    """Stand a train that holds nothing on some track, and set the switches under it."""
    key = (body, train.duty.index)
    under: list[Element] | None = rail.memo.get(key)
    if under is None:
        under = rail.infrastructure.elements.under(body, train.duty.index, ends_step=False)
        rail.memo.keep(key, under)
    rail.interlocking.place(train, under, body.length)
    rail.dispatcher.placed(train)
    train.signs.take_reached()
    train.timer.drop_marks("sign")
    if train.waiting.refusal is not None:
        rail.waits.end(train)
    rail.fleet.note_new_segment(train)
    rail.fleet.wake(train)


def place(rail: Railway, train: Train, body: Body) -> None:
    """Stand a train on some track, wherever it was before."""
    rail.interlocking.vacate(train)
    stand(rail, train, body)


def turn(rail: Railway, train: Train) -> None:
    """Let the other end of a standing train lead."""
    note_progress(rail, train)
    body = train.path.body(rail.network, train.motion.start, train.length).turned(rail.network)
    train.reform(train.formation.turned())
    train.duty.note_turn()
    place(rail, train, body)
    rail.bus.emit(Turned(train.id))


def note_progress(rail: Railway, train: Train) -> None:
    """Make a train's step the one that it will be at when it stops, before its path is cut back.

    That keeps it from going back to the ``via`` places that it has passed.
    """
    if train.duty.running:
        path, front = train.path, reached(train.stopping_point(rail.clock.now))
        index = min(path.index_at(front + 2 * TOUCH_M), path.granted - 1)
        element = path.elements[index]
        finished = element.ends_step and not element.stops and front >= path.ends[index]
        train.duty.go_to(element.serves(train.duty.index) + finished)


def give_back(rail: Railway, train: Train) -> None:
    """Leave a train only the authority that it needs to stop, and plan on from there."""
    note_progress(rail, train)
    rail.interlocking.retract(train, train.stopping_point(rail.clock.now))
    rail.dispatcher.replan(train)
    train.path.end_at_step(train.duty.index)
    train.path.choose([])
    rail.waits.end(train)
    rail.fleet.wake(train)


def take_off(rail: Railway, train: Train) -> None:
    """Remove a train from the world."""
    rail.crossings.release_all(train)
    if train.on_track:
        rail.interlocking.vacate(train)
    rail.waits.end(train)
    rail.dispatcher.forget(train)
    rail.interlocking.remove(train)
    rail.fleet.remove(train)
