"""Exact motion: the next stretch of a run, and where on it a train is at any time."""

import math
from bisect import bisect_right
from functools import lru_cache
from math import inf
from operator import itemgetter

from fishplate.sim.dynamics.envelope import Envelope, reached
from fishplate.sim.dynamics.traction import Traction
from fishplate.track import TOUCH_M

Segment = tuple[int, float, float, float, float, float]
"""``(t0, s0, v0, a, ramp, vt)``: from time ``t0`` in nanoseconds, position ``s0`` and speed ``v0``,
accelerate at ``a`` for ``ramp`` seconds, and then hold speed ``vt``."""
Piece = tuple[int, float, float, float, float, float, tuple[float, float, float]]
"""A segment that follows on: its time and position count from the start of the first. Last come
the joules of traction and of braking between the two starts, and its gradient."""
Chain = tuple[Piece, ...]
"""The segments after the first."""

_Setting = tuple[float, float, float | None, float, float]
"""The speed wanted, gradient, adhesion, throttle and greatest acceleration."""
_LONGEST_CHAIN = 64
_run = itemgetter(1)


def next_motion(
    traction: Traction,
    envelope: Envelope,
    s: float,
    v: float,
    want: float,
    mark: float,
    rate: float | None,
    easing: float = inf,
    throttle: float | None = None,
) -> tuple[float, float, float, Chain, float]:
    """How a train at position ``s`` and speed ``v`` goes on, if it wants speed ``want``.

    Returns the ``a``, ``ramp`` and ``vt`` of a segment, the chain after it, and the seconds for
    which they hold: until it has run ``mark`` metres, meets its braking curve or comes to a stand.
    ``rate`` is the acceleration that its orders ask for, and ``easing`` the fastest that it may
    change speed while nothing forces it to.
    """
    brake = envelope.brake
    slack = envelope.curve - brake * s - v * v / 2
    on_curve = envelope.curve <= v * v / 2 + brake * reached(s)
    holds = True
    if on_curve:
        a, ramp, vt, holds, slack = -brake, round(v / brake * 1e9) * 1e-9, 0.0, False, inf
    elif v > want + 1e-6:
        a = -brake if v > envelope.limit or easing > brake else -easing
        ramp, vt, holds = round((want - v) / a * 1e9) * 1e-9, want, not traction.forces
    elif v < want:
        a = rate or traction.accel
        a = a if a < easing else easing
        ramp, vt = (want - v) / a, want
    else:
        a, ramp, vt = 0.0, 0.0, want
    if (traction.forces or throttle is not None) and (on_curve or v <= want + 1e-6):
        power = 1.0 if throttle is None else throttle
        setting = want, envelope.grade, envelope.mu, power, min(rate or inf, easing)
        powered = _under_power(traction, setting, v, mark, slack, brake)
        if not on_curve or powered[0] < -brake:  # a climb may slow it more than the brakes would
            return powered
    return a, ramp, vt, (), _seconds_to(mark, slack, brake, v, a, ramp, vt, holds)


def segment_at(segment: Segment, chain: Chain, now: int) -> tuple[Segment, float]:
    """The segment in force at a time, and when the next one starts."""
    t0, s0 = segment[:2]
    index = bisect_right(chain, (now - t0, inf))
    until = t0 + chain[index][0] if index < len(chain) else inf
    if not index:
        return segment, until
    after, run, v0, a, ramp, vt, _ = chain[index - 1]
    return (t0 + after, s0 + run, v0, a, ramp, vt), until


def state_at(segment: Segment, chain: Chain, now: int) -> tuple[float, float]:
    """The position and the speed at a time."""
    t0, s0, v0, a, ramp, vt = segment
    now -= t0
    if chain and now >= chain[0][0]:
        index = -1 if now >= chain[-1][0] else bisect_right(chain, (now, inf)) - 1
        after, run, v0, a, ramp, vt, _ = chain[index]
        now, s0 = now - after, s0 + run
    d = now * 1e-9
    if d < ramp:
        return s0 + d * (v0 + a * d / 2), v0 + a * d
    return s0 + ramp * (v0 + a * ramp / 2) + (d - ramp) * vt, vt


def energy_at(
    segment: Segment, chain: Chain, now: int, traction: Traction, grade: float
) -> tuple[float, float]:
    """The joules of traction and of braking since the start of a segment on some gradient."""
    index = bisect_right(chain, (now - segment[0], inf))
    pulled, braked, grade = chain[index - 1][6] if index else (0.0, 0.0, grade)
    _, s0, v0, a, ramp, _ = segment_at(segment, chain, now)[0]
    s, v = state_at(segment, chain, now)
    if s > s0:
        held = s - s0 - ramp * (v0 + a * ramp / 2) if v else 0.0
        parts = ((v0, s - s0 - held), (v, held)) if ramp and held > 0 else ((v0, s - s0),)
        for start_v, metres in parts:
            work = traction.work(start_v, v, metres, grade)
            pulled, braked = (pulled + work, braked) if work > 0 else (pulled, braked - work)
    return pulled, braked


def seconds_to_reach(segment: Segment, chain: Chain, s: float) -> float:
    """How long after the start of a segment the front is at a position that it gets to."""
    after, run, (_, s0, v0, a, ramp, vt) = 0, 0.0, segment
    if index := bisect_right(chain, s - s0, key=_run):
        after, run, v0, a, ramp, vt, _ = chain[index - 1]
    return after * 1e-9 + _seconds_to(s - s0 - run, inf, 1.0, v0, a, ramp, vt, True)


def _seconds_to(
    mark: float, slack: float, brake: float, v: float, a: float, ramp: float, vt: float, holds: bool
) -> float:
    """Until a segment has run ``mark`` metres, met the braking curve, or ended without holding.

    ``slack`` is how far below the curve it starts.
    """
    run = ramp * (v + vt) / 2
    in_ramp = (a + brake) * run
    to_curve = slack / (a + brake) if slack < in_ramp else run + (slack - in_ramp) / brake
    if to_curve < mark:
        mark = to_curve
    if mark < run - TOUCH_M:
        return 2 * mark / (v + math.sqrt(max(v * v + 2 * a * mark, 0.0))) if mark > 0 else 0.0
    if vt > 0 and holds:
        return ramp + (mark - run) / vt
    return ramp if v > 0 or vt > 0 else inf


@lru_cache(maxsize=1 << 15)
def _under_power(
    traction: Traction, setting: _Setting, v: float, mark: float, slack: float, brake: float
) -> tuple[float, float, float, Chain, float]:
    """``next_motion`` where forces decide. On its braking curve, a train gets only one segment."""
    pieces: list[Piece] = []
    after, run, pulled, braked = 0, 0.0, 0.0, 0.0
    _, grade, _, throttle, _ = setting
    while True:
        a, ramp, vt, holds = traction.fit(v, *setting, mark - run)
        nanoseconds = round(ramp * 1e9)
        ramp = nanoseconds * 1e-9
        pieces.append((after, run, v, a, ramp, vt, (pulled, braked, grade)))
        seconds = _seconds_to(mark - run, slack, brake, v, a, ramp, vt, holds)
        metres = ramp * (v + a * ramp / 2)
        over = seconds != ramp or run + metres > mark - TOUCH_M or slack == inf
        if over or holds or vt == 0 or len(pieces) == _LONGEST_CHAIN:
            return *pieces[0][3:6], tuple(pieces[1:]), after * 1e-9 + seconds
        work = traction.work(v, vt, metres, grade) if throttle else 0.0
        pulled, braked = (pulled + work, braked) if work > 0 else (pulled, braked - work)
        after, run, slack, v = after + nanoseconds, run + metres, slack - (a + brake) * metres, vt
