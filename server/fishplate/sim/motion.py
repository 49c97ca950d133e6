"""Exact motion: the next segment of a train's run, and when it next needs attention.

Planning is in E = v²/2 against position, where constant acceleration is a straight line. The
braking curves back from every lower limit and from the end of authority reduce to one number for
the zone that the front is in: ``E + brake * s <= cap``.
"""

import math
from bisect import bisect_right
from functools import lru_cache

from fishplate.sim.clock import NEVER
from fishplate.sim.traction import Traction
from fishplate.sim.train import INF, Piece, Train, reached
from fishplate.track import TOUCH_M

Slowing = tuple[float, float]
"""A position, and the speed not to exceed from there on."""
Setting = tuple[float, float, float | None, float, float]
"""The speed wanted, gradient, adhesion, throttle and greatest acceleration."""
_LONGEST_CHAIN = 64
_FAR_M = 1e300
"""A zone end that is never reached, but tells the next survey to start afresh."""


def rebase(train: Train, now: int) -> tuple[float, float]:
    """End the current segment now, and return position and speed. A new one must follow."""
    s, v = train.state(now)
    if train.traction.forces:
        train.traction_energy, train.braking_energy = energy(train, now, s, v)
    train.segment, train.chain, train.steerable_to = (now, s, v, 0.0, 0.0, v), (), None
    return s, v


def energy(train: Train, now: int, s: float, v: float) -> tuple[float, float]:
    """The joules that traction has put in, and brakes taken out, given position and speed now."""
    segment, pulled, braked = train.current(now) if train.chain else (train.segment, 0.0, 0.0)
    _, s0, v0, a, ramp, _ = segment
    if train.traction.forces and s > s0 and train.throttle != 0:
        held = s - s0 - ramp * (v0 + a * ramp / 2) if v else 0.0
        parts = ((v0, s - s0 - held), (v, held)) if ramp and held > 0 else ((v0, s - s0),)
        for start_v, metres in parts:
            work = train.traction.work(start_v, v, metres, train.grade)
            pulled, braked = (pulled + work, braked) if work > 0 else (pulled, braked - work)
    return train.traction_energy + pulled, train.braking_energy + braked


def brake_rate(train: Train, grade: float, mu: float | None) -> float:
    """The deceleration that the train plans with on some track."""
    traction, asked = train.traction, train.order_rate
    rate = traction.braking(grade, mu)
    if asked is None:
        return max(rate, 1e-3)
    return max(min(rate, asked), 1e-3) if traction.forces else asked


def survey(train: Train, s: float, stop: float, slowing: Slowing | None = None) -> float:
    """Find the limit, gradient and braking curve at ``s`` for a train that must stop at ``stop``.

    Returns the curve for the stop and the slowing alone, without the speed limits ahead.
    """
    profile = train.profile
    if train.zone_end == INF and len(profile) == 1 and slowing is None:  # only the stop has moved
        train.stop_at, train.cap = stop, train.brake * stop
        return train.cap
    front = reached(s)
    top = min(train.traction.max_speed, train.speed_cap, train.sign_speed)
    while len(profile) > 1 and profile[1][0] <= front - train.length:
        del profile[0]
    limit, zone_end, here = top, INF, 0
    while here + 1 < len(profile) and profile[here + 1][0] <= front:
        if profile[here][1] <= limit:  # it holds until the tail has cleared it
            limit, zone_end = profile[here][1], profile[here + 1][0] + train.length
        here += 1
    _, line_speed, train.grade, train.mu = profile[here]
    if line_speed <= limit:
        limit, zone_end = line_speed, INF
    train.brake = brake = brake_rate(train, train.grade, train.mu)

    # `gained` is what braking beyond this zone adds to, or takes from, this zone's rate.
    cap = INF
    starts, rates, gained = [-INF], [brake], [0.0]
    for i in range(here + 1, len(profile)):
        start, line_speed, grade, mu = profile[i]
        zone_end = min(zone_end, start)
        at_start = rates[-1] * start + gained[-1]
        if at_start - brake * zone_end > max(limit, train.segment[2]) ** 2 / 2:
            break  # too far off to matter in this zone, as is all that follows
        cap = min(cap, at_start + line_speed * line_speed / 2)
        starts.append(start)
        rates.append(brake_rate(train, grade, mu))
        gained.append(at_start - rates[-1] * start)
    i = bisect_right(starts, stop) - 1
    end_cap = rates[i] * stop + gained[i]
    if slowing is not None:
        start, speed = slowing
        if start <= front:
            limit, zone_end = min(limit, speed), min(zone_end, _FAR_M)
        else:
            i = bisect_right(starts, start) - 1
            end_cap = min(end_cap, rates[i] * start + gained[i] + speed * speed / 2)
            zone_end = min(zone_end, start)
    train.limit, train.zone_end, train.stop_at = limit, zone_end, stop
    train.cap = min(cap, end_cap)
    return end_cap


def stopping_point(train: Train, s: float, v: float) -> float:
    """Where the train would come to a stand if it braked now."""
    left, profile = v * v / 2, train.profile
    for i, (_, _, grade, mu) in enumerate(profile):
        end = profile[i + 1][0] if i + 1 < len(profile) else INF
        if end > s:
            rate = brake_rate(train, grade, mu)
            if left <= rate * (end - s):
                return s + left / rate
            left, s = left - rate * (end - s), end
    return s


def wanted_speed(train: Train) -> float:
    """The speed that the train is asked for, within its limit."""
    if not train.running:
        return 0.0
    want = train.usual_speed if train.target is None else train.target
    return want if want < train.limit else train.limit


def plan(train: Train, now: int, s: float, v: float) -> int:
    """Start the next segment, and return when the train next needs attention."""
    brake, traction, want = train.brake, train.traction, wanted_speed(train)
    slack = train.cap - brake * s - v * v / 2
    on_curve = train.cap <= v * v / 2 + brake * reached(s)
    mark = train.zone_end if train.zone_end < train.next_mark else train.next_mark
    mark = mark if mark < train.ask_at else train.ask_at
    plain = want and train.throttle is None and train.gentle == INF and not traction.forces
    train.steerable_to, mark = mark if plain and (v or not on_curve) else None, mark - s
    holds = True
    if on_curve:
        a, ramp, vt, holds, slack = -brake, round(v / brake * 1e9) * 1e-9, 0.0, False, INF
    elif v > want + 1e-6:
        a = -brake if v > train.limit or train.gentle > brake else -train.gentle
        ramp, vt, holds = round((want - v) / a * 1e9) * 1e-9, want, not traction.forces
    elif v < want:
        a = train.order_rate or traction.accel
        a = a if a < train.gentle else train.gentle
        ramp, vt = (want - v) / a, want
    else:
        a, ramp, vt = 0.0, 0.0, want

    seconds = None
    if (traction.forces or train.throttle is not None) and (on_curve or v <= want + 1e-6):
        most = min(train.order_rate or INF, train.gentle)
        throttle = 1.0 if train.throttle is None else train.throttle
        setting = want, train.grade, train.mu, throttle, most
        first, chain, duration = _under_power(traction, setting, v, mark, slack, brake)
        if not on_curve or first[0] < -brake:  # a climb may slow it more than the brakes would
            (a, ramp, vt), train.chain, seconds = first, chain, duration
    train.segment = (now, s, v, a, ramp, vt)
    if seconds is None:
        seconds = _seconds_to(mark, slack, brake, v, a, ramp, vt, holds)
    return now + (round(seconds * 1e9) or 1) if seconds < 4e9 else NEVER


def _seconds_to(
    mark: float, slack: float, brake: float, v: float, a: float, ramp: float, vt: float, holds: bool
) -> float:
    """Until a segment has run ``mark`` metres, met the braking curve, or ended without holding."""
    run = ramp * (v + vt) / 2
    in_ramp = (a + brake) * run
    to_curve = slack / (a + brake) if slack < in_ramp else run + (slack - in_ramp) / brake
    if to_curve < mark:
        mark = to_curve
    if mark < run - TOUCH_M:
        return 2 * mark / (v + math.sqrt(max(v * v + 2 * a * mark, 0.0))) if mark > 0 else 0.0
    if vt > 0 and holds:
        return ramp + (mark - run) / vt
    return ramp if v > 0 or vt > 0 else INF


@lru_cache(maxsize=1 << 15)
def _under_power(
    traction: Traction, setting: Setting, v: float, mark: float, slack: float, brake: float
) -> tuple[tuple[float, float, float], tuple[Piece, ...], float]:
    """The first segment's ``(a, ramp, vt)``, those after it, and the seconds that they last.

    With no braking curve in reach, as when a train is on it, there is only the first.
    """
    pieces: list[Piece] = []
    after, run, pulled, braked = 0, 0.0, 0.0, 0.0
    _, grade, _, throttle, _ = setting
    while True:
        a, ramp, vt, holds = traction.fit(v, *setting, mark - run)
        nanoseconds = round(ramp * 1e9)
        ramp = nanoseconds * 1e-9
        pieces.append((after, run, v, a, ramp, vt, pulled, braked))
        seconds = _seconds_to(mark - run, slack, brake, v, a, ramp, vt, holds)
        metres = ramp * (v + a * ramp / 2)
        over = seconds != ramp or run + metres > mark - TOUCH_M or slack == INF
        if over or holds or vt == 0 or len(pieces) == _LONGEST_CHAIN:
            return pieces[0][3:6], tuple(pieces[1:]), after * 1e-9 + seconds
        work = traction.work(v, vt, metres, grade) if throttle else 0.0
        pulled, braked = (pulled + work, braked) if work > 0 else (pulled, braked - work)
        after, run, slack, v = after + nanoseconds, run + metres, slack - (a + brake) * metres, vt
