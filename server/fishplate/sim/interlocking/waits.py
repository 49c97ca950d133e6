"""The trains that have been refused, and waking each when what it waits for happens."""

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.notices import SectionFreed, WaitChanged, WaitEnded
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.waiting import (
    ANY_TRAIN,
    NextUse,
    Passing,
    Progress,
    Refusal,
    Release,
    Time,
    WakeUp,
)


class Waits:
    """Who waits for what. Waking a train that has no need of it does no harm."""

    def __init__(self, clock: Clock, bus: Bus, fleet: Fleet, locks: Locks) -> None:
        self._clock, self._bus, self._fleet, self._locks = clock, bus, fleet, locks
        self.trains: dict[int, Train] = {}
        """Those that stand refused, by number."""
        self.for_section: dict[int, list[int]] = {}
        """By section, the numbers of the trains to wake on its release."""
        self.for_train: dict[int, list[int]] = {}
        """By number, those to wake on that train's progress."""
        clock.handlers["wake"] = lambda number: self._wake([number])

    def refuse(self, train: Train, refusal: Refusal) -> None:
        """Record why a train cannot go on. It sleeps until it is woken."""
        before = train.waiting.refusal
        self.trains[train.number] = train
        train.waiting.refuse(refusal, self._clock.now)
        if refusal != before:
            self._bus.notify(WaitChanged(train, refusal))

    def end(self, train: Train) -> None:
        """Record that a train is not refused."""
        train.waiting.end()
        self.trains.pop(train.number, None)
        self._bus.notify(WaitEnded(train))

    def listen(self, train: Train, refusal: Refusal) -> Refusal:
        """Have a train woken by whatever may change a refusal, and return that."""
        for wake_up in refusal.wake_ups:
            self.wake_on(train, wake_up)
        return refusal

    def wake_on(self, train: Train, wake_up: WakeUp) -> None:
        """Have a train woken when something next happens, if it is waiting then."""
        match wake_up:
            case Release(section):
                _add(self.for_section, section, train)
                for holder, s in self._locks.occupants(section):
                    self._fleet.mark(holder, s, "release", section)
            case NextUse(section):
                _add(self.for_section, section, train)
            case Passing(section, number, position):
                _add(self.for_section, section, train)
                self._fleet.mark(self._fleet.by_number[number], position, "release", section)
            case Time(due_ns):
                self._clock.alarm(due_ns, "wake", train.number)
            case Progress(number):
                _add(self.for_train, number, train)

    def released(self, section: int) -> None:
        """Wake the trains that wait for a section."""
        self._wake(self.for_section.pop(section, ()))
        if SectionFreed in self._bus.heard:
            self._bus.notify(SectionFreed(section))

    def progressed(self, number: int) -> None:
        """Wake the trains that wait for the train with a number."""
        self._wake(self.for_train.pop(number, ()))
        if ANY_TRAIN in self.for_train:
            self._wake(self.for_train.pop(ANY_TRAIN))

    def wake_all(self) -> None:
        """Have every waiting train ask again."""
        for train in self.trains.values():
            self._fleet.wake(train)

    def restore(
        self,
        trains: list[Train],
        for_section: dict[int, list[int]],
        for_train: dict[int, list[int]],
    ) -> None:
        """Be as a snapshot says."""
        self.trains.update({train.number: train for train in trains})
        self.for_section.update(for_section)
        self.for_train.update(for_train)

    def _wake(self, numbers: list[int] | tuple[()]) -> None:
        for number in numbers:
            if number in self.trains:
                self._fleet.wake(self.trains[number])


def _add(waiters: dict[int, list[int]], key: int, train: Train) -> None:
    numbers = waiters.setdefault(key, [])
    if train.number not in numbers:
        numbers.append(train.number)
