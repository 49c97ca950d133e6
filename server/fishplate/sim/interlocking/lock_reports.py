"""Telling subscribers of all that decides when sections are locked and released.

A release is not an event, and making it one would end a segment and so change the last bits of all
that follows. So its time is read from the holder's segment, just before that is replaced. The same
goes for the time at which a train would have asked for what it was granted in advance.
"""

from bisect import bisect_left
from functools import partial

from msgspec import Struct

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import nanoseconds
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.dynamics.motion import seconds_to_reach
from fishplate.sim.train import Train
from fishplate.sim.train.trajectory import Trajectory
from fishplate.track import TOUCH_M

_STEP_NS = 1000
_SECANTS = 6
"""At any one acceleration a train's stopping point is linear in its position, so few are needed."""


class Granted(Struct, frozen=True, gc=False):
    """Some elements of its path are granted. From index ``asked`` on, that is in advance."""

    first: int
    until: int
    asked: int


class Shortened(Struct, frozen=True, gc=False):
    """It will give up a section at an earlier position, or with -inf at once."""

    section: int
    clear_at: float


class Vacated(Struct, frozen=True, gc=False):
    """It gives up all that it holds."""


LockChange = Granted | Shortened | Vacated | None


class LockReport(Struct, frozen=True):
    """A notice that a train's locks change, or with None that its segment is to be replaced."""

    train: Train
    change: LockChange


class LockReports:
    """Sends a ``LockReport`` for each of those, which changes nothing in the run."""

    def __init__(self, bus: Bus) -> None:
        self._notify = bus.notify

    def locking(self, train: Train, first: int, until: int, asked: int) -> None:
        """Report a grant of some elements. From index ``asked`` on, it is in advance."""
        if train.motion.watcher is None:
            train.motion.watch(partial(self._notify, LockReport(train, None)))
        self._notify(LockReport(train, Granted(first, until, asked)))

    def shortened(self, train: Train, section: int, clear_at: float) -> None:
        """Report that a train will give up a section at an earlier position, perhaps at once."""
        self._notify(LockReport(train, Shortened(section, clear_at)))

    def vacated(self, train: Train) -> None:
        """Report that a train gives up all that it holds."""
        self._notify(LockReport(train, Vacated()))
        train.motion.watch(None)


def asked_at(train: Train, start: float, now: int) -> int:
    """When, on its present segment, a train came to need the route that starts at a position.

    That is on sighting the signal that warns of it, or where it would have had to brake.
    """
    motion, path, latest = train.motion, train.path, now
    front, sight = motion.state(now)[0], path.sight(path.index_at(start) + 1)
    seen = start + sight.signals[0] - sight.sighting if sight else start
    if seen <= front:
        latest = passed_at(motion, seen, now)
    s, beyond, slope = motion.state(latest)[0], train.stopping_point(latest) - start, 1.0
    if beyond < 0:
        return latest
    for _ in range(_SECANTS):
        step = min(max(-beyond / slope, motion.start - s), front - s)
        s, before = s + step, beyond
        beyond = train.stopping_point(time := passed_at(motion, s, now)) - start
        if abs(beyond) < 2 * TOUCH_M:
            return time
        if not step or (slope := (beyond - before) / step) < 1e-3:
            break
    times = range(motion.segment[0], latest, _STEP_NS)
    steps = bisect_left(times, start, key=lambda time: reached(train.stopping_point(time)))
    return min(times.start + steps * _STEP_NS, latest)


def passed_at(motion: Trajectory, s: float, now: int) -> int:
    """When, on its present segment, a train's front got to a position that it has reached."""
    ahead = s > motion.start + 2 * TOUCH_M
    seconds = seconds_to_reach(motion.segment, motion.chain, s) if ahead else 0.0
    return min(motion.segment[0] + nanoseconds(seconds), now)
