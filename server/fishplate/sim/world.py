"""A world: a railway and its people, on a clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import structs

from fishplate.scenarios.model import Scenario
from fishplate.sim import crossings, driver, entry, signs, snapshot, views, watch
from fishplate.sim.clock import NEVER, NS, Clock, nanoseconds
from fishplate.sim.frames import Frames
from fishplate.sim.naming import fresh_names
from fishplate.sim.plant import Plant
from fishplate.sim.railway import Books, Railway
from fishplate.sim.refusal import Refused, unknown
from fishplate.sim.train import Train

if TYPE_CHECKING:
    from fishplate.sim.people import People


class World:
    """A scenario, running. When it is made, all that is due at its start has been done."""

    def __init__(self, scenario: Scenario, seed: int | None = None) -> None:
        books = _opening_books(scenario, scenario.seed if seed is None else seed)
        self._open(Railway(scenario, Clock(nanoseconds(scenario.start)), books))
        rail = self.rail
        first = [entry.add_source(rail, spec) for spec in scenario.trains]
        if scenario.footpaths or scenario.persons:
            self.people()
        due = [train for train in first if train and train.depart <= self.now]
        for train in sorted(due, key=lambda train: -train.priority):
            entry.try_to_enter(rail, train, at_start=True)
        self.settle()

    @classmethod
    def restore(cls, scenario: Scenario, data: bytes) -> World:
        """The world that ``save`` saved."""
        world = cls.__new__(cls)
        rail, people = snapshot.restore(scenario, data)
        world._open(rail)
        if people is not None:
            world.people(people)
        return world

    def settle(self) -> None:
        """Do all that is due at the present instant, as after a command."""
        self.advance(self._clock.now, bool)  # bool() is False, so nothing pauses it

    def save(self) -> bytes:
        """Everything but the scenario."""
        return snapshot.save(self.rail)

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
        last = self.rail.books.last_departure
        theirs = self.rail.people.last_departure if self.rail.people else 0
        return None if last == NEVER or theirs is None else max(last, theirs)

    def train(self, name: str, *, entered: bool = True) -> Train:
        """The train with an id. With ``entered``, one that has yet to enter does not count."""
        rail = self.rail
        train = rail.trains.get(name) or rail.entering.get(name)
        if train is None:
            raise unknown("train", name, rail.trains)
        if entered and not train.path:
            raise Refused("unknown_train", f"{name} has not entered yet; `explain` says why")
        return train

    def people(self, state: bytes | None = None) -> People:
        """The people, who come into being when they are first needed."""
        rail = self.rail
        if rail.people is None:
            from fishplate.sim.passengers import TrainsForPeople
            from fishplate.sim.people import People

            rail.people = People(self.scenario, rail.clock, TrainsForPeople(rail), self.seed, state)
            crossings.index(rail)
            for train in rail.trains.values() if state is None else ():
                if train.station is not None:
                    rail.people.train_called(train.id, train.station)
        return rail.people

    def summary(self) -> dict[str, Any]:
        """The figures of the run so far."""
        rail, books = self.rail, self.rail.books
        unmade = (
            (source.spec.count or source.made) - source.made for source in books.sources.values()
        )
        delays = (views.delay(train, self.now) for train in rail.by_number.values())
        return {
            "time": self.time,
            "entered": books.entered,
            "left": books.left,
            "running": len(rail.trains),
            "to_enter": len(rail.entering) + sum(unmade),
            "deadlocks": len(books.deadlocks),
            "max_delay": max(books.max_delay, max(delays, default=0.0)),
        } | ({"people": rail.people.summary()} if rail.people else {})

    def _open(self, rail: Railway) -> None:
        self.rail, self._clock = rail, rail.clock
        self.scenario, self.seed, self.log = rail.scenario, rail.books.seed, rail.log
        self.advance: Callable[[int, Callable[[], bool]], bool] = rail.clock.advance
        self.next_due, self.idle = rail.clock.next_due, rail.clock.idle
        self.plant = Plant(rail)
        self.frames = Frames(rail, self.plant)
        for number in rail.books.signs:
            signs.index(rail, number)
        rail.clock.handlers["heed_signs"] = partial(signs.heed_again, rail)
        rail.clock.run_trains = self._run_trains
        rail.clock.handlers.update(
            enter=self._enter, sweep=partial(watch.sweep, rail), review=partial(watch.review, rail)
        )

    def _run_trains(self, numbers: list[int]) -> None:
        rail, now = self.rail, self._clock.now
        by_number, attend = rail.by_number, driver.attend
        if rail.books.ranked:
            numbers.sort(key=lambda n: -by_number[n].priority if n in by_number else 0)
        for number in numbers:
            train = by_number.get(number)
            if train is not None and train.due == now:
                train.due = NEVER
                if train.path:
                    attend(rail, train)
                else:
                    rail.clock.alarm(now, "enter", number, late=True)

    def _enter(self, number: int) -> None:
        train = self.rail.by_number.get(number)
        if train is not None and not train.path:
            entry.try_to_enter(self.rail, train)


def _opening_books(scenario: Scenario, seed: int) -> Books:
    books = Books(seed)
    books.lies = {switch.toe: switch.leg for switch in scenario.switches}
    books.manual = {switch.toe: None for switch in scenario.switches if switch.manual}
    books.red_ranges = {i: s.red_range for i, s in enumerate(scenario.signals) if s.red_range}
    taken = {sign.id for sign in scenario.signs}
    names = fresh_names("sign", taken)
    for sign in scenario.signs:
        books.signs[books.take_numbers()] = structs.replace(sign, id=sign.id or next(names))
    return books
