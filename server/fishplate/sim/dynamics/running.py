"""Running times, route by route, exactly as a driver would run them.

A driver knows nothing of the track beyond its authority, and asks for more where it would have to
brake. So its state at that moment, a ``Pace``, and the next route, a ``Run``, decide all that
happens until it asks again. Both are measured from the end of the authority and name no track, so
results are remembered and serve every place that is alike. Times are seconds.
"""

from bisect import bisect_right
from functools import lru_cache
from math import ceil, inf
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from fishplate.sim.dynamics.envelope import (
    TIDY,
    Change,
    advised,
    envelope_at,
    measured_from,
    reached,
)
from fishplate.sim.dynamics.motion import seconds_to_reach
from fishplate.sim.dynamics.ride import SNAP_M, Ending, ride
from fishplate.sim.dynamics.sight import Sight, sight_after
from fishplate.sim.dynamics.traction import Traction

STALLED_S = 1e5
"""How long a climb is reckoned to take that is too steep for the train."""
_REMEMBERED = 1 << 17
_Value = TypeVar("_Value")


class Pace(Struct, frozen=True, cache_hash=True, gc=False):
    """A train that asks for more authority, or stands at the end of what it has."""

    traction: Traction
    top: float
    """The speed that it keeps to, whatever its orders and the line allow."""
    profile: tuple[Change, ...]
    clears: tuple[float, ...]
    """The positions at which it gives up each section that it holds, in order."""
    s: float = 0.0
    v: float = 0.0
    speed: float = inf
    rate: float | None = None
    """The speed and the acceleration that its order asks for."""
    cruise: float | None = None
    """If it runs to time, the speed that it has chosen for this leg."""
    rolling: float = 0.0
    """If it is just entering, the speed that it would like to have."""
    sight: Sight | None = None
    lags: tuple[float, ...] = ()
    """For each of ``clears``, how long after that another train can have the section."""


class Run(Struct, frozen=True, cache_hash=True, gc=False):
    """More authority. Its positions count from the end of the authority before it."""

    length: float = 0.0
    changes: tuple[Change, ...] = ()
    clears: tuple[float, ...] = ()
    ending: Ending = "stops"
    speed: float = inf
    rate: float | None = None
    lags: tuple[float, ...] = ()


class Passage(Struct, frozen=True, gc=False):
    """What happens from one ``Pace`` to the next."""

    pace: Pace
    seconds: float
    cleared: tuple[float, ...]
    """When it gives up each of the first few sections."""
    lead: float
    """How far it is then, in time, from passing the end of its authority at line speed."""
    braking: float
    """No less than it would then take to give up all that it can without more authority."""


@lru_cache(_REMEMBERED)
def shared(value: _Value) -> _Value:
    """The first of all equal values, so that remembered results are found by identity."""
    return value


def rate_for(pace: Pace, run: Run) -> float | None:
    """A moving train keeps its rate, since at a lower one it might not stop in time."""
    return pace.rate if pace.v else run.rate


def heeded(pace: Pace) -> tuple[Change, ...]:
    """The profile of a train that is granted a route, with what is left of any caution."""
    if pace.sight and pace.sight.warned:
        top = min(pace.top, pace.speed)
        if left := pace.sight.remembered(pace.traction, top, pace.profile, pace.s):
            return advised(pace.profile, left)
    return pace.profile


@lru_cache(_REMEMBERED)
def go_on(pace: Pace, run: Run) -> Passage:
    """A train is granted a run, and goes on until it must ask again or has made its stop."""
    back, sight, profile = run.length, pace.sight, pace.profile
    if sight and back:
        sight, profile = sight_after(sight, (back,)), heeded(pace)
    moved = Pace(
        pace.traction,
        pace.top,
        tuple([(at - back, a, b, c, d) for at, a, b, c, d in profile + run.changes]),
        tuple([at - back for at in pace.clears + run.clears]),
        pace.s - back,
        pace.v,
        run.speed,
        rate_for(pace, run),
        pace.cruise,
        pace.rolling,
        sight,
        pace.lags + run.lags,
    )
    return _passage(moved, run.ending, inf)


@lru_cache(_REMEMBERED)
def brake(pace: Pace) -> Passage:
    """A train is refused, and comes to a stand at the end of its authority."""
    return _passage(_refused(pace), "stops", inf)


def wait(pace: Pace, seconds: float) -> Passage:
    """A train is refused for some seconds. They are rounded up, to keep the paces few."""
    stopped = brake(pace)
    return stopped if seconds >= stopped.seconds else _wait(pace, ceil(seconds))


@lru_cache(_REMEMBERED)
def _wait(pace: Pace, seconds: int) -> Passage:
    return _passage(_refused(pace), "stops", seconds * 1e9)


def _refused(pace: Pace) -> Pace:
    return replace(pace, sight=pace.sight.refused()) if pace.sight else pace


def _passage(pace: Pace, ending: Ending, most_ns: float) -> Passage:
    traction, top, profile, clears, start, v, speed, rate, cruise, rolling, sight, lags = astuple(
        pace
    )
    most = min(top, speed, cruise or inf)
    if rolling:
        stop = 0.0 if ending == "stops" else inf
        bounds = envelope_at(list(profile), start, rolling, traction, rate, most, stop)
        v = min(rolling, bounds.fastest(start))
    seen, ahead = profile, sight.lead(traction, min(top, speed), profile) if sight else 0.0
    if sight and sight.warned:
        seen = advised(profile, sight.caution(min(top, speed), profile))
    run = ride(traction, most, rate, seen, start, v, ending, ahead, most_ns)
    segment, seconds = (0, start, v, run.a, run.ramp, run.vt), run.nanoseconds * 1e-9
    s, v, envelope = run.s, run.v, run.envelope
    cleared = [
        min(seconds_to_reach(segment, run.chain, at), seconds)
        for at in clears[: bisect_right(clears, reached(s))]
    ]
    if not v and not run.asks and run.nanoseconds < most_ns and s < -SNAP_M:
        seconds, s = seconds + STALLED_S, 0.0
        cleared += [seconds] * (bisect_right(clears, reached(s)) - len(cleared))
    if v < SNAP_M and s > -SNAP_M:
        s = v = 0.0
    if lags:
        cleared = [time + lag for time, lag in zip(cleared, lags, strict=False)]
    if sight and not (s or v):
        sight = sight.afresh()
    if rolling and run.nanoseconds:
        rolling = 0.0
    elif rolling:
        v = 0.0
    tail = bisect_right(profile, (reached(s) - traction.length, inf)) or 1
    after = Pace(
        traction,
        top,
        measured_from(profile[tail - 1 :], 0.0),
        tuple([at + TIDY - TIDY for at in clears[len(cleared) :]]),
        s + TIDY - TIDY,
        v + TIDY - TIDY,
        speed,
        rate,
        cruise if ending == "asks" else None,
        rolling,
        sight,
        lags[len(cleared) :],
    )
    lead = 0.0
    if ending == "asks":
        limit, pull = envelope.limit, traction.acceleration(v, 0.0, None, 1.0)
        lead = (max(limit - v, 0.0) ** 2 / (2 * max(rate or pull, 0.01)) - s) / limit
    return Passage(
        shared(after), seconds, tuple(cleared), lead, inf if sight or lags else v / envelope.brake
    )
