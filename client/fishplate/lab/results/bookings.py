"""What a scenario books for each train: its public name, its class and its calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from fishplate.engine.timetable import flattened
from fishplate.scenarios import Scenario
from fishplate.scenarios.model import Decouple, Drive, Order, Spread, TrainSpec, Wait
from fishplate.scenarios.programs.steps import Program

_SAME_TIME_S = 1e-3


@dataclass
class BookedCall:
    """A stop of a program, or the place where the program begins. Times are as written."""

    name: str | None
    category: str | None
    """Those of the trip that arrives here."""
    place: str | None = None
    station: str | None = None
    arrival: float | None = None
    departure: float | None = None
    waits_s: float = 0.0
    """What its waits state, each random one at its least."""
    least_s: float = 0.0
    """What the train needs for any such call, and to change ends if it does."""

    def planned_until(self, arrived: float, due_out: float) -> float:
        """When a train that stands here from ``arrived`` has had the time that was planned."""
        booked = self.waits_s
        if self.arrival is not None and self.departure is not None:
            booked = self.departure - self.arrival
        return max(due_out, arrived + max(booked, self.least_s))


@dataclass
class Booking:
    """One train's booked calls, and how far it has got with them."""

    calls: Sequence[BookedCall]
    repeat: bool = False
    shift_s: float = 0.0
    """How much later than written its times are, as one of a flow."""
    index: int = 0

    def arrive(self, place: str, due: float | None) -> BookedCall:
        """Move on to the call that an arrival is for. A client may have sent it somewhere else."""
        again = range(1, self.index + 1) if self.repeat else ()
        for index in chain(range(self.index + 1, len(self.calls)), again):
            call = self.calls[index]
            if call.place == place and self._is_due(call, due):
                self.index = index
                return call
        last = self.calls[self.index]
        return BookedCall(last.name, last.category, place)

    def to_come(self) -> Iterator[BookedCall]:
        """The calls that it has yet to make in this round, at its own times."""
        for call in self.calls[self.index + 1 :]:
            arrival, departure = (
                None if time is None else time + self.shift_s
                for time in (call.arrival, call.departure)
            )
            yield replace(call, arrival=arrival, departure=departure)

    def _is_due(self, call: BookedCall, due: float | None) -> bool:
        if call.arrival is None or due is None:
            return call.arrival is due
        return abs(call.arrival + self.shift_s - due) < _SAME_TIME_S


class Bookings:
    """Looks up trains and stations of a scenario by id."""

    def __init__(self, scenario: Scenario) -> None:
        self._specs = {spec.id: spec for spec in scenario.trains}
        self._stations = {station.id: station.name or station.id for station in scenario.stations}
        platforms = {
            spot: station.id for station in scenario.stations for spot in station.platforms
        }
        self._platforms = {
            order.to.name: platforms[order.to.spots[0]]
            for spec in scenario.trains
            for order in flattened(spec.program)
            if isinstance(order, Drive) and not order.to.station and order.to.spots[0] in platforms
        }
        """By place, the station of each platform that a program names by where it is."""
        self._calls: dict[str, list[BookedCall]] = {}

    def of(self, train: str) -> Booking:
        """A train's booking. That of a train which a client has added is empty."""
        spec, number = self._spec(train)
        if spec is None:
            return Booking([BookedCall(None, None)])
        if spec.id not in self._calls:
            origin = BookedCall(spec.name, spec.category, spec.station, spec.station)
            self._calls[spec.id] = _calls(origin, spec.program, spec)
        return Booking(self._calls[spec.id], spec.repeat, number * (spec.every or 0.0))

    def of_part(self, part: str, train: str, whole: Booking) -> Booking:
        """The booking of a part that has been split from a train. It keeps that train's class."""
        spec, _ = self._spec(train)
        origin = BookedCall(None, whole.calls[whole.index].category)
        for order in flattened(spec.program if spec else ()):
            if spec and isinstance(order, Decouple) and order.id:
                if part == order.id + train.removeprefix(spec.id):
                    return Booking(_calls(origin, order.program, spec), shift_s=whole.shift_s)
        return Booking([origin])

    def naming(self, train: str, call: BookedCall, station: str | None) -> dict[str, Any]:
        """The columns of a call that say whose and where it is. An id stands in for a name."""
        at = station or self._platforms.get(call.place or "")
        return {
            "train": train,
            "name": call.name or train,
            "category": call.category,
            "station": station,
            "station_name": at and self._stations.get(at, at),
        }

    def _spec(self, train: str) -> tuple[TrainSpec | None, int]:
        """The table that a train is of, and its number if that is a flow."""
        if train in self._specs:
            return self._specs[train], 0
        flow, _, number = train.rpartition(".")
        spec = self._specs.get(flow)
        return (spec, int(number)) if spec and spec.every and number.isdecimal() else (None, 0)


def _calls(origin: BookedCall, orders: Sequence[Order], spec: TrainSpec) -> list[BookedCall]:
    origin.least_s = spec.min_dwell if origin.station else 0.0
    calls, name, category = [origin], origin.name, origin.category
    for step in Program.of(orders).steps:
        order, call = step.order, calls[-1]
        if isinstance(order, Drive):
            name, category = order.name or name, order.category or category
            if step.do != "via":
                place, least = order.to, spec.min_dwell if order.to.station else 0.0
                calls.append(
                    BookedCall(name, category, place.name, place.station, order.due, least_s=least)
                )
        elif isinstance(order, Wait):
            call.waits_s += (
                order.seconds.min if isinstance(order.seconds, Spread) else order.seconds
            )
            call.departure = call.departure if order.until is None else order.until
        elif step.do == "turn":
            call.least_s = max(call.least_s, spec.turnaround)
    if len(calls) > 1:
        origin.name, origin.category = calls[1].name, calls[1].category
    return calls
