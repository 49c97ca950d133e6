"""Why a train stands, runs slower than asked, or has not entered."""

from msgspec import Struct

from fishplate.scenarios.model import Couple
from fishplate.scenarios.units import show_clock
from fishplate.sim import motion
from fishplate.sim.clock import NS
from fishplate.sim.railway import Railway
from fishplate.sim.train import INF, Train, Wait

LONGEST_CHAIN = 50
_NEAR_MPS = 1e-3


class Cause(Struct, frozen=True):
    """What holds one train."""

    reason: str
    text: str
    """A predicate for the train's name. If there are blockers, it ends with the first one's."""
    blockers: tuple[Train, ...] = ()


def explain(rail: Railway, train: Train) -> dict[str, object]:
    """A train's cause, and the chain of trains from it to the root."""
    first = link = cause(rail, train)
    message, chain = f"{train.id} {first.text}", [train]
    while link.blockers and link.blockers[0] not in chain and len(chain) < LONGEST_CHAIN:
        chain.append(link.blockers[0])
        link = cause(rail, chain[-1])
        message += f", which {link.text}"
    reason = first.reason
    if rail.in_deadlock(train):
        reason, message = "deadlock", f"deadlock: {message}"
    blockers = dict.fromkeys([*chain[1:], *first.blockers])
    blocked_by = [other.id for other in blockers if other is not train]
    return {"reason": reason, "blocked_by": blocked_by, "message": message}


def cause(rail: Railway, train: Train) -> Cause:
    """What holds a train back now."""
    now = rail.clock.now
    if train.id in rail.entering:
        if train.wait is None:
            return Cause("not_due", f"is due to enter at {clock_time(train.depart)}")
        return _waiting(rail, train, train.wait, "waits to enter")
    if train.fault:
        return Cause("order_failed", f"cannot go on: {train.fault}")
    if now < train.ready_at:
        where = f" at {train.station}" if train.station else ""
        doing = {
            "sign": "waits at a stop sign",
            "boarding": f"waits for people{where}",
            "starting": "has sounded its horn and waits",
        }.get(train.pause, f"stands{where}")
        return Cause(train.pause, f"{doing} until {clock_time(train.ready_at)}")
    if train.running and train.target == 0:
        return Cause("held", "is held by a client, at speed 0")
    if train.wait is not None:
        signal = train.wait.subject if train.wait.at_red else train.path[train.granted - 1].signal
        verb = "slows" if train.moving else "waits"
        at = f" at signal {rail.signalling.signals[signal].id}" if signal >= 0 else ""
        return _waiting(rail, train, train.wait, verb + at)
    if train.stalled:
        return Cause("stall", f"has stalled: {_forces(train, 0.0)}")
    if not train.traction.powered:
        return Cause("no_locomotive", "stands with no locomotive")
    if not train.running:
        return Cause("no_orders", "is stopping" if train.moving else "stands with no orders")
    return _running(rail, train)


def clock_time(ns: int) -> str:
    """As 07:14, or 07:14:30."""
    return show_clock(-(-ns // NS)).removesuffix(":00")


def _waiting(rail: Railway, train: Train, wait: Wait, waits: str) -> Cause:
    blockers = tuple(rail.by_number[n] for n in wait.blockers if n in rail.by_number)
    other = blockers[0].id if blockers else "a train that has just gone"
    if wait.reason == "occupied" and blockers == (train,):
        text = f"{waits} for its own tail to clear the junction"
    elif wait.reason == "signal_held":
        text = f"{waits}, which a client holds at red"
    elif wait.reason == "red_range":
        text = f"{waits}, whose red range is occupied by {other}"
    elif wait.reason == "no_berth":
        text = f"{waits} for {_platform(train)}{other}"
    elif wait.reason == "giving_way":
        text = f"{waits} to give way to {other}"
    elif wait.reason == "closed":
        text = f"{waits} for closed track to be opened"
    elif wait.reason == "manual_switch":
        text = f"{waits} for manual switch {rail.switch_ids[wait.subject]} to be thrown"
    elif wait.reason == "steep":
        text = f"{waits} before a slope of {-wait.subject / 1e4:g} % that its brakes cannot hold"
    elif wait.reason == "crossing" and rail.people is not None:
        crossing = rail.people.crossings[wait.subject].id
        walker = rail.people.next_blocking(crossing)
        text = (
            f"{waits} for {walker['person'] if walker else 'people'} to clear crossing {crossing}"
        )
    elif wait.reason == "dead_end":
        text = f"{'slows for' if train.moving else 'stands at'} the end of the track it may use"
    elif wait.reason == "couple":
        order = train.step.order if train.step else None
        named = order.train if isinstance(order, Couple) and order.train else "a train"
        text = f"waits to couple to {other if blockers else named + ' that is not there'}"
    else:
        text = f"{waits} for {other}"
    return Cause(wait.reason, text, blockers)


def _platform(train: Train) -> str:
    steps = train.itinerary.program.rest(train.pc)
    place = next((step.place for step in steps if step.do == "drive"), None)
    return f"a way to {place.name}, which is barred by " if place else ""


def _running(rail: Railway, train: Train) -> Cause:
    now = rail.clock.now
    s, v = train.state(now)
    a, want = train.acceleration(now), motion.wanted_speed(train)
    asked = train.usual_speed if train.target is None else train.target
    if a < 0 and train.cap - train.brake * s - v * v / 2 < 1e-3:
        if motion.stopping_point(train, s, v) >= train.stop_at - 1e-2:
            goal = "a sign" if train.sign_stop < INF else "its stop"
            return Cause("braking", f"is braking for {goal} in {train.stop_at - s:.0f} m")
        return Cause("speed_limit", "is braking for a lower speed limit")
    if train.throttle is not None and train.throttle < 1:
        return Cause("throttle", f"runs at the throttle a client has set, {train.throttle:g}")
    if v < want - _NEAR_MPS:
        if a > _NEAR_MPS or not train.traction.forces:
            return Cause("accelerating", "is accelerating")
        return Cause("traction", f"is at full power: {_forces(train, v)}")
    if want < asked < INF:
        own = train.limit >= min(train.traction.max_speed, train.speed_cap)
        reason, what = ("max_speed", "its top speed") if own else ("speed_limit", "a speed limit")
        return Cause(reason, f"is held to {want:g} m/s by {what}")
    return Cause("running", f"is running at {v:.1f} m/s")


def _forces(train: Train, v: float) -> str:
    traction = train.traction
    effort = traction.effort(v, train.grade, train.mu) * (train.throttle or 1.0)
    return (
        f"its tractive effort is {effort / 1e3:.0f} kN, against"
        f" {traction.grade_force(train.grade) / 1e3:.0f} kN from a gradient of"
        f" {train.grade * 100:g} % and {traction.resistance(v) / 1e3:.0f} kN of resistance"
    )
