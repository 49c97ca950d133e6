"""Frames: the chosen fields of all trains, and of the lineside, at one time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from struct import pack
from typing import TYPE_CHECKING, Any

from fishplate.sim.core.clock import NS
from fishplate.sim.operations import Railway
from fishplate.sim.queries import leaders
from fishplate.sim.queries import trains as views
from fishplate.sim.queries.lineside import Lineside
from fishplate.sim.train import Train
from fishplate.track import Point

if TYPE_CHECKING:
    from fishplate.sim.people import People
    from fishplate.sim.queries.columns import Columns

Region = Sequence[float]
Reader = Callable[[Railway, Train, float], Any]
"""A field of a train whose front is at a position."""

FEW_TRAINS = 16
"""Up to this many, a loop is quicker than numpy."""

_IN_BULK: dict[str, Reader] = {
    "speed": lambda rail, train, s: train.motion.state(rail.clock.now)[1],
    "odometer": lambda rail, train, s: s - train.motion.skipped,
    "accel": lambda rail, train, s: train.motion.acceleration(rail.clock.now),
    "x": lambda rail, train, s: train.point(rail.network, s)[0],
    "y": lambda rail, train, s: train.point(rail.network, s)[1],
}
_NUMBERS: dict[str, Reader] = _IN_BULK | {
    "length": lambda rail, train, s: train.length,
    "heading": lambda rail, train, s: views.compass(
        rail, train.path.pose(s - rail.network.overhang)
    ),
    "authority": lambda rail, train, s: max(train.authority(rail.clock.now) - s, 0.0),
    "held_behind": views.held_behind,
    "delay": lambda rail, train, s: views.delay(train, rail.clock.now),
    "traction_energy": lambda rail, train, s: train.energy(rail.clock.now)[0],
    "braking_energy": lambda rail, train, s: train.energy(rail.clock.now)[1],
}
_COLUMNS: dict[str, Reader] = _NUMBERS | {
    "state": lambda rail, train, s: views.state(train),
    "body": lambda rail, train, s: views.stretch(rail, train, s - train.length, s)[::-1],
    "vehicles": views.vehicles,
    "route": lambda rail, train, s: views.stretch(rail, train, s, train.authority(rail.clock.now)),
    "outlook": views.outlook,
}


class Frames:
    """Makes frames. ``people`` gives the world's people, if it has any yet."""

    def __init__(
        self, rail: Railway, lineside: Lineside, people: Callable[[], People | None]
    ) -> None:
        self._rail, self._lineside, self._people = rail, lineside, people
        self._readers = _COLUMNS | {"passengers": self._passengers}
        self._roster = -1
        self._ids: tuple[str, ...] = ()
        self._trains: list[Train] = []

    def roster(self) -> tuple[tuple[str, ...], list[Train]]:
        """The ids and the trains. They are the same objects until the set of trains changes."""
        rail = self._rail
        if self._roster != rail.fleet.edition:
            self._ids, self._trains = tuple(rail.fleet.on_track), list(rail.fleet.on_track.values())
            self._roster = rail.fleet.edition
        return self._ids, self._trains

    def prepare(self) -> None:
        """If many trains are to run, load what reads them now, and not in the midst of a step."""
        fleet = self._rail.fleet
        if len(fleet.by_number) + self._rail.sources.unmade > FEW_TRAINS:
            import_module("fishplate.sim.queries.columns")

    def frame(self, fields: Sequence[str], packed: bool, region: Region | None) -> dict[str, Any]:
        """The fields of the trains, switches and signals in a region, or of all."""
        rail, now = self._rail, self._rail.clock.now
        ids, trains = self.roster()
        bulk = {}
        if len(trains) > FEW_TRAINS and (region or not _IN_BULK.keys().isdisjoint(fields)):
            bulk = self._columns.read(fields if region is None else [*fields, "x"])
        if region is not None and bulk:
            x, y = bulk["x"], bulk["y"]
            inside = (x >= region[0]) & (y >= region[1]) & (x <= region[2]) & (y <= region[3])
            bulk = {field: column[inside] for field, column in bulk.items()}
            trains = [trains[row] for row in inside.nonzero()[0].tolist()]
        elif region is not None:
            trains = [train for train in trains if _inside(rail.point(train), region)]
        if len(trains) < len(ids):
            ids = tuple(train.id for train in trains)

        frame: dict[str, Any] = {"time": now / NS, "ids": ids}
        fronts = ahead = None
        for field in fields:
            if field in bulk:
                frame[field] = bulk[field].tobytes() if packed else bulk[field].tolist()
            elif read := self._readers.get(field):
                fronts = fronts or [(train, train.motion.state(now)[0]) for train in trains]
                column = [read(rail, train, s) for train, s in fronts]
                numeric = packed and (field in _NUMBERS or field == "passengers")
                frame[field] = pack(f"<{len(column)}d", *column) if numeric else column
            elif field in leaders.FIELDS:
                column = (ahead := ahead or leaders.leaders(rail, trains))[field]
                numeric = packed and field != "leader"
                frame[field] = pack(f"<{len(column)}d", *column) if numeric else column
            else:
                frame[field] = self._layer(field, region)
        return frame

    @cached_property
    def _columns(self) -> Columns:
        from fishplate.sim.queries.columns import Columns  # numpy is slow to import

        return Columns(self._rail)

    def _passengers(self, rail: Railway, train: Train, s: float) -> int:
        people = self._people()
        return people.passengers(train.id) if people else 0

    def _layer(self, name: str, region: Region | None) -> Any:
        rail, lineside, people = self._rail, self._lineside, self._people()
        if name == "switches":
            at = rail.network.switches
            return [
                lineside.switch_state(t)
                for t in rail.infrastructure.switch_ids
                if _inside(at[t].at, region)
            ]
        if name == "signals":
            points = enumerate(lineside.signal_points)
            return [lineside.signal_state(i) for i, point in points if _inside(point, region)]
        if name == "closures":
            closed = rail.interlocking.settings.closed.values()
            return [views.polyline(rail, [span]) for spans in closed for span in spans]
        if name == "deadlocks":
            return [[rail.fleet.by_number[n].id for n in cycle] for cycle in rail.deadlocks.cycles]
        if name == "revision":
            return rail.revision
        if name == "people":
            return (
                people.frame() if people else {k: [] for k in ("ids", "x", "y", "speed", "stage")}
            )
        if people is None:
            return {}
        return people.platforms() if name == "platforms" else people.barriers()


def _inside(point: Point, region: Region | None) -> bool:
    return region is None or (
        region[0] <= point[0] <= region[2] and region[1] <= point[1] <= region[3]
    )
