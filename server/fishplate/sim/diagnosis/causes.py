"""Why a train stands, runs slower than asked, or has not entered, in words."""

from math import inf
from typing import NamedTuple

from fishplate.scenarios.model import Couple
from fishplate.scenarios.units import show_clock
from fishplate.sim.core.clock import NEVER, NS, Clock
from fishplate.sim.diagnosis.deadlocks import Deadlocks
from fishplate.sim.dynamics.envelope import Envelope
from fishplate.sim.infrastructure import NO_SIGNAL
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.activity import Entering, Failed
from fishplate.sim.train.waiting import Refusal

LONGEST_CHAIN = 50
_NEAR_MPS = 1e-3


class Cause(NamedTuple):
    """What holds one train."""

    reason: str
    text: str
    """A predicate for the train's name. If there are blockers, it ends with the first one's."""
    blockers: tuple[Train, ...] = ()


class Explanation(NamedTuple):
    """A train's cause, followed from train to train to its root."""

    reason: str
    blocked_by: list[str]
    message: str


def clock_time(ns: int) -> str:
    """As 07:14, or 07:14:30."""
    return show_clock(-(-ns // NS)).removesuffix(":00")


class Causes:
    """Looks at trains, and changes nothing."""

    def __init__(
        self, clock: Clock, fleet: Fleet, interlocking: Interlocking, deadlocks: Deadlocks
    ) -> None:
        self._clock, self._fleet, self._deadlocks = clock, fleet, deadlocks
        self._infrastructure, self._crossings = interlocking.infrastructure, interlocking.crossings

    def explain(self, train: Train) -> Explanation:
        """A train's cause, that of the train which it waits for, and so on."""
        first = link = self.of(train)
        message, chain = f"{train.id} {first.text}", [train]
        while link.blockers and link.blockers[0] not in chain and len(chain) < LONGEST_CHAIN:
            chain.append(link.blockers[0])
            link = self.of(chain[-1])
            message += f", which {link.text}"
        reason = first.reason
        if self._deadlocks.includes(train):
            reason, message = "deadlock", f"deadlock: {message}"
        blockers = dict.fromkeys([*chain[1:], *first.blockers])
        return Explanation(reason, [other.id for other in blockers if other is not train], message)

    def of(self, train: Train) -> Cause:
        """What holds a train back now."""
        now, duty, refusal = self._clock.now, train.duty, train.waiting.refusal
        if isinstance(duty.activity, Entering):
            if refusal is None:
                return Cause("not_due", f"is due to enter at {clock_time(duty.activity.due_ns)}")
            return self._refused(train, refusal, "waits to enter")
        if isinstance(duty.activity, Failed):
            return Cause("order_failed", f"cannot go on: {duty.activity.reason}")
        if now < duty.ready_ns:
            return _standing(train)
        if duty.wants_to_move and train.controls.target == 0:
            return Cause("held", "is held by a client, at speed 0")
        if duty.wants_to_move and train.controls.speed_cap == 0:
            return Cause("max_speed", "has been given a top speed of 0 by a client")
        if refusal is not None:
            signal = train.path.last_granted.signal
            if isinstance(refusal, refusals.SignalHeld | refusals.RedRange):
                signal = refusal.signal
            waits = "slows" if train.motion.moving else "waits"
            if signal != NO_SIGNAL:
                waits += f" at signal {self._infrastructure.signals[signal].id}"
            return self._refused(train, refusal, waits)
        if train.motion.stalled:
            return Cause("stall", f"has stalled: {_forces(train, train.envelope(now), 0.0)}")
        if not train.traction.powered:
            return Cause("no_locomotive", "stands with no locomotive")
        if not duty.wants_to_move:
            doing = "is stopping" if train.motion.moving else "stands with no orders"
            return Cause("no_orders", doing)
        return _under_way(train, now)

    def _refused(self, train: Train, refusal: Refusal, waits: str) -> Cause:
        trains = self._fleet.by_number
        blockers = tuple(trains[number] for number in refusal.blockers if number in trains)
        other = blockers[0].id if blockers else "a train that has just gone"
        match refusal.first if isinstance(refusal, refusals.NoRoom) else refusal:
            case refusals.GivingWay() | refusals.Oncoming():
                text = f"{waits} to give way to {other}"
            case refusals.Occupied() if blockers == (train,):
                text = f"{waits} for its own tail to clear the junction"
            case refusals.SignalFailed():
                text = f"{waits}, which has failed"
            case refusals.SignalHeld():
                text = f"{waits}, which a client holds at red"
            case refusals.RedRange():
                text = f"{waits}, whose red range is occupied by {other}"
            case refusals.NoWayThrough():
                text = f"{waits} for {_way_to_next_stop(train)}{other}"
            case refusals.SettingRoute(until_ns):
                text = f"{waits} for its route to be set, at {clock_time(until_ns)}"
            case refusals.Closed():
                text = f"{waits} for closed track to be opened"
            case refusals.ManualSwitch(toe):
                name = self._infrastructure.switch_ids[toe]
                text = f"{waits} for manual switch {name} to be thrown"
            case refusals.TooSteep(gradient):
                text = (
                    f"{waits} before a slope of {-gradient * 100:g} % that its brakes cannot hold"
                )
            case refusals.CrossingInUse(crossing):
                barriers = self._crossings.barriers
                who, name = barriers.first_on(crossing) or "people", barriers.crossings[crossing].id
                text = f"{waits} for {who} to clear crossing {name}"
            case refusals.DeadEnd():
                verb = "slows for" if train.motion.moving else "stands at"
                text = f"{verb} the end of the track it may use"
            case refusals.AwaitingPartner():
                order = train.duty.step.order if train.duty.step else None
                named = order.train if isinstance(order, Couple) and order.train else "a train"
                text = f"waits to couple to {other if blockers else named + ' that is not there'}"
            case _:
                text = f"{waits} for {other}"
        return Cause(refusal.reason, text, blockers)


def _standing(train: Train) -> Cause:
    """A train that stands until a known time."""
    duty = train.duty
    reason = duty.hold.reason if duty.hold and duty.hold.until_ns >= duty.ready_ns else "dwell"
    where = f" at {duty.station}" if duty.station else ""
    doing = {
        "sign": "waits at a stop sign",
        "boarding": f"waits for people{where}",
        "starting": "has sounded its horn and waits",
        "dwell": f"stands{where}",
        "dwell_delay": f"overstays{where}",
        "connection": f"waits{where} for people from {duty.hold and duty.hold.cause}",
        "breakdown": "has broken down",
    }[reason]
    if duty.ready_ns >= NEVER:
        return Cause(reason, f"{doing} until further notice")
    return Cause(reason, f"{doing} until {clock_time(duty.ready_ns)}")


def _way_to_next_stop(train: Train) -> str:
    steps = train.duty.itinerary.program.rest(train.duty.index)
    place = next((step.place for step in steps if step.do == "drive"), None)
    return f"a way to {place.name}, which is barred by " if place else ""


def _under_way(train: Train, now: int) -> Cause:
    """A train that nothing has refused."""
    controls, envelope = train.controls, train.envelope(now)
    s, v = train.motion.state(now)
    a, want = train.motion.acceleration(now), train.wanted_speed(envelope.limit)
    asked = train.duty.speed if controls.target is None else controls.target
    if a < 0 and envelope.curve - envelope.brake * s - v * v / 2 < 1e-3:
        if train.stopping_point(now) >= envelope.stop_at - 1e-2:
            goal = "a sign" if train.signs.stop_at < inf else "its stop"
            return Cause("braking", f"is braking for {goal} in {envelope.stop_at - s:.0f} m")
        return Cause("speed_limit", "is braking for a lower speed limit")
    if controls.throttle is not None and controls.throttle < 1:
        return Cause("throttle", f"runs at the throttle a client has set, {controls.throttle:g}")
    if controls.target is None and train.duty.pacing and train.duty.pacing.speed < envelope.limit:
        return Cause("running", f"is running to time, at {v:.1f} m/s")
    if v < want - _NEAR_MPS:
        if a > _NEAR_MPS or not train.traction.forces:
            return Cause("accelerating", "is accelerating")
        return Cause("traction", f"is at full power: {_forces(train, envelope, v)}")
    if want < asked < inf:
        own = envelope.limit >= min(train.traction.max_speed, controls.speed_cap)
        reason, what = ("max_speed", "its top speed") if own else ("speed_limit", "a speed limit")
        return Cause(reason, f"is held to {want:g} m/s by {what}")
    return Cause("running", f"is running at {v:.1f} m/s")


def _forces(train: Train, envelope: Envelope, v: float) -> str:
    traction, grade = train.traction, envelope.grade
    effort = traction.effort(v, grade, envelope.mu) * (train.controls.throttle or 1.0)
    return (
        f"its tractive effort is {effort / 1e3:.0f} kN, against"
        f" {traction.grade_force(grade) / 1e3:.0f} kN from a gradient of"
        f" {grade * 100:g} % and {traction.resistance(v) / 1e3:.0f} kN of resistance"
    )
