"""Watching trains that stand refused: reporting long waits, and waits that go round in a circle."""

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import NEVER, NS, Clock
from fishplate.sim.core.events import Deadlocked, LongWait
from fishplate.sim.diagnosis.causes import Causes
from fishplate.sim.diagnosis.deadlocks import Deadlocks
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.train import Fleet, Train

LONG_WAIT_NS = 300 * NS


class Watch:
    """It looks only when a train comes to stand refused, so a lasting deadlock costs nothing."""

    def __init__(
        self,
        clock: Clock,
        bus: Bus,
        fleet: Fleet,
        interlocking: Interlocking,
        causes: Causes,
        deadlocks: Deadlocks,
    ) -> None:
        self._clock, self._bus, self._trains = clock, bus, fleet.by_number
        self._interlocking, self._causes, self._deadlocks = interlocking, causes, deadlocks
        clock.handlers["look_for_deadlock"] = self._look_for_deadlock

    def stands(self, train: Train) -> int:
        """Note that a train stands refused, and return when to be told again if it still does."""
        waiting, now = train.waiting, self._clock.now
        if any(map(self._is_stopped, self._blockers(train))) or self._deadlocks.includes(train):
            self._clock.alarm(now, "look_for_deadlock", train.number, late=True)
        if waiting.reported or isinstance(waiting.refusal, refusals.DeadEnd):
            return NEVER
        if now < waiting.since_ns + LONG_WAIT_NS:
            return waiting.since_ns + LONG_WAIT_NS
        waiting.note_reported()
        self._bus.emit(LongWait(train.id, *self._causes.explain(train)))
        return NEVER

    def _look_for_deadlock(self, number: int) -> None:
        """Once all that is due now has been done, see whether a train is in a circle of waits."""
        if (train := self._trains.get(number)) is None:
            return
        if self._clock.at(self._clock.now).trains:
            self._clock.alarm(self._clock.now, "look_for_deadlock", number, late=True)
            return
        cycle, known = self._cycle(train, 1) or self._cycle(train, None), self._deadlocks.cycles
        if not cycle:
            for old in [old for old in known if number in old]:
                self._deadlocks.clear(old)
        elif not any(map(self._deadlocks.includes, cycle)):
            if all(each.on_track or each.waiting.asleep for each in cycle):  # or one will ask again
                self._report(cycle)

    def _cycle(self, train: Train, nearest: int | None) -> list[Train]:
        """The shortest cycle through a train, from each to one of its ``nearest`` blockers."""
        came: dict[Train, Train] = {}
        queue = [train] if self._is_stopped(train) else []
        for waiting in queue:
            blockers = self._blockers(waiting)
            if any(other.motion.moving for other in blockers):
                continue  # that one may yet open a way
            for other in blockers[:nearest]:
                if other is train:
                    cycle = [waiting]
                    while cycle[-1] is not train:
                        cycle.append(came[cycle[-1]])
                    return cycle[::-1]
                if other not in came and self._is_stopped(other):
                    came[other] = waiting
                    queue.append(other)
        return []

    def _blockers(self, train: Train) -> list[Train]:
        refusal = train.waiting.refusal
        if isinstance(refusal, refusals.NoWayThrough) and refusal.for_good and train.on_track:
            return [train]
        return self._barring(train)

    def _barring(self, train: Train) -> list[Train]:
        refusal = train.waiting.refusal
        return [self._trains[n] for n in (refusal.blockers if refusal else ()) if n in self._trains]

    @staticmethod
    def _is_stopped(train: Train) -> bool:
        return train.waiting.refusal is not None and not train.motion.moving

    def _report(self, cycle: list[Train]) -> None:
        self._deadlocks.add([train.number for train in cycle])
        stopped = [t for t in self._interlocking.waits.trains.values() if self._is_stopped(t)]
        behind = set(cycle)
        while more := [
            t for t in stopped if t not in behind and behind.intersection(self._blockers(t))
        ]:
            behind.update(more)
        network, now = self._interlocking.infrastructure.network, self._clock.now
        named = cycle if len(cycle) > 1 else [*cycle, *self._barring(cycle[0])]
        self._bus.emit(
            Deadlocked(
                [train.id for train in named],
                [list(t.point(network, t.motion.state(now)[0])) for t in named if t.on_track],
                sorted(train.id for train in behind.difference(named)),
                self._causes.explain(cycle[0]).message,
            )
        )
        crossings = self._interlocking.crossings
        for train in cycle if crossings.on_track else ():
            if train.on_track:
                crossings.review(train)
