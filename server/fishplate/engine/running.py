"""Running a world flat out, to a time or to its end."""

from collections.abc import Callable
from time import perf_counter
from typing import Literal, NamedTuple

from fishplate.engine.engine import Engine, Listener
from fishplate.protocol.replies import Summary
from fishplate.sim.clock import NS, nanoseconds

Ending = Literal["until", "finished", "deadlock", "time_limit", "recording"]

ENDINGS: dict[Ending, str] = {
    "until": "the time to stop was reached",
    "finished": "nothing was left to happen",
    "deadlock": "nothing but a deadlock was left",
    "time_limit": "24 hours had passed since the last departure",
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
    exact: bool = False,
    on_progress: Callable[[float, float], None] | None = None,
) -> Outcome:
    """Run to the clock time ``until``, else to the scenario's, else to the end.

    The end is when nothing is left to happen, or at the latest 24 hours after the last departure
    or timed command (with an endless flow, after the start).

    ``on_events`` hears the events that follow. For those of the present instant, such as the
    trains' first entries, see ``engine.fresh_events``. With ``exact`` it is called while the world
    stands at each event's time, so that it can read the world; it must not change it.
    ``on_progress`` is told now and then the time, and the latest at which the run will end.
    """
    until = engine.scenario.until if until is None else until

    def finished() -> bool:
        return until is None and engine.last_cue is None and engine.world.next_due() is None

    def stop() -> bool:
        return (exact and engine.has_news()) or finished()

    if on_events is not None:
        engine.listeners.append(on_events)
    try:
        latest = 0
        while not finished():
            latest = max(latest, _time_limit(engine)) if until is None else nanoseconds(until)
            if engine.world.now >= min(latest, engine.horizon):
                return Outcome(engine.summary(), "time_limit" if until is None else "until")
            engine.advance(
                latest, perf_counter() + SLICE_S, stop if exact or until is None else None
            )
            if on_progress is not None:
                on_progress(engine.world.time, latest / NS)
    finally:
        if on_events is not None:
            engine.listeners.remove(on_events)
    summary = engine.summary()
    return Outcome(summary, "deadlock" if summary["deadlocks"] else "finished")


def _time_limit(engine: Engine) -> int:
    scenario = engine.scenario
    scripted = (nanoseconds(command.time) for command in scenario.commands)
    return max(nanoseconds(scenario.start), engine.world.last_departure or 0, *scripted) + _DAY
