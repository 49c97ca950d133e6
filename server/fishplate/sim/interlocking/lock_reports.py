"""Telling subscribers of each lock and release, without changing the run.

A release is not an event, and making it one would end a segment and so change the last bits of all
that follows. So its time is read from the holder's segment, just before that is replaced.
"""

from bisect import bisect_left
from collections import deque
from functools import partial
from math import inf

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock, nanoseconds
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.dynamics.motion import seconds_to_reach
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.notices import SectionLocked, SectionReleased
from fishplate.sim.train import Train
from fishplate.sim.train.trajectory import Trajectory
from fishplate.track import TOUCH_M

_STEP_NS = 1000
_SECANTS = 6
"""At any one acceleration a train's stopping point is linear in its position, so few are needed."""


class LockReports:
    """Sends ``SectionLocked`` and ``SectionReleased``. A release comes before the next lock."""

    def __init__(self, clock: Clock, bus: Bus, locks: Locks) -> None:
        self._clock, self._bus, self._locks = clock, bus, locks
        self._held: dict[Train, dict[int, float]] = {}
        """By train and section, the position at which it will be released."""
        self._ahead: dict[Train, deque[tuple[float, int, float]]] = {}
        """What each has in advance: where the route starts, the section, and that position."""

    def locking(self, train: Train, first: int, until: int, asked: int) -> None:
        """Note a grant of some elements. From index ``asked`` on, it is in advance."""
        path = train.path
        if train not in self._held:
            self._held[train], self._ahead[train] = {}, deque()
            train.motion.watch(partial(self.catch_up, train))
        self.catch_up(train)
        passed = reached(train.motion.state(self._clock.now)[0])
        for i, section, clear_at in path.locks(first, until, train.length):
            if clear_at <= passed:
                continue
            self.catch_up_on(section)
            if i < asked:
                self._lock(train, section, clear_at, self._clock.now)
            else:
                start = (
                    path.ends[i - 1] if path.elements[i - 1].may_wait else self._ahead[train][-1][0]
                )
                self._ahead[train].append((start, section, clear_at))

    def shortened(self, train: Train, section: int, clear_at: float) -> None:
        """Note that a train will give up a section at an earlier position, perhaps at once."""
        self.catch_up(train)
        self._ahead[train].clear()
        if section in self._held[train]:
            self._held[train][section] = clear_at
            if clear_at == -inf:
                self._release(train, section, self._clock.now)

    def vacated(self, train: Train) -> None:
        """Note that a train gives up all that it holds."""
        self.catch_up(train)
        for section in list(self._held.get(train, ())):
            self._release(train, section, self._clock.now)
        self._held.pop(train, None)
        self._ahead.pop(train, None)
        train.motion.watch(None)

    def catch_up(self, train: Train) -> None:
        """Report what a train has needed, and what it has left, since it was last looked at."""
        motion, now, ahead = train.motion, self._clock.now, self._ahead.get(train)
        needed = train.authority(now) if ahead else 0.0
        route, time = -inf, motion.segment[0]
        while ahead and ahead[0][0] < needed:
            start, section, clear_at = ahead.popleft()
            if start != route:
                route, time = start, max(time, _asked_at(train, start, now))
            self._lock(train, section, clear_at, time)
        front = reached(motion.state(now)[0])
        for section, s in list(self._held.get(train, {}).items()):
            if s <= front:
                self._release(train, section, _passed_at(motion, s, now))

    def catch_up_on(self, section: int) -> None:
        """Report the release of a section, if that is due."""
        for train, _ in self._locks.grantees(section):
            if section in self._held.get(train, ()) or self._ahead.get(train):
                self.catch_up(train)

    def catch_up_all(self) -> None:
        """Report every release up to the present."""
        for train in self._held:
            self.catch_up(train)

    def _lock(self, train: Train, section: int, clear_at: float, time_ns: int) -> None:
        if section not in self._held[train]:
            self._bus.notify(SectionLocked(train, section, time_ns))
        self._held[train][section] = clear_at

    def _release(self, train: Train, section: int, time_ns: int) -> None:
        del self._held[train][section]
        self._bus.notify(SectionReleased(train, section, time_ns))


def _asked_at(train: Train, start: float, now: int) -> int:
    """When, on its present segment, a train came to need the route that starts at a position.

    That is on sighting the signal that warns of it, or where it would have had to brake.
    """
    motion, path, latest = train.motion, train.path, now
    front, sight = motion.state(now)[0], path.sight(path.index_at(start) + 1)
    seen = start + sight.signals[0] - sight.sighting if sight else start
    if seen <= front:
        latest = _passed_at(motion, seen, now)
    s, beyond, slope = motion.state(latest)[0], train.stopping_point(latest) - start, 1.0
    if beyond < 0:
        return latest
    for _ in range(_SECANTS):
        step = min(max(-beyond / slope, motion.start - s), front - s)
        s, before = s + step, beyond
        beyond = train.stopping_point(time := _passed_at(motion, s, now)) - start
        if abs(beyond) < 2 * TOUCH_M:
            return time
        if not step or (slope := (beyond - before) / step) < 1e-3:
            break
    times = range(motion.segment[0], latest, _STEP_NS)
    steps = bisect_left(times, start, key=lambda time: reached(train.stopping_point(time)))
    return min(times.start + steps * _STEP_NS, latest)


def _passed_at(motion: Trajectory, s: float, now: int) -> int:
    """When, on its present segment, a train's front got to a position that it has reached."""
    ahead = s > motion.start + 2 * TOUCH_M
    seconds = seconds_to_reach(motion.segment, motion.chain, s) if ahead else 0.0
    return min(motion.segment[0] + nanoseconds(seconds), now)
