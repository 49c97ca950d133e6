"""Where a train is and how fast it runs, as a formula in time."""

from collections.abc import Callable
from math import inf

from msgspec import Struct, field

from fishplate.sim.core.clock import NEVER
from fishplate.sim.dynamics.envelope import Envelope, Profile, Slowing, envelope_at, reached
from fishplate.sim.dynamics.motion import (
    Chain,
    Segment,
    energy_at,
    next_motion,
    seconds_to_reach,
    segment_at,
    state_at,
)
from fishplate.sim.dynamics.ride import Ride
from fishplate.sim.dynamics.traction import Traction

NO_RIDE = -1
"""In place of the time at which a ride ends. It is before any time, even the first."""


class Trajectory(Struct, array_like=True):
    """The present segment of a train's run, and the bounds within which it was planned."""

    segment: Segment = (0, 0.0, 0.0, 0.0, 0.0, 0.0)
    chain: Chain = ()
    skipped: float = 0.0
    """What its position has gained by jumps. The rest is the odometer."""
    traction_energy: float = 0.0
    braking_energy: float = 0.0
    """Joules, up to the start of the segment."""
    moving: bool = False
    stalled: bool = False
    envelope: Envelope = field(default_factory=Envelope)
    ask_curve: float = inf
    """The braking curve on meeting which the train asks for more authority."""
    ask_at: float = inf
    """A position at which it asks in any case."""
    steerable_to: float | None = None
    """If a new target speed needs only a new ramp: the position up to which that holds."""
    ride_ends: int = NO_RIDE
    """If it is on a ride that nothing has disturbed, when that ends."""
    asks: bool = False
    """Whether it will then ask for more authority."""
    overruled: str = ""
    """Why it does not run as a client asks, if it does not."""
    watcher: Callable[[], None] | None = None
    """Called before the segment is replaced. It is no part of the train's state."""
    memory_ns: int = 0
    past: list[tuple[Segment, Chain]] = []
    """The segments before this one, as far back as its memory goes."""

    def state(self, now: int) -> tuple[float, float]:
        """Its position and speed."""
        return state_at(self.segment, self.chain, now)

    @property
    def start(self) -> float:
        """The position at which the segment starts. A train that stands is still there."""
        return self.segment[1]

    def odometer(self, now: int) -> float:
        """The metres that it has run, without those that it has jumped."""
        return self.state(now)[0] - self.skipped

    def acceleration(self, now: int) -> float:
        """In m/s²."""
        t0, _, _, a, ramp, _ = segment_at(self.segment, self.chain, now)[0]
        return a if (now - t0) * 1e-9 < ramp else 0.0

    def energy(self, now: int, traction: Traction, throttle: float | None) -> tuple[float, float]:
        """The joules that traction has put in, and that the brakes have taken out."""
        pulled = braked = 0.0
        if traction.forces and throttle != 0:
            pulled, braked = energy_at(self.segment, self.chain, now, traction, self.envelope.grade)
        return self.traction_energy + pulled, self.braking_energy + braked

    def remembered_from(self) -> float:
        """A position that its front had reached as long ago as its memory goes."""
        return (self.past[0][0] if self.past else self.segment)[1]

    def has_just_passed(self, s: float, now: int) -> bool:
        """Whether its front has reached a position, and was not beyond it so long ago."""
        time, segment, chain, index = now - self.memory_ns, self.segment, self.chain, len(self.past)
        while index and segment[0] > time:
            segment, chain = self.past[index := index - 1]
        then = state_at(segment, chain, time if time > segment[0] else segment[0])[0]
        return then <= s <= reached(self.state(now)[0])

    def time_past(self, s: float, now: int) -> int:
        """When its front got to a position that it has reached. 0 if that is beyond its memory."""
        segment, chain, until, index = self.segment, self.chain, now, len(self.past)
        while reached(segment[1]) >= s:
            if not index:
                return 0
            until, index = segment[0], index - 1
            segment, chain = self.past[index]
        if reached(state_at(segment, chain, until)[0]) < s:  # it jumped
            return until
        return min(segment[0] + round(seconds_to_reach(segment, chain, s) * 1e9), until)

    def end_segment(
        self, now: int, traction: Traction, throttle: float | None
    ) -> tuple[float, float]:
        """End the present segment, and return position and speed. ``plan`` must follow."""
        if self.watcher or self.memory_ns:
            self._retire(now)
        s, v = state_at(self.segment, self.chain, now)
        if traction.forces:
            self.traction_energy, self.braking_energy = self.energy(now, traction, throttle)
        self.segment, self.chain = (now, s, v, 0.0, 0.0, v), ()
        self.steerable_to, self.ride_ends = None, NO_RIDE
        return s, v

    def put_at(self, s: float, v: float = 0.0) -> None:
        """Correct the position or the speed of a segment that has just been ended."""
        self.segment = (self.segment[0], s, v, 0.0, 0.0, v)

    def jump(self, now: int, s: float) -> None:
        """Stand at a later position, without having run there."""
        self.skipped += s - self.segment[1]
        if self.memory_ns and not self.past:
            self.past.append((self.segment, ()))
        self.segment, self.moving, self.stalled = (now, s, 0.0, 0.0, 0.0, 0.0), False, False

    def note_start(self) -> None:
        """Record that the train is under way."""
        self.moving, self.stalled = True, False

    def note_stop(self, *, stalled: bool = False) -> None:
        """Record that the train stands, and if that is for want of power."""
        self.moving, self.stalled = False, self.stalled or stalled

    def note_overruled(self, reason: str) -> None:
        """Record why it does not run as a client asks, or that it does."""
        self.overruled = reason

    def expire_envelope(self) -> None:
        """Have the envelope worked out afresh when the train is next brought up to date."""
        self.envelope.zone_end, self.ride_ends = -inf, NO_RIDE

    def follow(self, ride: Ride, stop: float) -> None:
        """Begin a ride, in place of a segment that has just been ended."""
        now, s, v, _, _, _ = self.segment
        self.segment, self.chain = (now, s, v, ride.a, ride.ramp, ride.vt), ride.chain
        self.ride_ends, self.asks, envelope = now + ride.nanoseconds, ride.asks, self.envelope
        envelope.zone_end, envelope.grade, envelope.stop_at = -inf, ride.grade, stop

    def end_ride(self, now: int) -> None:
        """Have its ride end at once, with nothing changed that its driver could know of."""
        self.ride_ends, self.asks = now, False

    def ride_due(self, mark: float) -> int:
        """When its ride ends, or sooner if its front reaches a position."""
        segment, chain, end = self.segment, self.chain, self.ride_ends
        if mark < inf and mark < state_at(segment, chain, end)[0]:
            return min(
                segment[0] + max(round(seconds_to_reach(segment, chain, mark) * 1e9), 0), end
            )
        return end

    def due_at(self, mark: float) -> int:
        """When its front would reach a position, if nothing else came first."""
        if self.ride_ends != NO_RIDE:
            return self.ride_due(mark)
        t0, _, v, _, _, vt = self.segment
        if mark == inf or not (v or vt):
            return NEVER
        seconds = seconds_to_reach(self.segment, self.chain, mark)
        return t0 + max(round(seconds * 1e9), 1) if seconds < 4e9 else NEVER

    def look_ahead(
        self,
        profile: Profile,
        traction: Traction,
        rate: float | None,
        top: float,
        stop: float,
        slowing: Slowing | None,
        ask_at: float | None,
    ) -> None:
        """Work out the envelope for a stop at a position, as ``envelope_at`` does.

        Unless ``ask_at`` is None, the train asks for more authority there or where it must brake.
        """
        _, s, v, _, _, _ = self.segment
        self.envelope = envelope_at(profile, s, v, traction, rate, top, stop, slowing)
        self.ask_curve, self.ask_at = (
            (inf, inf) if ask_at is None else (self.envelope.stop_curve, ask_at)
        )

    def move_stop(self, stop: float, ask_at: float | None) -> None:
        """``look_ahead`` on even track, where nothing but the stop has changed."""
        envelope = self.envelope
        envelope.stop_at = stop
        envelope.curve = envelope.stop_curve = curve = envelope.brake * stop
        self.ask_curve, self.ask_at = (inf, inf) if ask_at is None else (curve, ask_at)

    def plan(
        self,
        traction: Traction,
        want: float,
        mark: float,
        rate: float | None,
        easing: float,
        throttle: float | None,
    ) -> int:
        """Begin the next segment, as ``next_motion`` does, and return when it needs attention.

        That is at position ``mark`` at the latest.
        """
        now, s, v, _, _, _ = self.segment
        envelope = self.envelope
        mark = mark if mark < envelope.zone_end else envelope.zone_end
        mark = mark if mark < self.ask_at else self.ask_at
        plain = want and throttle is None and easing == inf and not traction.forces
        free = plain and (v or envelope.curve > envelope.brake * reached(s))
        self.steerable_to = mark if free else None
        a, ramp, vt, self.chain, seconds = next_motion(
            traction, envelope, s, v, want, mark - s, rate, easing, throttle
        )
        self.segment = (now, s, v, a, ramp, vt)
        return now + (round(seconds * 1e9) if seconds > 1e-9 else 1) if seconds < 4e9 else NEVER

    def steer(self, now: int, speed: float, accel: float, mark: float) -> float | None:
        """Ramp to a new speed with no full plan, if nothing needs a decision before ``mark``.

        Returns nanoseconds for which that is sure to hold, or None if it needs a full plan.
        """
        t0, s, v, a, ramp, vt = self.segment  # ``state``, spelt out: this runs for every train
        d = (now - t0) * 1e-9
        if d < ramp:
            s, v = s + d * (v + a * d / 2), v + a * d
        else:
            s, v = s + ramp * (v + a * ramp / 2) + (d - ramp) * vt, vt
        envelope = self.envelope
        brake, want = envelope.brake, speed if speed < envelope.limit else envelope.limit
        top = want if want > v else v
        room = (envelope.curve - top * top / 2) / brake
        room = (room if room < mark else mark) - s
        if room <= 1e-3:
            return inf if vt == 0 and a == -brake else None  # it brakes, whatever it is asked
        if self.watcher or self.memory_ns:
            self._retire(now)
        a = accel if want > v else -brake
        self.segment = (now, s, v, a, (want - v) / a, want)
        return room / (top + 1e-3) * 1e9

    def watch(self, watcher: Callable[[], None] | None) -> None:
        """Have a function called before each change of segment."""
        self.watcher = watcher

    def remember(self, nanoseconds: int) -> None:
        """From now on, be able to say where it was so long before."""
        self.memory_ns = nanoseconds

    def _retire(self, now: int) -> None:
        if self.watcher:
            self.watcher()
        past, began = self.past, self.segment[0]
        if self.memory_ns and began < now:
            past.append((self.segment, self.chain))
            while len(past) > 1 and past[1][0][0] <= now - self.memory_ns:
                del past[0]
