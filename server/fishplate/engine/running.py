"""Running a world flat out, to a time or to its end."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, Literal, NamedTuple, cast

from fishplate.engine.engine import Engine, Listener
from fishplate.engine.faults import REFUSALS
from fishplate.engine.stuck import find_stuck
from fishplate.protocol.replies import Explanation, Summary
from fishplate.sim.core.clock import NS, nanoseconds

Progress = Callable[[float, float], None]
Ending = Literal["until", "finished", "stuck", "deadlock", "time_limit", "recording"]

ENDINGS: dict[Ending, str] = {
    "until": "the time to stop was reached",
    "finished": "nothing was left to happen",
    "stuck": "trains were stuck, and nothing else was left to happen",
    "deadlock": "nothing but a deadlock was left",
    "time_limit": "24 hours had passed since the last departure or booked arrival",
    "recording": "the recording ends there",
}
SLICE_S = 0.05
"""How often a flat-out run hands on its events and reports its progress."""
_DAY = 24 * 3600 * NS


class Outcome(NamedTuple):
    """How a run ended."""

    summary: Summary
    ended: Ending


def run(
    engine: Engine,
    until: float | None = None,
    *,
    on_events: Listener | None = None,
    on_progress: Progress | None = None,
) -> Outcome:
    """Run to the clock time ``until``, else to the scenario's, else to the end.

    The end is when nothing is left to happen, or at the latest 24 hours after the last departure
    or timed command, or after the last arrival that a train is still due for
    (with an endless flow, after the start).

    ``on_events`` hears the events that follow. For those of the present instant, such as the
    trains' first entries, see ``engine.fresh_events``.
    ``on_progress`` is told now and then the time, and the time that it is heading for.
    """
    until = engine.scenario.until if until is None else until
    if on_events is not None:
        engine.listeners.append(on_events)
    try:
        if until is None:
            ended = _to_the_end(engine, on_progress)
        else:
            end = min(nanoseconds(until), engine.horizon)
            while engine.world.now < end:
                _slice(engine, end, None, on_progress)
            ended = "until"
    finally:
        if on_events is not None:
            engine.listeners.remove(on_events)
    return Outcome(engine.summary(), ended)


def stuck_trains(engine: Engine) -> dict[str, Explanation]:
    """By id, why each train is stuck that stands short of its goal or cannot enter."""
    if engine.world.disruptions.will_end:  # they may free a train, or hide what holds it
        engine = Engine(engine)
        with engine.world.rail.dispatcher.unhurried():
            engine.world.disruptions.end_early()
            engine.world.settle()
    explain = cast(Callable[[str], Explanation], engine.handlers.explain)
    return find_stuck(engine, {train: explain(train) for train in engine.world.standing()})


def _to_the_end(engine: Engine, on_progress: Progress | None) -> Ending:
    world = engine.world
    times = [engine.scenario.start, *(command.time for command in engine.scenario.commands)]
    last = nanoseconds(max(times))
    while (timed := engine.commands_to_come) and world.now < engine.horizon:
        _slice(engine, timed[-1].due, None, on_progress)

    while not world.idle():
        last = max(last, world.last_departure or 0)
        end = min(last + _DAY, engine.horizon)
        if world.now < end:
            _slice(engine, end, world.idle, on_progress)
        elif world.last_departure is not None and (booked := _last_booked(engine)) > last:
            last = booked
        else:
            return "time_limit"
    if engine.summary()["deadlocks"]:
        return "deadlock"
    return "stuck" if stuck_trains(engine) else "finished"


def unfinished(engine: Engine) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The trains whose programs have yet to come to an end, with the orders that are left."""
    for train in engine.handlers.get_trains():
        try:
            program = engine.handlers.get_program(train)
        except REFUSALS:  # in the middle of a shunt
            continue
        if program["orders"] and not program["repeat"]:
            yield train, program["orders"]


def _last_booked(engine: Engine) -> int:
    """The latest time at which a train is still due somewhere."""
    dues = (order.get("due", 0.0) for _, orders in unfinished(engine) for order in orders)
    return nanoseconds(max(dues, default=0.0))


def _slice(
    engine: Engine, end: int, stop: Callable[[], bool] | None, on_progress: Progress | None
) -> None:
    engine.advance(end, perf_counter() + SLICE_S, stop)
    engine.flush_recording()
    if on_progress is not None:
        on_progress(engine.world.time, end / NS)
