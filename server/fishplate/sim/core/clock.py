"""Simulated time in whole nanoseconds, and what is due when.

There is one queue, simpy's. Whatever is due is named by plain data, so a snapshot can hold it.
Things that fall due at one time run in this order:

1. *reminders*, by name and number;
2. *alarms*, in the order in which they were set;
3. the trains whose timers fall due, likewise;
4. *late alarms*, which see what the trains have done.

Alarms and timers that are set for the present time join in, until nothing is left.
"""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from simpy import Environment

NS = 1_000_000_000
NEVER = 1 << 62

Alarm = tuple[str, int]
"""The name of a handler, and the number to call it with."""
Reminder = tuple[int, str, int]
"""The same, after the time at which it is due."""

_AFTER_REMINDERS: Alarm = ("~", 0)
"""simpy breaks ties in time by priority. A reminder's is its name and number."""


def nanoseconds(seconds: float) -> int:
    """The reading of the clock that is nearest to some seconds."""
    reading = round(seconds * NS)
    return reading if reading < NEVER else NEVER


class Instant(Struct, array_like=True, gc=False):
    """The alarms and train timers that are due at one time."""

    alarms: list[Alarm]
    trains: list[int]
    late: list[Alarm]


class _Entry(Struct, eq=False):
    """An entry in simpy's queue: all that simpy asks of an event, and far cheaper to make."""

    callbacks: list[Any]
    due: int
    alarm: Alarm
    _ok = True


class Clock:
    """Runs reminders, alarms and train timers in order."""

    def __init__(self, now: int) -> None:
        self.now = now
        self.agenda: dict[int, Instant] = {}
        """By time. Trains that act together share an entry, and so one event of simpy's."""
        self.handlers: dict[str, Callable[[int], None]] = {}
        """What to call for each name of alarm or reminder."""
        self.run_trains: Callable[[list[int]], None] = list.clear
        """What to call with the numbers of the trains whose timers fall due."""
        self.meanwhile: Callable[[], object] = bool
        """Long loops within an instant keep calling this. It may read trains, but not plans."""
        self._env = Environment(now)
        self._env_now = now
        """simpy's own reading, which stays at its last event when the clock is taken further."""
        self._schedule: Callable[[_Entry, Alarm, int], None] = self._env.schedule  # type: ignore[assignment]
        self._reminders: set[_Entry] = set()
        self._on_instant, self._on_reminder = [self._run_instant], [self._run_reminder]

    def restore(self, agenda: dict[int, Instant], reminders: Iterable[Reminder]) -> None:
        """Schedule what a snapshot says is due."""
        for due, instant in agenda.items():
            self.at(due)
            self.agenda[due] = instant
        for reminder in reminders:
            self.remind(*reminder)

    @property
    def reminders(self) -> list[Reminder]:
        """Those that have yet to run, in order."""
        return sorted((entry.due, *entry.alarm) for entry in self._reminders)

    def alarm(self, due: int, name: str, number: int = 0, *, late: bool = False) -> None:
        """Have ``handlers[name](number)`` called at ``due``, or now if that is past.

        An alarm cannot be cancelled: its handler checks that it is still wanted.
        """
        instant = self.at(max(due, self.now))
        (instant.late if late else instant.alarms).append((name, number))

    def remind(self, due: int, name: str, number: int) -> None:
        """Like an alarm, but lighter, for crowds that seldom act at once. ``due`` is not past."""
        alarm = name, number
        entry = _Entry(self._on_reminder, due, alarm)
        self._reminders.add(entry)
        self._schedule(entry, alarm, due - self._env_now)

    def forget(self, name: str, number: int) -> None:
        """Cancel a reminder, if there is one. This looks through them all."""
        for entry in [each for each in self._reminders if each.alarm == (name, number)]:
            self._reminders.remove(entry)
            entry.callbacks = [self._pass_over]

    def move_timer(self, train: int, old: int, new: int) -> None:
        """Change when a train's timer falls due. ``NEVER`` stands for no timer."""
        if new in self.agenda:
            self.agenda[new].trains.append(train)
        elif new != NEVER:  # ``at``, spelt out: this runs for nearly every event
            self.agenda[new] = Instant([], [train], [])
            entry = _Entry(self._on_instant, new, _AFTER_REMINDERS)
            self._schedule(entry, _AFTER_REMINDERS, new - self._env_now)
        if old != NEVER and (instant := self.agenda.get(old)) and train in instant.trains:
            instant.trains.remove(train)
            if not (instant.trains or instant.alarms or instant.late or old == self.now):
                del self.agenda[old]

    def idle(self) -> bool:
        """Whether nothing is left to happen. It is cheap enough to ask after every instant."""
        return not (self._reminders or self.agenda)

    def next_due(self) -> int | None:
        """A time no later than the next at which anything is due, or None if nothing is."""
        return None if self.idle() else int(self._env.peek())

    def at(self, due: int) -> Instant:
        """The agenda's entry for a time that is not past."""
        instant = self.agenda.get(due)
        if instant is None:
            instant = self.agenda[due] = Instant([], [], [])
            entry = _Entry(self._on_instant, due, _AFTER_REMINDERS)
            self._schedule(entry, _AFTER_REMINDERS, due - self._env_now)
        return instant

    def advance(self, until: int, pause: Callable[[], bool]) -> bool:
        """Run every instant up to ``until``. Return False if ``pause`` ended it after one."""
        step, peek = self._env.step, self._env.peek
        due = peek()
        while due <= until:
            step()
            due = peek()
            if due != self.now and pause() and self.now < until:
                return False
        self.now = max(until, self.now)
        return True

    def _run_reminder(self, entry: _Entry) -> None:
        self._reminders.remove(entry)
        self.now = self._env_now = entry.due
        name, number = entry.alarm
        self.handlers[name](number)

    def _pass_over(self, entry: _Entry) -> None:
        self._env_now = entry.due

    def _run_instant(self, entry: _Entry) -> None:
        self._env_now = due = entry.due
        instant = self.agenda.get(due)
        if instant is None:
            return  # all that was due then has been moved
        self.now = due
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
        del self.agenda[due]
