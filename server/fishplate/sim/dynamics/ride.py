"""A ride: all that a driver does from now until it must ask for more track, or has stopped.

A driver knows nothing of the track beyond its authority. So positions here count from the end of
that, and name no track, and one remembered ride serves every place and train that is alike.
"""

from functools import lru_cache
from math import inf
from typing import Literal

from msgspec import Struct

from fishplate.sim.dynamics.envelope import Change, Envelope, envelope_at, reached
from fishplate.sim.dynamics.motion import Chain, Piece, energy_at, next_motion, state_at
from fishplate.sim.dynamics.traction import Traction

Ending = Literal["asks", "stops", "runs_off"]
"""What a train does about the end of its authority."""

SNAP_M = 1e-4
"""A train that comes to rest this near its stop is put exactly there."""
BEYOND_BRAKING_M = 1e9
"""A stop this far off is no reason to brake."""
_UNKNOWN = Envelope()


class Ride(Struct, frozen=True, gc=False):
    """Its first segment, the chain after that, and how they end."""

    a: float
    ramp: float
    vt: float
    grade: float
    chain: Chain
    nanoseconds: int
    s: float
    v: float
    asks: bool
    """Whether the train must then ask for more track. One that stands short of it has stalled."""
    envelope: Envelope


def ride(
    traction: Traction,
    top: float,
    rate: float | None,
    changes: tuple[Change, ...],
    s: float,
    v: float,
    ending: Ending,
    lead: float = 0.0,
    most_ns: float = inf,
) -> Ride:
    """As fast as the line, the train and speed ``top`` allow, for no longer than ``most_ns``.

    ``changes`` start under the train's tail. ``rate`` is the acceleration that its order asks for.
    It asks for more where it would have to brake, or ``lead`` before the end if sooner.
    """
    profile, stop = list(changes), BEYOND_BRAKING_M if ending == "runs_off" else 0.0
    pieces: list[Piece] = []
    start, time, pulled, braked, may_ask = s, 0, 0.0, 0.0, ending == "asks"
    envelope = _UNKNOWN
    while True:
        front = reached(s)
        if front >= envelope.zone_end:
            while len(profile) > 1 and profile[1][0] <= front - traction.length:
                del profile[0]
            envelope = envelope_at(profile, s, v, traction, rate, top, stop)
        asks = may_ask and (
            front >= -lead or v * v / 2 + envelope.brake * front >= envelope.stop_curve
        )
        if asks or time >= most_ns or (front >= 0 if stop else not v and s > -SNAP_M):
            break
        mark = 0.0 if stop and envelope.zone_end > 0 else envelope.zone_end
        if lead and may_ask and -lead < mark:
            mark = -lead
        throttle = 0 if envelope.coasts else None
        a, ramp, vt, chain, seconds = next_motion(
            traction, envelope, s, v, envelope.limit, mark - s, rate, inf, throttle
        )
        if seconds == inf:
            break
        segment, grade, run = (0, s, v, a, ramp, vt), envelope.grade, s - start
        if time + (step := round(seconds * 1e9) or 1) > most_ns:
            step = int(most_ns - time)
        pieces.append((time, run, v, a, ramp, vt, (pulled, braked, grade)))
        if traction.forces:
            pieces += [
                (time + after, run + on, v0, a0, r0, v1, (pulled + more, braked + less, grade))
                for after, on, v0, a0, r0, v1, (more, less, _) in chain
            ]
            more, less = energy_at(segment, chain, step, traction, grade)
            pulled, braked = pulled + more, braked + less
        (s, v), time = state_at(segment, chain, step), time + step
    a, ramp, vt, (_, _, grade) = pieces[0][3:] if pieces else (0.0, 0.0, v, (0, 0, envelope.grade))
    return Ride(a, ramp, vt, grade, tuple(pieces[1:]), time, s, v, asks, envelope)


remembered_ride = lru_cache(1 << 14)(ride)
