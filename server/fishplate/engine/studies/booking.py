"""A scenario's trains as they are booked: with nothing left to chance, and each with an end."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from math import ceil, inf

from msgspec.structs import replace

from fishplate.engine.blocking import section_names
from fishplate.engine.timetable import all_orders, departures, flattened
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.text import clock_text
from fishplate.scenarios.errors import unknown
from fishplate.scenarios.model import (
    Couple,
    Decouple,
    Drive,
    Leave,
    Order,
    Scenario,
    Shunt,
    Spread,
    TrainSpec,
    Wait,
)
from fishplate.sim.core.clock import nanoseconds
from fishplate.sim.operations import Railway, entry
from fishplate.sim.studies import Study
from fishplate.sim.traffic import Plan
from fishplate.sim.train import Train

DAY_S = 86_400.0
"""For how long a timetable with no end is looked at, unless something says."""
MOST_TRAINS = 50_000
MOST_ORDERS = 50_000
"""Of one program that repeats, with all its rounds written out."""


def as_booked(scenario: Scenario) -> Scenario:
    """A scenario in which nothing goes wrong, and nobody but the dispatcher takes a hand."""
    trains = tuple(
        replace(
            spec,
            depart_delay=None,
            dwell_delay=None,
            performance=_expected(spec.performance) or 1.0,
            program=tuple(map(_certain, spec.program)),
        )
        for spec in scenario.trains
    )
    unbooked = {"disruptions": (), "commands": (), "connections": (), "persons": ()}
    if trains == scenario.trains and not any(getattr(scenario, key) for key in unbooked):
        return scenario  # and with it the network and the signals, which take time to make
    return replace(scenario, trains=trains, **unbooked)


def is_endless(spec: TrainSpec) -> bool:
    """Whether a train's program goes round for ever."""
    return spec.repeat and not any(isinstance(order, Leave | Couple) for order in spec.program)


class Booking:
    """The trains that are due to enter before ``until``, on a railway whose clock never moves."""

    def __init__(self, scenario: Scenario, until: float | None) -> None:
        self.scenario = as_booked(scenario)
        self.rail = Railway(self.scenario, scenario.seed, nanoseconds(scenario.start))
        self.study = Study(self.rail.dispatcher)
        self.endless = any(
            is_endless(spec) or (spec.every and spec.count is None) for spec in scenario.trains
        )
        if until is None:
            until = scenario.until or scenario.start + DAY_S if self.endless else inf
        self.until = until
        self.notes = list(_not_counted(scenario))
        """In words, what the scenario has that plans take no account of."""
        self.specs: dict[int, TrainSpec] = {}
        self.trains: dict[int, Train] = {}
        """Both by the train's number, in the order in which they are due."""
        self._tables: dict[str, TrainSpec | None] = {}
        """By id, what is followed of each table of which a train is due."""
        self._enrol()

    @cached_property
    def followed(self) -> Scenario:
        """The scenario with only what plans take account of."""
        scenario = self.scenario
        trains = tuple(filter(None, (self._tables.get(spec.id, spec) for spec in scenario.trains)))
        if trains == scenario.trains and not scenario.signs:
            return scenario
        return replace(scenario, trains=trains, signs=())

    @property
    def is_all_planned(self) -> bool:
        """Whether nothing bears on a run but what plans take account of.

        Switches that take no time are not set ahead, so how one was last left bears on it.
        """
        plant, scenario = self.rail.infrastructure, self.scenario
        left_as_they_lie = plant.network.switches and not scenario.rules.switch_time
        return self.followed is scenario and not (plant.red_ranges or left_as_they_lie)

    @cached_property
    def section_names(self) -> dict[int, str]:
        """By number."""
        return section_names(self.rail.infrastructure)

    @cached_property
    def labels(self) -> dict[int, str]:
        """What people call each train. Namesakes also have their time due in, or else their id."""
        names = {n: spec.name or self.trains[n].id for n, spec in self.specs.items()}
        due = self.rail.dispatcher.outlook.ready
        timed = {n: f"{name} {clock_text(due(self.trains[n]))[:-3]}" for n, name in names.items()}
        counts, labels = Counter([*names.values(), *timed.values()]), {}
        for n, name in names.items():
            unique = (each for each in (name, timed[n]) if counts[each] == 1)
            labels[n] = next(unique, f"{name} ({self.trains[n].id})")
        return labels

    def label(self, train: str, time: float | None = None) -> str:
        """That of the train with some id, or the name of the trip that it is booked on at a time.

        One that is no part of the timetable keeps its id.
        """
        if (number := self._numbers.get(train)) is None:
            return train
        name, shift = None, self.trains[number].duty.shift_s
        for order in self.specs[number].program if time is not None else ():
            if isinstance(order, Drive):
                name = order.name or name
                if order.due is not None and order.due + shift >= (time or 0.0):
                    break
        return name if name and name != self.specs[number].name else self.labels[number]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {train.id: number for number, train in self.trains.items()}

    def find(self, name: str) -> int:
        """The number of the first train with some id, or of that flow, or with that public name."""
        known: dict[str, int] = {}
        for names in (
            {n: train.id for n, train in self.trains.items()},
            {n: spec.id for n, spec in self.specs.items()},
            self.labels,
            {n: spec.name or spec.id for n, spec in self.specs.items()},
        ):
            known = {each: n for n, each in reversed(names.items())} | known
        if name not in known and any(spec.id == name for spec in self.scenario.trains):
            raise BadArgument(
                f"{name} is left out: it is on auto-drive, joins another or is due later"
            )
        if name not in known:
            raise BadArgument(unknown("train in the timetable", name, sorted(known)))
        return known[name]

    def trial(self, spec: TrainSpec) -> Train:
        """A train to try something with, which is no part of the timetable and has no name."""
        return self._first(replace(spec, id=f"\0{self.rail.fleet.next_number}", every=None))

    def alone(self, spec: TrainSpec) -> Plan | None:
        """What such a train would do with no other about."""
        return self.study.alone(self.trial(spec))

    def _enrol(self) -> None:
        due = takewhile(lambda each: each.time < self.until, departures(self.scenario))
        tables = {spec.id: spec for spec in self.scenario.trains}
        followed, latest = self._tables, dict[str, Train]()
        fetched = {order.train for order in all_orders(self.scenario) if isinstance(order, Couple)}
        for count, (time, _, flow) in enumerate(due):
            if count == MOST_TRAINS:
                by = clock_text(time)
                raise BadArgument(f"{MOST_TRAINS:,} trains are due by {by}: give an earlier until")
            if flow not in followed:
                followed[flow] = self._followed(tables[flow], time, fetched)
            if (spec := followed[flow]) is None:
                continue
            train = self._next(latest[flow]) if flow in latest else self._first(spec)
            self.trains[train.number] = latest[flow] = train
            self.specs[train.number] = tables[flow]

    def _first(self, spec: TrainSpec) -> Train:
        train = entry.add_source(self.rail, spec)
        assert train is not None
        return train

    def _next(self, train: Train) -> Train:
        self.rail.sources.note_gone(source := entry.source_of(train))
        following = entry.make_next(self.rail, source)
        assert following is not None
        return following

    def _followed(
        self, spec: TrainSpec, depart: float, fetched: set[str | None]
    ) -> TrainSpec | None:
        """A table with as much of its program as can be planned, if any can."""
        orders, name = spec.program, spec.id
        if spec.auto_drive:
            self.notes.append(f"{name} is left out, since auto-drive has no timetable.")
            return None
        if any(isinstance(order, Decouple) for order in orders):
            self.notes.append(f"What {name} leaves behind when it splits is left out.")
        leaves = any(isinstance(order, Leave) for order in orders)
        own = tuple(takewhile(lambda order: not isinstance(order, Couple), orders))
        if own != orders or (fetched & {None, name, f"{name}.0"} and not (leaves or spec.repeat)):
            self.notes.append(f"{name} is left out from where it joins another train, or waits to.")
            return replace(spec, program=(*own, Leave()), repeat=False) if own else None
        if not is_endless(spec):
            return spec
        spec = replace(spec, repeat=False)
        plans = [self.alone(replace(spec, program=orders * rounds)) for rounds in (1, 2)]
        once, twice = (plan.stages[-1].ask if plan else inf for plan in plans)
        if not (twice < inf and any(isinstance(order, Drive | Shunt) for order in orders)):
            return spec
        rounds = 2 + ceil((self.until - depart) / (twice - once))
        if rounds * len(orders) > MOST_ORDERS:
            by = clock_text(self.until)
            raise BadArgument(f"{name} goes round {rounds:,} times by {by}: give an earlier until")
        return replace(spec, program=(*orders * rounds, Leave()))


def _not_counted(scenario: Scenario) -> Iterator[str]:
    kinds = {
        "random delays": any(spec.depart_delay or spec.dwell_delay for spec in scenario.trains),
        "disruptions": scenario.disruptions,
        "timed commands": scenario.commands,
        "connections": scenario.connections,
        "people": scenario.persons,
        "signs": scenario.signs,
        "passing times": any(map(_passes_to_time, scenario.trains)),
    }
    if found := [kind for kind, present in kinds.items() if present]:
        yield f"No account is taken of {', '.join(found)}."


def _passes_to_time(spec: TrainSpec) -> bool:
    drives = [order for order in flattened(spec.program) if isinstance(order, Drive)]
    return spec.driving != "fastest" and any(not d.stop and d.due is not None for d in drives[:-1])


def _certain(order: Order) -> Order:
    return replace(order, seconds=order.expected) if isinstance(order, Wait) else order


def _expected(value: float | Spread) -> float:
    return value.expected if isinstance(value, Spread) else value
