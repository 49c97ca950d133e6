"""Running to time: the one cruising speed at which a train gets somewhere when it is due."""

from collections.abc import Callable
from functools import lru_cache
from math import floor, inf, sqrt

from fishplate.sim.dynamics.envelope import Change
from fishplate.sim.dynamics.motion import seconds_to_reach
from fishplate.sim.dynamics.ride import SNAP_M, Ending, Ride, remembered_ride, ride
from fishplate.sim.dynamics.traction import Traction

EARLY_S = 0.4
"""How much sooner than asked a train may be. With ``in_hand``, it is under a second early."""
CRAWL_MPS = 0.05
_MOST_TRIES = 40

Leg = tuple[Traction, float, float | None, tuple[Change, ...], float, float, Ending]
"""The arguments of ``ride`` for all the way to a train's next stop."""


def in_hand(seconds: float) -> float:
    """The time left, rounded down to half a second so that answers can be remembered."""
    return floor(2 * seconds + 1e-6) / 2


def seconds_for(leg: Leg, at: float) -> float:
    """How long a train takes to a position, which is 0 at its stop. Infinite if it stalls."""
    return _seconds_on(ride(*leg), leg, at)


def _seconds_on(run: Ride, leg: Leg, at: float) -> float:
    if run.s < at - SNAP_M:
        return inf
    if at > -SNAP_M:
        return run.nanoseconds * 1e-9
    return seconds_to_reach((0, leg[4], leg[5], run.a, run.ramp, run.vt), run.chain, at)


@lru_cache(1 << 15)
def cruising_speed(leg: Leg, at: float, seconds: float) -> float:
    """The speed to keep to, to reach a position in some time. Infinite if none is to spare."""
    traction, top, rate, changes, s, v, ending = leg

    def taken(slowness: float) -> float:
        return seconds_for((traction, 1 / slowness, rate, changes, s, v, ending), at)

    quick = 1 / min(top, max(change[1] for change in changes))
    if at - s < SNAP_M:
        return inf
    guess = _on_even_track(leg, at, seconds - EARLY_S / 2)
    if guess * quick < 1:
        run = remembered_ride(traction, guess, rate, changes, s, v, ending, 0.0)  # as a driver will
        if seconds - EARLY_S <= _seconds_on(run, leg, at) <= seconds:
            return guess
    if guess * quick >= 1 and not traction.forces and v * seconds < at - s:
        return inf  # it would be late even with no limit in the way
    if (least := taken(quick)) > seconds - EARLY_S:
        return inf
    slow = seconds / (at - s)
    while (most := taken(slow)) < seconds - EARLY_S and slow < 1 / CRAWL_MPS:
        slow *= 2  # it is going faster than that already
    return 1 / solve(taken, (quick, least), (slow, most), seconds)


def _on_even_track(leg: Leg, at: float, seconds: float) -> float:
    """The answer for constant rates and no limit in the way, or infinity. Mostly it is right."""
    traction, _, rate, _, s, v, ending = leg
    if traction.forces:
        return inf
    brake, metres = rate or traction.braking(0.0, None), at - s
    stopping = 1 / brake if ending == "stops" and at > -SNAP_M else 0.0
    # At speed c it takes metres/c + (c - v)²/2ac + c/2b, where a is negative if it must slow to c.
    slows = v * (seconds - v * stopping / 2) > metres
    accel = -brake if slows else rate or traction.accel
    a, b, c = (1 / accel + stopping) / 2, seconds + v / accel, metres + v * v / accel / 2
    square = b * b - 4 * a * c
    return 2 * c / (b + sqrt(square)) if square > 0 and b > 0 and c > 0 else inf


def solve(
    taken: Callable[[float], float],
    quick: tuple[float, float],
    slow: tuple[float, float],
    seconds: float,
) -> float:
    """Between two values and their times, one that takes just under ``seconds``, or else less.

    This is false position, with the Illinois rule.
    """
    aim, side = seconds - EARLY_S / 2, 0
    (low, under), (high, over) = (quick[0], quick[1] - aim), (slow[0], slow[1] - aim)
    if over <= EARLY_S / 2:
        return high
    for _ in range(_MOST_TRIES):
        value = low + (high - low) * (0.5 if over == inf else under / (under - over))
        if abs(error := taken(value) - aim) <= EARLY_S / 2:
            return value
        if error < 0:
            low, under, over, side = value, error, over / 2 if side < 0 else over, -1
        else:
            high, over, under, side = value, error, under / 2 if side > 0 else under, 1
    return low
