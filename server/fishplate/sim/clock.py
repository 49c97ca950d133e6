"""Simulated time in whole nanoseconds, and what is due when.

simpy holds one event for each instant at which anything is due. What is due is plain data, so a
snapshot can hold it. An instant runs its alarms, then the trains whose timers fall due, then its
late alarms (insertion), each in the order in which they were set, until nothing is left.
"""

from collections.abc import Callable
from typing import Any

import simpy
from msgspec import Struct

NS = 1_000_000_000
NEVER = 1 << 62

Alarm = tuple[str, int]
"""The name of a handler, and the number to call it with."""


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

    def __init__(self, now: int, agenda: dict[int, Instant] | None = None) -> None:
        self.now = now
        self.agenda = agenda or {}
        self.handlers: dict[str, Callable[[int], None]] = {}
        """What to call for each name of alarm."""
        self.run_trains: Callable[[list[int]], None] = list.clear
        """What to call with the numbers of the trains whose timers fall due."""
        self.env = simpy.Environment(now)
        for due in self.agenda:
            self._schedule(due)

    def alarm(self, due: int, name: str, number: int = 0, *, late: bool = False) -> None:
        """Have ``handlers[name](number)`` called at ``due``, or now if that is past.

        An alarm cannot be cancelled: its handler checks that it is still wanted.
        """
        instant = self.at(max(due, self.now))
        (instant.late if late else instant.alarms).append((name, number))

    def at(self, due: int) -> Instant:
        """The agenda's entry for a time that is not past."""
        instant = self.agenda.get(due)
        if instant is None:
            instant = self.agenda[due] = Instant([], [], [])
            self._schedule(due)
        return instant

    def advance(self, until: int, pause: Callable[[], bool]) -> bool:
        """Run every instant up to ``until``. Return False if ``pause`` ended it after one."""
        env = self.env
        while env.peek() <= until:
            env.step()
            if pause() and self.now < until:
                return False
        self.now = max(until, self.now)
        return True

    def _schedule(self, due: int) -> None:
        self.env.timeout(due - self.env.now, due).callbacks.append(self._run)

    def _run(self, timer: Any) -> None:
        self.now = timer.value
        instant = self.agenda[self.now]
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
