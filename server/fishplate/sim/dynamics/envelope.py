"""How fast a train may go: the speed limit where it is, and its braking curves."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice
from math import copysign, inf, sqrt

from msgspec import Struct

from fishplate.sim.dynamics.traction import Traction
from fishplate.track import TOUCH_M

Change = tuple[float, float, float, float | None, float]
"""A position, and the speed limit, gradient, adhesion and cap from there on.

A limit holds until the tail has cleared it, and a cap only until the front has. A cap is negative
where the train coasts."""
Profile = list[Change]
Slowing = tuple[float, float]
"""A position, and the speed not to exceed from there on."""
Advice = tuple[tuple[float, float, float], ...]
"""Stretches in order, each from one position to another, with a cap or ``COAST``."""

COAST = -inf
TIDY = 2.0**29
"""``x + TIDY - TIDY`` is ``x`` to 1e-7, without the noise of the arithmetic that led to it."""
GRADE_STEP = 0.002
"""A mean gradient that is changing is taken in steps of so much. Each does the true work."""
_FAR_M = 1e300
"""Stands for the end of a zone that has none, but that a slowing has changed."""


class Envelope(Struct, array_like=True, gc=False):
    """The bounds on a train's speed, which hold until its front reaches ``zone_end``.

    All its braking curves are parallel lines in this zone, so the lowest is one number.
    """

    zone_end: float = -inf
    limit: float = inf
    grade: float = 0.0
    mu: float | None = None
    brake: float = 1.0
    """The deceleration that the train plans with here."""
    curve: float = 0.0
    """``v²/2 + brake * s`` must not exceed this."""
    stop_curve: float = 0.0
    """The same for the stop and the slowing alone, without the speed limits ahead."""
    stop_at: float = 0.0
    coasts: bool = False

    def fastest(self, s: float) -> float:
        """The greatest speed that it allows at a position."""
        return min(self.limit, sqrt(2 * max(self.curve - self.brake * s, 0.0)))


def measured_from(profile: Sequence[Change], origin: float) -> tuple[Change, ...]:
    """A profile that starts under a train's tail, with tidy positions that count from another."""
    if len(profile) == 1:
        return ((-inf, *profile[0][1:]),)
    later = [(at - origin + TIDY - TIDY, a, b, c, d) for at, a, b, c, d in profile[1:]]
    return (-inf, *profile[0][1:]), *later


def advised(changes: tuple[Change, ...], advice: Advice, shift: float = 0.0) -> tuple[Change, ...]:
    """Some changes with advice laid over them, whose positions are ``shift`` further on."""
    starts = [change[0] for change in changes]
    merged: list[Change] = []
    parts = [(start + shift, end + shift, cap) for start, end, cap in advice]
    for at in sorted({*starts, *(at for part in parts for at in part[:2] if at < inf)}):
        _, limit, grade, mu, own = changes[max(bisect_right(starts, at) - 1, 0)]
        cap = next((cap for start, end, cap in parts if start <= at < end), inf)
        merged.append(
            (at, limit, grade, mu, -abs(own) if cap < 0 else copysign(min(abs(own), cap), own))
        )
    return tuple(merged)


def reached(s: float) -> float:
    """The furthest position that a front at ``s`` counts as having reached, given rounding."""
    return s * (1 + 2e-15) + TOUCH_M


def envelope_at(
    profile: Profile,
    s: float,
    v: float,
    traction: Traction,
    rate: float | None,
    top: float,
    stop: float,
    slowing: Slowing | None = None,
) -> Envelope:
    """The envelope of a train at position ``s`` and speed ``v`` that must stop at ``stop``.

    ``profile`` starts under its tail. ``rate`` is the braking that its orders ask for, if they do,
    and ``top`` is its own top speed.
    """
    front, count = reached(s), len(profile)
    limit, zone_end, here, share = top, inf, 0, traction.rates.performance
    while here + 1 < count and profile[here + 1][0] <= front:
        if profile[here][1] * share <= limit:  # it holds until the tail has cleared it
            limit, zone_end = profile[here][1] * share, profile[here + 1][0] + traction.length
        here += 1
    _, line_speed, own_grade, own_mu, own_cap = profile[here]
    if (line_speed := min(line_speed * share, abs(own_cap))) <= limit:
        limit, zone_end = line_speed, inf
    brake = brake_rate(traction, rate, own_grade, own_mu)
    if here + 1 < count and profile[here + 1][0] < zone_end:
        zone_end = profile[here + 1][0]

    # `gained` is what braking beyond this zone adds to, or takes from, this zone's rate.
    curve, reach = inf, (limit if limit > v else v) ** 2 / 2
    starts, rates, gained = [-inf], [brake], [0.0]
    for start, line_speed, grade, mu, cap in islice(profile, here + 1, None):
        at_start = rates[-1] * start + gained[-1]
        if at_start - brake * zone_end > reach:
            break  # too far off to matter in this zone, as is all that follows
        line_speed = line_speed * share if cap == inf else min(line_speed * share, abs(cap))
        if (lowest := at_start + line_speed * line_speed / 2) < curve:
            curve = lowest
        if traction.forces:  # otherwise it brakes alike everywhere
            starts.append(start)
            rates.append(brake_rate(traction, rate, grade, mu))
            gained.append(at_start - rates[-1] * start)
    i = bisect_right(starts, stop) - 1
    stop_curve = rates[i] * stop + gained[i]
    if slowing is not None:
        start, speed = slowing
        if start <= front:
            limit, zone_end = min(limit, speed), min(zone_end, _FAR_M)
        else:
            i = bisect_right(starts, start) - 1
            stop_curve = min(stop_curve, rates[i] * start + gained[i] + speed * speed / 2)
            zone_end = min(zone_end, start)
    curve = curve if curve < stop_curve else stop_curve
    if here and traction.forces and traction.rates.mean_gradient:
        own_grade, zone_end = _mean_gradient(profile[: here + 1], s, traction.length, zone_end)
    return Envelope(zone_end, limit, own_grade, own_mu, brake, curve, stop_curve, stop, own_cap < 0)


def _mean_gradient(under: Profile, s: float, length: float, end: float) -> tuple[float, float]:
    """The gradient that a train feels from position ``s`` on, and how far, up to ``end``."""
    tail, front_grade = s - length, under[-1][2]
    mean, tail_grade = front_grade, front_grade
    for i in range(len(under) - 1, 0, -1):
        if under[i][0] > reached(tail) + TOUCH_M and under[i - 1][2] != tail_grade:
            mean += (under[i - 1][2] - tail_grade) * (under[i][0] - tail) / length
            tail_grade, end = under[i - 1][2], min(end, under[i][0] + length)
    if slope := (front_grade - tail_grade) / length:
        end = min(end, s + GRADE_STEP / abs(slope))
        mean += slope * (end - s) / 2
    return mean, end


def brake_rate(traction: Traction, rate: float | None, grade: float, mu: float | None) -> float:
    """The deceleration to plan with on some track, if the orders ask for ``rate``."""
    if not traction.forces:
        return rate or traction.brake
    return max(min(traction.braking(grade, mu), rate or inf), 1e-3)


def stopping_point(
    profile: Profile, s: float, v: float, traction: Traction, rate: float | None
) -> float:
    """Where a train at position ``s`` and speed ``v`` would come to a stand if it braked now."""
    left = v * v / 2
    for i, (_, _, grade, mu, _) in enumerate(profile):
        end = profile[i + 1][0] if i + 1 < len(profile) else inf
        if end > s:
            brake = brake_rate(traction, rate, grade, mu)
            if left <= brake * (end - s):
                return s + left / brake
            left, s = left - brake * (end - s), end
    return s
