"""Scoring a client that drives: when it is overruled, and how near it stops."""

from math import inf

from fishplate.sim.core.clock import NEVER, nanoseconds
from fishplate.sim.core.events import Intervened
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train

_NEAR = 1e-6


def stopped_short(train: Train, s: float) -> float | None:
    """How far short of its stop a train has come to rest, if a client's driving may count that."""
    last, controls = train.path.last_granted, train.controls
    if controls.target is None or not (train.duty.running and last.stops):
        return None
    short, step = train.path.authority - s, train.duty.itinerary.program.steps[last.step]
    plain = step.do == "drive" and not train.duty.yard_work
    return short if plain and short <= controls.stop_tolerance else None


def review(rail: Railway, train: Train) -> int:
    """Report if a segment that has just begun is not what a client asks for.

    Returns when the train will reach a limit that it is asked to exceed.
    """
    motion, controls = train.motion, train.controls
    (t0, s, v, a, ramp, vt), envelope = motion.segment, motion.envelope
    target, throttle = controls.target or 0.0, controls.throttle
    reason, due = "", NEVER
    if controls.target is None or not train.duty.wants_to_move:
        pass
    elif envelope.curve <= v * v / 2 + envelope.brake * reached(s):
        asked = inf if target else -min(controls.easing, envelope.brake)
        if throttle is not None:
            asked = train.traction.acceleration(v, envelope.grade, envelope.mu, throttle)
        if v and asked > a + _NEAR:
            stops = train.duty.running and train.path.last_granted.stops
            reason = "stop" if stops else "authority"
            reason = "limit_ahead" if envelope.curve < envelope.stop_curve else reason
    elif throttle is None:
        reason = "speed_limit" if target > envelope.limit + _NEAR else ""
    elif v > envelope.limit - _NEAR:
        pulls = train.traction.acceleration(v, envelope.grade, envelope.mu, throttle) > _NEAR
        reason = "speed_limit" if pulls else ""
    else:
        after, _, _, _, ramp, vt, _ = (
            motion.chain[-1] if motion.chain else (0, s, v, a, ramp, vt, 0)
        )
        if vt > envelope.limit - _NEAR:
            due = t0 + after + max(nanoseconds(ramp), 1)
    if reason and reason != motion.overruled:
        rail.bus.emit(Intervened(train.id, reason))
    motion.note_overruled(reason)
    return due
