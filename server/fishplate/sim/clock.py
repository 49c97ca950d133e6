"""Simulated time in whole nanoseconds, and what is due when.

simpy holds one event for each instant at which anything is due. What is due is plain data, so a
snapshot can hold it. An instant runs its alarms, then the trains whose timers fall due, then its
late alarms (insertion), each in the order in which they were set, until nothing is left.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any

from msgspec import Struct
from simpy import Environment, Timeout

NS = 1_000_000_000
NEVER = 1 << 62

Alarm = tuple[str, int]
"""The name of a handler, and the number to call it with."""
Errand = tuple[int, str, int]
"""The same, after the time at which it is due."""


def nanoseconds(seconds: float) -> int:
    """The nearest reading of the clock."""
    return min(round(seconds * NS), NEVER)


class Instant(Struct, array_like=True, gc=False):
    """All that is due at one time."""

    alarms: list[Alarm]
    trains: list[int]
    late: list[Alarm]


class Clock:
    """Runs alarms and train timers in order."""

    def __init__(
        self,
        now: int,
        agenda: dict[int, Instant] | None = None,
        errands: list[Errand] | None = None,
    ) -> None:
        self.now = now
        self.agenda = agenda or {}
        self.errands = errands or []
        self.handlers: dict[str, Callable[[int], None]] = {}
        """What to call for each name of alarm."""
        self.run_trains: Callable[[list[int]], None] = list.clear
        """What to call with the numbers of the trains whose timers fall due."""
        self.env = Environment(now)
        self._callbacks: list[Callable[[Any], None]] = [self._run]
        for due in self.agenda:
            self._schedule(due)

    def alarm(self, due: int, name: str, number: int = 0, *, late: bool = False) -> None:
        """Have ``handlers[name](number)`` called at ``due``, or now if that is past.

        An alarm cannot be cancelled: its handler checks that it is still wanted.
        """
        instant = self.at(max(due, self.now))
        (instant.late if late else instant.alarms).append((name, number))

    def errand(self, due: int, name: str, number: int) -> None:
        """Like an alarm, but cheap enough for crowds: kept in a heap between simpy's events.

        ``due`` is not past. Errands run before all else at their time, by name and number.
        """
        heappush(self.errands, (due, name, number))

    def move_timer(self, train: int, old: int, new: int) -> None:
        """Change when a train's timer falls due. ``NEVER`` stands for no timer."""
        agenda = self.agenda
        if new != NEVER:
            if instant := agenda.get(new):
                instant.trains.append(train)
            else:
                agenda[new] = Instant([], [train], [])
                self._schedule(new)
        if old != NEVER and (instant := agenda.get(old)) and train in instant.trains:
            instant.trains.remove(train)
            if not (instant.trains or instant.alarms or instant.late or old == self.now):
                del agenda[old]

    def idle(self) -> bool:
        """Whether nothing is left to happen. It is cheap enough to ask after every instant."""
        return not (self.errands or self.agenda)

    def next_due(self) -> int | None:
        """A time no later than the next at which anything is due, or None if nothing is."""
        due = int(self.env.peek()) if self.agenda else NEVER
        due = min(due, self.errands[0][0]) if self.errands else due
        return None if due == NEVER else due

    def at(self, due: int) -> Instant:
        """The agenda's entry for a time that is not past."""
        instant = self.agenda.get(due)
        if instant is None:
            instant = self.agenda[due] = Instant([], [], [])
            self._schedule(due)
        return instant

    def advance(self, until: int, pause: Callable[[], bool]) -> bool:
        """Run every instant up to ``until``. Return False if ``pause`` ended it after one."""
        env, errands, handlers = self.env, self.errands, self.handlers
        due = env.peek()
        while True:
            if errands and errands[0][0] <= due and errands[0][0] <= until:
                self.now, name, number = heappop(errands)
                handlers[name](number)
            elif due <= until:
                env.step()
            else:
                break
            due = env.peek()
            more = due == self.now or (errands and errands[0][0] == self.now)
            if not more and pause() and self.now < until:
                return False
        self.now = max(until, self.now)
        return True

    def _schedule(self, due: int) -> None:
        Timeout(self.env, due - self.env.now, due).callbacks = self._callbacks

    def _run(self, timer: Any) -> None:
        instant = self.agenda.get(timer.value)
        if instant is None:
            return  # all that was due then has been moved
        self.now = timer.value
        while True:
            if instant.alarms:
                alarms, instant.alarms = instant.alarms, []
            elif instant.trains:
                trains, instant.trains = instant.trains, []
                self.run_trains(trains)
                continue
            elif instant.late:
                alarms, instant.late = instant.late, []
            else:
                break
            for name, number in alarms:
                self.handlers[name](number)
        del self.agenda[self.now]
