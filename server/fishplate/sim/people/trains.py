"""The trains as people see them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fishplate.scenarios.model import Decouple, Drive
from fishplate.scenarios.programs.steps import Program, Step, locomotives
from fishplate.sim.operations import Railway, coupling
from fishplate.sim.train import Train
from fishplate.track import Point


class Coach(NamedTuple):
    """A vehicle, as a passenger sees it."""

    number: int
    """It keeps this through splits, joins and run-rounds."""
    capacity: int | None
    """None if it has room for all."""
    calls: tuple[str, ...]
    """The stations at which people can still leave it, in order."""


class _Stop(NamedTuple):
    station: str
    pick_up: bool = True
    set_down: bool = True


class Trains:
    """Answers what people ask about trains, which they know by id."""

    def __init__(self, rail: Railway) -> None:
        self._rail, self._on_track = rail, rail.fleet.on_track
        self._edition = -1
        self._train_of: dict[int, str] = {}
        self.emit = rail.bus.emit
        self.crossing_cleared = rail.crossings.cleared

    def coaches(self, train: str) -> list[Coach]:
        """A train's vehicles."""
        found = self._on_track[train]
        calls, carriages = self._calls(found, rounds=1), found.formation.carriages
        return [
            Coach(
                c.number, c.seats, tuple(s.station for s in calls.get(c.number, ()) if s.set_down)
            )
            for c in carriages
        ]

    def takes_up(self, train: str) -> bool:
        """Whether people may board a train at the call that it is making."""
        return self._present(self._on_track[train]).pick_up

    def train_of(self, number: int) -> str | None:
        """The train that a vehicle is in now."""
        if self._edition != self._rail.fleet.edition:
            self._train_of = {n: t.id for t in self._on_track.values() for n in _numbers(t)}
            self._edition = self._rail.fleet.edition
        return self._train_of.get(number)

    def position(self, train: str) -> Point:
        """Where a train is."""
        return self._rail.point(self._on_track[train])

    def speed(self, train: str) -> float:
        """How fast a train runs."""
        return self._on_track[train].motion.state(self._rail.clock.now)[1]

    def stays(self, train: str) -> bool:
        """Whether a train stands for good: it is parked, or in a deadlock."""
        found = self._on_track.get(train)
        if found is None or found.motion.moving:
            return False
        return found.parked or self._rail.deadlocks.includes(found)

    def services(self) -> list[tuple[str, ...]]:
        """The calls still to be made by each part of each train that carries people."""
        rail, patterns = self._rail, dict[tuple[str, ...], None]()
        for train in rail.fleet.by_number.values():
            first = [self._present(train)] if train.duty.station else []
            calls = self._calls(train, rounds=2)
            for carriage in train.formation.carriages:
                if carriage.seats != 0:
                    stops = first + calls.get(carriage.number, [])
                    patterns.update(dict.fromkeys(_patterns(stops)))
        return list(patterns)

    @staticmethod
    def _present(train: Train) -> _Stop:
        """The call that a train is making, or will as it enters."""
        steps, index = train.duty.itinerary.program.steps, train.duty.index
        drive = next((steps[i] for i in range(index - 1, -1, -1) if steps[i].do == "drive"), None)
        return _stop(train.duty.station or "", drive)

    def _calls(self, train: Train, rounds: int) -> dict[int, list[_Stop]]:
        """By vehicle, the stations ahead. Wagons left by a shunt go as their train will."""
        rail = self._rail
        if train.duty.step is None:
            train = coupling.shunter(rail, train) or train
        if train.duty.failed or rail.deadlocks.includes(train):
            return {}
        wagons = rail.partner_of(train) if train.duty.shunting else None
        program = train.duty.itinerary.program
        steps = program.rest(train.duty.index) * (1 if program.repeat_from is None else rounds)
        powered = locomotives(train.traction.vehicles)
        calls: dict[int, list[_Stop]] = {}
        _follow(steps, _numbers(train), _numbers(wagons) if wagons else [], powered, calls)
        return calls


def _stop(station: str, step: Step | None) -> _Stop:
    order = step and step.order
    return (
        _Stop(station, order.pick_up, order.set_down)
        if isinstance(order, Drive)
        else _Stop(station)
    )


def _patterns(stops: list[_Stop]) -> Iterator[tuple[str, ...]]:
    """Lists of stations, in each of which people may ride from any to any later one."""
    yield tuple(stop.station for stop in stops if stop.pick_up and stop.set_down)
    for i, (station, pick_up, set_down) in enumerate(stops):
        if pick_up and not set_down:
            yield from ((station, to.station) for to in stops[i + 1 :] if to.set_down)
        elif set_down and not pick_up:
            yield *(stop.station for stop in stops[:i] if stop.pick_up and stop.set_down), station


def _numbers(train: Train) -> list[int]:
    return [carriage.number for carriage in train.formation.carriages]


def _follow(
    steps: Sequence[Step],
    train: list[int],
    left: list[int],
    engines: int,
    calls: dict[int, list[_Stop]],
) -> None:
    """Add to ``calls`` where some steps take the vehicles of a train, and those it has ``left``."""
    for step in steps:
        if step.do == "drive" and step.place and step.place.station and not left:
            for number in train:
                calls.setdefault(number, []).append(_stop(step.place.station, step))
        elif step.do == "turn":
            train = train[::-1]
        elif step.do == "uncouple":
            train, left = train[:engines], train[engines:]
        elif step.do == "recouple":
            train, left = left + train, []
        elif isinstance(step.order, Decouple):
            train, rear = train[: step.order.after], train[step.order.after :]
            _follow(Program.of(step.order.program).steps, rear, [], 1, calls)
