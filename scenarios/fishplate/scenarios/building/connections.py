"""``[[connection]]``: which train waits for which."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fishplate.scenarios.building.places import Places
from fishplate.scenarios.building.train_names import TrainNames
from fishplate.scenarios.errors import Findings, ImpossibleConnection, ScenarioError, within
from fishplate.scenarios.model import Connection, Drive, Order, Spread, TrainSpec, Turn, Wait
from fishplate.scenarios.toml.schema.operations import ConnectionTable

CHANGE_S = 120.0
MAX_WAIT_S = 300.0
MAX_CALLS = 100_000

_Times = tuple[float | None, float | None]
"""A call's ``time`` and how long it ``stands``."""


class _Call(NamedTuple):
    """A train's arrival at the station of a connection, or its departure from there."""

    time: float | None
    """As booked, if it is."""
    train: str
    only: bool
    """Whether the train has no other there."""
    stands: float | None
    """How long after ``time`` the train is booked to leave. None if nothing says."""


def connections(
    tables: Sequence[ConnectionTable], names: TrainNames, places: Places, findings: Findings
) -> tuple[Connection, ...]:
    """One connection for a table about two calls, and several for one about flows or many days."""
    made: list[Connection] = []
    for index, table in enumerate(tables):
        with within("connection", index):
            with within("at"):
                station = places.station(table.at).id
            with within("from"):
                feeders = _calls(table.feeder, station, table.arrival, names, arriving=True)
            with within("to"):
                onward = _calls(table.onward, station, table.departure, names, arriving=False)
            change = CHANGE_S if table.change is None else table.change
            max_wait = MAX_WAIT_S if table.max_wait is None else table.max_wait
            for first, second in _pairs(feeders, onward):
                made.append(
                    Connection(
                        first.train,
                        second.train,
                        station,
                        change,
                        max_wait,
                        None if first.only else first.time,
                        None if second.only else second.time,
                    )
                )
                findings.impossible_connections += _impossible(made[-1], first, second)
    return tuple(made)


def _impossible(made: Connection, first: _Call, second: _Call) -> Iterator[ImpossibleConnection]:
    """The connection, if its calls are booked too close together for it."""
    if first.time is not None and second.time is not None and second.stands is not None:
        leaves = second.time + second.stands
        short = round(first.time + made.change - leaves - made.max_wait, 6)
        if short > 0:
            trains = made.feeder, made.onward
            yield ImpossibleConnection(*trains, made.station, first.time, leaves, short)


def _pairs(feeders: list[_Call], onward: list[_Call]) -> list[tuple[_Call, _Call]]:
    """Each arrival with the next departure, unless a later arrival is in time for that too."""
    if len(feeders) == len(onward) == 1:
        pairs = [(feeders[0], onward[0])]
    elif any(call.time is None for call in (*feeders, *onward)):
        raise ScenarioError(
            "there are several such calls, and some have no booked time to pair them by: "
            "give each a `due` and an `until`, or name single trains"
        )
    else:
        onward = sorted(onward)
        times = [call.time or 0.0 for call in onward]
        feeding = {bisect_left(times, call.time or 0.0): call for call in sorted(feeders)}
        pairs = [(call, onward[i]) for i, call in feeding.items() if i < len(onward)]
        if not pairs:
            raise ScenarioError("no such departure is booked after such an arrival")
    if any(first.train == second.train for first, second in pairs):
        raise ScenarioError("'from' and 'to' are the same train")
    return pairs


def _calls(
    name: str, station: str, at: float | None, names: TrainNames, *, arriving: bool
) -> list[_Call]:
    """A name's arrivals at a station, or its departures. With ``at``, only those of that time."""
    calls: list[_Call] = []
    for run in names.require(name):
        spec, number = names.member(run.train) or (names.specs[run.train], None)
        times = list(_arrivals(spec, station) if arriving else _departures(spec, station))
        if spec.every is None:
            trains = {spec.id: 0.0}
        elif number is not None:
            trains = {run.train: number * spec.every}
        elif len(calls) + (spec.count or math.inf) * max(len(times), 1) > MAX_CALLS:
            raise ScenarioError(f"a flow needs a 'count', and the limit is {MAX_CALLS:,} calls")
        else:
            trains = {f"{spec.id}.{n}": n * spec.every for n in range(spec.count or 0)}
        calls += [
            _Call(None if time is None else time + shift, train, len(times) == 1, stands)
            for time, stands in times
            if time is None
            or (run.start < time <= run.end if arriving else run.start <= time < run.end)
            for train, shift in trains.items()
        ]
    calls = [call for call in calls if at is None or call.time == at]
    if not calls:
        when = "" if at is None else f" at {at:g} s"
        does = "arrive at" if arriving else "depart from"
        raise ScenarioError(f"{name!r} is not booked to {does} {station}{when}")
    return calls


def _arrivals(spec: TrainSpec, station: str) -> Iterator[_Times]:
    for order in spec.program:
        if isinstance(order, Drive) and order.stop and order.to.station == station:
            yield order.due, None


def _departures(spec: TrainSpec, station: str) -> Iterator[_Times]:
    there, time, stand = spec.station == station, spec.depart, list[Order]()
    for order in spec.program:
        if isinstance(order, Drive):
            if there:
                yield _departure(spec, time, stand)
            there, time, stand = order.stop and order.to.station == station, order.due, []
        else:
            stand.append(order)
    if there and spec.repeat and spec.station != station:
        yield _departure(spec, time, stand)


def _departure(spec: TrainSpec, since: float | None, stand: Sequence[Order]) -> _Times:
    """Of a train that is at a station from a time, with some orders to carry out there."""
    waits = [order for order in stand if isinstance(order, Wait)]
    if booked := [wait.until for wait in waits if wait.until is not None]:
        return booked[-1], 0.0
    fixed = [wait.seconds for wait in waits if not isinstance(wait.seconds, Spread)]
    if len(fixed) + (turns := stand.count(Turn())) < len(stand):
        return since, None
    return since, max(sum(fixed), spec.min_dwell, spec.turnaround if turns else 0.0)
