"""The rail trips of one day of a feed."""

import datetime
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.calendar import Calendar
from fishplate.scenarios.readers.gtfs.tables import Row, Tables
from fishplate.track import Point

_ROUTE_TYPES = {
    "rail": [2, *range(100, 200), *range(300, 400)],
    "subway": [1, 12, *range(400, 700)],
    "tram": [0, 5, *range(900, 1000)],
}
"""The basic and the extended route types."""
_MODE_OF = {kind: mode for mode, kinds in _ROUTE_TYPES.items() for kind in kinds}
_STANDS_FOR = {"light_rail": "tram", "narrow_gauge": "rail"}
"""GTFS does not tell these apart."""


class Stop(NamedTuple):
    """A row of ``stops.txt``. ``station`` is its parent's id, or else its own."""

    id: str
    name: str
    point: Point
    station: str
    station_name: str


class Call(NamedTuple):
    """A stop of a trip, in seconds since the service day began."""

    stop: Stop
    arrival: float
    departure: float


class Frequency(NamedTuple):
    """A trip departs at ``start`` and then every ``headway`` seconds, so many times in all."""

    start: int
    headway: int
    times: int


class Trip(NamedTuple):
    """A trip, with at least two calls whose times never run backwards."""

    id: str
    mode: str
    block: str
    shape: str
    calls: tuple[Call, ...]
    frequencies: tuple[Frequency, ...]


def read_trips(
    tables: Tables, date: datetime.date | None, modes: tuple[str, ...], findings: Findings
) -> list[Trip]:
    """The trips of the chosen modes that run on a date, by their first departure."""
    chosen = _on_date(tables, _rail_trips(tables, modes, findings), date, findings)
    stops = _Stops(tables)
    times: dict[str, dict[int, Row]] = defaultdict(dict)
    columns = ("trip_id", "stop_id", "stop_sequence", "arrival_time", "departure_time")
    for row in tables.rows("stop_times.txt", *columns):
        name = row["trip_id"]
        if name not in chosen:
            findings.leave_out("stop times of trips that are not in trips.txt", name)
        elif chosen[name]:
            other = times[name].setdefault(row.whole("stop_sequence"), row)
            if other is not row and any(other[column] != row[column] for column in columns):
                raise row.error(f"trip {name!r} has stop_sequence {row['stop_sequence']} twice")
    frequencies = _frequencies(tables, chosen, findings)
    trips = []
    for name, entry in chosen.items():
        if entry is None:
            continue
        mode, row = entry
        calls = _calls(name, [times[name][i] for i in sorted(times[name])], stops, findings)
        if calls:
            repeats = tuple(sorted(frequencies.get(name, ())))
            trips.append(Trip(name, mode, row["block_id"], row["shape_id"], calls, repeats))
    if not trips:
        raise ScenarioError("no rail trip of that day has two stops with usable times")
    findings.count("trips", len(trips))
    findings.count("stops", len({call.stop.id for trip in trips for call in trip.calls}))
    return sorted(trips, key=lambda trip: (trip.calls[0].departure, trip.id))


def read_shapes(tables: Tables, wanted: set[str]) -> dict[str, list[Point]]:
    """Those of the shapes named that the feed has, with two points or more."""
    points: dict[str, dict[int, Point]] = defaultdict(dict)
    columns = ("shape_id", "shape_pt_lat", "shape_pt_lon", "shape_pt_sequence")
    for row in tables.rows("shapes.txt", *columns, optional=True):
        if row["shape_id"] in wanted:
            points[row["shape_id"]][row.whole("shape_pt_sequence")] = row.point("shape_pt")
    return {name: [p[i] for i in sorted(p)] for name, p in points.items() if len(p) > 1}


_Chosen = dict[str, tuple[str, Row] | None]
"""Every trip of the feed: its mode and row, or None if it is left out."""


def _rail_trips(tables: Tables, modes: tuple[str, ...], findings: Findings) -> _Chosen:
    wanted = {_STANDS_FOR.get(mode, mode) for mode in modes}
    routes = {
        row["route_id"]: row.whole("route_type", 0, 9999)
        for row in tables.rows("routes.txt", "route_id", "route_type")
    }
    trips: _Chosen = {}
    for row in tables.rows("trips.txt", "trip_id", "route_id", "service_id"):
        name = row["trip_id"]
        if row["route_id"] not in routes:
            raise row.error(f"route {row['route_id']!r} is not in routes.txt")
        if not name:
            raise row.error("trip_id is blank")
        if name in trips:
            findings.leave_out("rows of trips.txt that repeat a trip_id", name)
            continue
        kind = routes[row["route_id"]]
        trips[name] = (_MODE_OF[kind], row) if _MODE_OF.get(kind) in wanted else None
        if not trips[name]:
            why = "a mode that was not chosen" if kind in _MODE_OF else "not a railway"
            findings.leave_out(f"trips of route_type {kind}, which is {why}", name)
    if not any(trips.values()):
        kinds = ", ".join(map(str, sorted(set(routes.values())))) or "none"
        raise ScenarioError(
            f"no trip is by {' or '.join(sorted(wanted))}; its route types: {kinds}"
        )
    return trips


def _on_date(
    tables: Tables, trips: _Chosen, date: datetime.date | None, findings: Findings
) -> _Chosen:
    calendar = Calendar(tables)
    services = {name: entry[1]["service_id"] for name, entry in trips.items() if entry}
    counts = Counter(services.values())
    if calendar.services.isdisjoint(counts):
        raise ScenarioError(f"no rail trip's service_id, such as {min(counts)!r}, is in a calendar")
    day = date or calendar.busiest(counts)
    if day is None:
        raise ScenarioError("by its calendar, no rail trip runs on any day")
    running = calendar.running(day)
    if running.isdisjoint(counts):
        best = calendar.busiest(counts)
        hint = f"; try {best}" if best else ""
        raise ScenarioError(f"no rail trip runs on {day}. The feed covers {calendar.span()}{hint}")
    if date is None:
        findings.guess("no date was given, so the first busiest day was taken", day)
    for name, service in services.items():
        if service not in running:
            known = service in calendar.services
            why = f"trips that do not run on {day}" if known else "trips that are in no calendar"
            findings.leave_out(why, name)
            trips[name] = None
    return trips


def _frequencies(tables: Tables, trips: _Chosen, findings: Findings) -> dict[str, set[Frequency]]:
    found = defaultdict(set)
    columns = ("trip_id", "start_time", "end_time", "headway_secs")
    for row in tables.rows("frequencies.txt", *columns, optional=True):
        if row["trip_id"] not in trips:
            findings.leave_out("frequencies of trips that are not in trips.txt", row["trip_id"])
        elif trips[row["trip_id"]]:
            start, end = row.time("start_time"), row.time("end_time")
            if end < start:
                raise row.error("end_time is before start_time; after midnight, count on from 24")
            headway = row.whole("headway_secs", 1)
            times = max(len(range(start, end, headway)), 1)
            found[row["trip_id"]].add(Frequency(start, headway, times))
    return found


class _Stops:
    """``stops.txt``. A row is checked only once a train calls there."""

    def __init__(self, tables: Tables) -> None:
        rows = tables.rows("stops.txt", "stop_id", "stop_lat", "stop_lon")
        self._rows = {row["stop_id"]: row for row in rows}
        self._stops: dict[str, Stop] = {}

    def of(self, call: Row) -> Stop:
        name = call["stop_id"]
        if name not in self._stops:
            if not name or name not in self._rows:
                raise call.error(f"stop {name!r} is not in stops.txt")
            row = self._rows[name]
            station = row["parent_station"] or name
            parent = self._rows.get(station, row)
            point = (row if row["stop_lat"] else parent).point("stop")
            self._stops[name] = Stop(name, row["stop_name"], point, station, parent["stop_name"])
        return self._stops[name]


def _calls(name: str, rows: list[Row], stops: _Stops, findings: Findings) -> tuple[Call, ...]:
    """A trip's calls, with blank times filled in by distance. Empty if it cannot be run."""
    places = [stops.of(row) for row in rows]
    stated = {}
    for i, row in enumerate(rows):
        if given := [row.time(c) for c in ("arrival_time", "departure_time") if row[c]]:
            stated[i] = Call(places[i], given[0], given[-1])
    times = [time for call in stated.values() for time in call[1:]]
    if len({stop.station for stop in places}) < 2:
        findings.leave_out("trips with fewer than two stops", name)
    elif 0 not in stated or len(rows) - 1 not in stated:
        findings.leave_out("trips with no time at their first or last stop", name)
    elif times != sorted(times):
        findings.leave_out("trips whose times run backwards", name)
    else:
        if len(stated) < len(rows):
            findings.guess("trips with blank times, filled in by distance", name)
        return _interpolated(places, stated)
    return ()


def _interpolated(stops: list[Stop], stated: dict[int, Call]) -> tuple[Call, ...]:
    calls = [stated[0]]
    for i, j in pairwise(stated):
        if j > i + 1:
            steps = (earth.apart(a.point, b.point) for a, b in pairwise(stops[i : j + 1]))
            *run, whole = accumulate(steps)
            start, seconds = stated[i].departure, stated[j].arrival - stated[i].departure
            for stop, metres in zip(stops[i + 1 : j], run, strict=True):
                time = round(start + seconds * metres / (whole or 1.0))
                calls.append(Call(stop, time, time))
        calls.append(stated[j])
    return tuple(calls)
