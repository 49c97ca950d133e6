"""A world: a railway and its people, on a clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from fishplate.scenarios.model import Scenario
from fishplate.sim.core.clock import NEVER, NS, nanoseconds
from fishplate.sim.core.errors import Refused, unknown
from fishplate.sim.core.naming import fresh_names
from fishplate.sim.operations import Railway, driver, entry, signs
from fishplate.sim.operations.connections import Connections
from fishplate.sim.operations.disruptions import Disruptions
from fishplate.sim.queries.frames import Frames
from fishplate.sim.queries.lineside import Lineside
from fishplate.sim.queries.trains import delay
from fishplate.sim.train import Train

if TYPE_CHECKING:
    from fishplate.sim.people import People


class World:
    """A scenario, running. When it is made, all that is due at its start has been done."""

    people: People | None

    def __init__(self, scenario: Scenario, seed: int | None = None) -> None:
        rail = Railway(
            scenario, scenario.seed if seed is None else seed, nanoseconds(scenario.start)
        )
        self._open(rail, None)
        names = fresh_names("sign", {sign.id for sign in scenario.signs})
        for sign in scenario.signs:
            rail.signs.put_up(rail.fleet.take_numbers(), sign.id or next(names), sign)
        first = [entry.add_source(rail, spec) for spec in scenario.trains]
        rail.dispatcher.open()
        for disruption in scenario.disruptions:
            self.disruptions.add(disruption)
        if scenario.footpaths or scenario.persons:
            self.populate()
        due = [train for train in first if train and entry.is_due(rail, train)]
        for train in sorted(due, key=lambda train: -train.controls.priority):
            if not train.duty.at_short_notice:
                entry.try_to_enter(rail, train)
        with rail.dispatcher.unhurried():
            self.settle()

    @classmethod
    def empty(cls, scenario: Scenario) -> World:
        """One with only the track of a scenario."""
        return cls._of(Railway(scenario, scenario.seed, nanoseconds(scenario.start)), None, None)

    @classmethod
    def restore(
        cls, scenario: Scenario, data: bytes, version: int, seed: int | None = None
    ) -> World:
        """The world that ``save`` saved, in some version of the snapshot format.

        With a ``seed``, the chance that is still to come is drawn again.
        """
        from fishplate.sim import storage

        return cls._of(*storage.load(scenario, data, version, seed), seed)

    def copy(self, seed: int | None = None, *, people: bool = True) -> World:
        """The same as ``save`` and ``restore``, but quicker. A trial may do without the people."""
        from fishplate.sim import storage

        return self._of(*storage.copy(self.rail, self.people if people else None, seed), seed)

    def save(self) -> bytes:
        """Everything but the scenario."""
        return self.saving()()

    def saving(self) -> Callable[[], bytes]:
        """The same in two parts. The slower is the function, which any thread may call later."""
        from fishplate.sim import storage

        return storage.save(self.rail, self.people)

    def settle(self) -> None:
        """Do all that is due at the present instant, as after a command."""
        self.advance(self._clock.now, bool)  # bool() is False, so nothing pauses it

    @property
    def now(self) -> int:
        """The clock's reading in nanoseconds."""
        return self._clock.now

    @property
    def time(self) -> float:
        """The same in seconds."""
        return self._clock.now / NS

    @property
    def last_departure(self) -> int | None:
        """When the last train or person is due to set out, or None if a flow never ends."""
        last, theirs = self.rail.sources.last_ns, self.people.last_departure if self.people else 0
        return None if last == NEVER or theirs is None else max(last, theirs)

    def train(self, name: str, *, entered: bool = True) -> Train:
        """The train with an id. With ``entered``, one that has yet to enter does not count.

        One of a flow may be only foreseen. To change that, use ``engaged``.
        """
        train = self.rail.fleet.find(name) or entry.foreseen(self.rail, name)
        if train is None:
            raise unknown("train", name, self.rail.fleet.on_track)
        if entered and not train.on_track:
            raise Refused("unknown_train", f"{name} has not entered yet; `explain` says why")
        return train

    def engaged(self, name: str) -> Train:
        """The train with an id, which is made now if it is of a flow and has not been."""
        if train := self.rail.fleet.find(name):
            return train
        with entry.engaging(self.rail, [self.train(name, entered=False)]) as (train,):
            return train

    def standing(self) -> list[str]:
        """The trains that stand, or have yet to enter, and have no known time to go on."""
        fleet, now = self.rail.fleet, self.now
        trains = (*fleet.on_track.values(), *fleet.entering.values())
        return [t.id for t in trains if not (t.motion.moving or now < t.duty.ready_ns < NEVER)]

    def populate(self) -> People:
        """The people, who come into being when they are first needed."""
        if self.people is None:
            from fishplate.sim.people import People

            self.people = People(self.rail)
        return self.people

    def summary(self) -> dict[str, Any]:
        """The figures of the run so far."""
        rail, fleet = self.rail, self.rail.fleet
        delays = (delay(train, self.now) for train in fleet.by_number.values())
        return {
            "time": self.time,
            "entered": rail.tally.entered,
            "left": rail.tally.left,
            "running": len(fleet.on_track),
            "to_enter": len(fleet.entering) + rail.sources.unmade,
            "deadlocks": len(rail.deadlocks.cycles),
            "max_delay": max(rail.tally.max_delay_s, max(delays, default=0.0)),
        } | ({"people": self.people.summary()} if self.people else {})

    @classmethod
    def _of(cls, rail: Railway, people: People | None, seed: int | None) -> World:
        world = cls.__new__(cls)
        world._open(rail, people)
        if seed is not None:
            entry.draw_again(rail)
            world.disruptions.draw_again()
        return world

    def _open(self, rail: Railway, people: People | None) -> None:
        self.rail, self._clock = rail, rail.clock
        self.people = people
        self.scenario, self.seed, self.log = rail.scenario, rail.seed, rail.bus.log
        self.advance: Callable[[int, Callable[[], bool]], bool] = rail.clock.advance
        self.next_due, self.idle = rail.clock.next_due, rail.clock.idle
        self.lineside = Lineside(rail)
        self.frames = Frames(rail, self.lineside, lambda: self.people)
        self.disruptions = Disruptions(rail)
        Connections(rail)
        rail.clock.run_trains = self._run_trains
        rail.clock.handlers.update(enter=self._enter, heed_signs=partial(signs.heed_again, rail))

    def _run_trains(self, numbers: list[int]) -> None:
        rail, now = self.rail, self._clock.now
        trains, attend, several = rail.fleet.by_number, driver.attend, len(numbers) > 1
        if rail.fleet.has_priorities and several:
            numbers.sort(key=lambda n: -trains[n].controls.priority if n in trains else 0)
        for number in numbers:
            if several:
                rail.clock.meanwhile()
            train = trains.get(number)
            if train is not None and train.timer.expire(now):
                if train.path.elements:
                    attend(rail, train)
                else:
                    rail.clock.alarm(now, "enter", number, late=True)

    def _enter(self, number: int) -> None:
        self._clock.meanwhile()
        train = self.rail.fleet.by_number.get(number)
        if train is not None and not train.on_track:
            entry.attend(self.rail, train)
