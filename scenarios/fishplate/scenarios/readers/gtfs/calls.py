"""From a trip's rows of ``stop_times.txt`` to its calls."""

from itertools import accumulate, pairwise

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.shapes import Shapes, rising
from fishplate.scenarios.readers.gtfs.tables import Row, Tables
from fishplate.scenarios.readers.gtfs.trips import Call, Stop
from fishplate.track.geometry import leap

DAY_S = 86400
ANYWHERE = frozenset("023")
"""The values of ``continuous_pickup`` and ``continuous_drop_off`` that allow it."""
_ON_REQUEST = frozenset("23")
"""Those of ``pickup_type`` and ``drop_off_type`` that mean by arrangement. ``1`` means never."""


class Calls:
    """Makes the calls of trips. A row of ``stops.txt`` is checked only once a train calls there."""

    def __init__(self, tables: Tables, shapes: Shapes, findings: Findings) -> None:
        self._shapes, self._findings = shapes, findings
        rows = tables.rows("stops.txt", "stop_id", "stop_lat", "stop_lon")
        self._rows = {row["stop_id"]: row for row in rows}
        self._stops: dict[str, Stop] = {}

    def of(self, trip: Row, rows: list[Row]) -> tuple[Call, ...]:
        """A trip's calls, with blank times filled in. Empty if it cannot be run."""
        name, leave_out = trip["trip_id"], self._findings.leave_out
        if any(column_values(rows, "location_id", "location_group_id")):
            leave_out("trips that run on demand, to an area and not a stop", name)
            return ()
        stops = [self._stop(row) for row in rows]
        times, days = stated_times(rows)
        if days:
            self._findings.guess("trips whose times start again at midnight, counted on", name)
        in_order = [time for pair in times.values() for time in pair]
        if len({stop.station for stop in stops}) < 2:
            leave_out("trips with fewer than two stops", name)
        elif 0 not in times or len(rows) - 1 not in times:
            leave_out("trips with no time at their first or last stop", name)
        elif in_order != sorted(in_order):
            leave_out("trips whose times run backwards", name)
        elif leap([stop.point for stop in stops]):
            raise trip.error(f"trip {name!r} crosses longitude 180, which a feed's trips may not")
        else:
            self._note(name, rows)
            calls = [
                Call(
                    stop,
                    *times.get(i, (0, 0)),
                    row["pickup_type"] != "1",
                    row["drop_off_type"] != "1",
                    row.distance(),
                )
                for i, (stop, row) in enumerate(zip(stops, rows, strict=True))
            ]
            if len(times) < len(rows):
                self._findings.guess("trips with blank times, filled in by distance", name)
                self._fill_in(calls, list(times), trip["shape_id"])
            return tuple(calls)
        return ()

    def time_zones(self) -> dict[str, str]:
        """The ``stop_timezone`` of each stop called at that has one; a parent's counts first."""
        zones = {
            name: self._rows.get(stop.station, self._rows[name])["stop_timezone"]
            for name, stop in self._stops.items()
        }
        return {name: zone for name, zone in zones.items() if zone}

    def _stop(self, call: Row) -> Stop:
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

    def _note(self, name: str, rows: list[Row]) -> None:
        """List what a trip's rows say that its train will not do."""
        if not _ON_REQUEST.isdisjoint(column_values(rows, "pickup_type", "drop_off_type")):
            self._findings.guess("trips with request stops, at which they always call", name)
        if "0" in column_values(rows, "timepoint"):
            self._findings.guess("trips with approximate times, kept as if they were exact", name)
        if not ANYWHERE.isdisjoint(column_values(rows, "continuous_pickup", "continuous_drop_off")):
            self._findings.leave_out("boarding and alighting between stops", name)

    def _fill_in(self, calls: list[Call], timed: list[int], shape: str) -> None:
        """Time the calls between those at the indexes ``timed`` as if run at an even speed."""
        along = rising([call.distance for call in calls])
        if along is None:
            legs = (
                sum(earth.segment_lengths(course)) for course in self._shapes.courses(shape, calls)
            )
            along = list(accumulate(legs, initial=0.0))
        for i, j in pairwise(timed):
            start, seconds = calls[i].departure, calls[j].arrival - calls[i].departure
            for k in range(i + 1, j):
                time = round(start + seconds * (along[k] - along[i]) / (along[j] - along[i] or 1.0))
                calls[k] = calls[k]._replace(arrival=time, departure=time)


def stated_times(rows: list[Row]) -> tuple[dict[int, tuple[int, int]], int]:
    """By index, the arrival and departure of each row that has either; and the days added to them.

    GTFS counts on from 24:00 after midnight, but some feeds start again from 00:00.
    """
    times, latest, days = {}, 0, 0
    for i, row in enumerate(rows):
        given = [row.time(column) for column in ("arrival_time", "departure_time") if row[column]]
        for k, time in enumerate(given):
            days += time + days * DAY_S < latest - DAY_S / 2
            latest = given[k] = time + days * DAY_S
        if given:
            times[i] = given[0], given[-1]
    return times, days


def column_values(rows: list[Row], *columns: str) -> set[str]:
    """The values that some rows of one table have in any of some columns."""
    return {row[column] for column in columns if rows and column in rows[0] for row in rows}
