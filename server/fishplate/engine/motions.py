"""How each train has moved, kept as its segments, so that it can be sampled after the run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishplate.sim import World
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.dynamics.motion import Chain, Segment
from fishplate.sim.infrastructure import Element
from fishplate.sim.operations.notices import Attended
from fishplate.sim.queries.places import Floats, Places
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M

_Record = tuple[Segment, Chain, float, list[Element], list[float]]
"""A segment and its chain, what the position has gained by jumps, and the authority's elements
with their ends."""
_Indexes = NDArray[np.intp]
_DIGITS = 5
"""Positions are rounded, so that a train is in one place as it stops and while it stands."""


class Samples(NamedTuple):
    """Of one train's front."""

    odometer: Floats
    speed: Floats
    points: Floats
    """In the layout's coordinates."""
    headings: Floats
    """Unit vectors, east and north."""


class MotionLog:
    """Keeps how a world's trains move from ``since`` on. It changes nothing."""

    def __init__(self, world: World, since: float = 0.0) -> None:
        self._rail, self._since = world.rail, nanoseconds(since)
        self._overhang = world.rail.network.overhang
        self._records: dict[str, list[_Record]] = defaultdict(list)
        world.rail.bus.subscribe(Attended, lambda notice: self._note(notice.train))
        self.review()

    def review(self) -> None:
        """Look at every train. A command may give one another speed without any notice."""
        for train in self._rail.fleet.on_track.values():
            records = self._records[train.id]
            if not records or records[-1][0] is not train.motion.segment:
                self._note(train)

    def sample(self, wanted: Sequence[tuple[str, Floats]]) -> list[Samples]:
        """Some trains by id, each at some times. At a jump, a train is where it jumps to."""
        if not wanted:
            return []
        odometer, speed, way, along = self._along(wanted)
        places, cuts = Places(self._rail.network), np.cumsum([len(t) for _, t in wanted]).tolist()
        points, headings = np.column_stack(places.points(way, along)), places.headings(way, along)
        return [
            Samples(odometer[a:b], speed[a:b], points[a:b], headings[a:b])
            for a, b in zip([0, *cuts], cuts, strict=False)
        ]

    def has(self, train: str) -> bool:
        """Whether a train has been on the track for any time."""
        return bool(self._records.get(train))

    def _note(self, train: Train) -> None:
        motion, path, records = train.motion, train.path, self._records[train.id]
        segment = motion.segment
        if segment[0] <= self._since:
            records.clear()
        held = slice(path.index_at(segment[1] - self._overhang), path.granted)
        records.append(
            (segment, motion.chain, motion.skipped, path.elements[held], path.ends[held])
        )

    def _along(
        self, wanted: Sequence[tuple[str, Floats]]
    ) -> tuple[Floats, Floats, _Indexes, Floats]:
        """For all the samples: the odometer and the speed, and the way and the distance on that."""
        own = [self._records[train] for train, _ in wanted]
        segments, chains, skipped, elements, ends = zip(*chain.from_iterable(own), strict=True)
        times = np.concatenate([its for _, its in wanted])
        whose = np.repeat(np.arange(len(wanted)), [len(its) for _, its in wanted])
        table = _floats(segments).reshape(-1, 6)
        now: Floats = np.rint(times * NS)
        record = _Runs(own, table[:, 0]).last_up_to(whose, now)
        rows = table[record]
        if len(pieces := _floats(piece[:6] for its in chains for piece in its).reshape(-1, 6)):
            chained = np.flatnonzero(np.array([*map(len, chains)])[record])
            since = now[chained] - rows[chained, 0]
            later = pieces[_Runs(chains, pieces[:, 0]).last_up_to(record[chained], since)]
            begun = later[:, 0] <= since
            later[:, :2] += rows[chained, :2]
            rows[chained[begun]] = later[begun]
        began, start_m, v0, a, ramp, vt = rows.T
        seconds = np.maximum(times - began / NS, 0.0)
        ramping = np.minimum(seconds, ramp)
        s = start_m + ramping * (v0 + a * ramping / 2) + (seconds - ramping) * vt
        front, stops, track = s - self._overhang, _floats(ends), [*chain.from_iterable(elements)]
        on = _Runs(ends, stops).first_from(record, front - TOUCH_M)
        along = np.round(np.array([e.end for e in track])[on] - (stops[on] - front), _DIGITS)
        speed = np.where(seconds < ramp, v0 + a * ramping, vt)
        odometer = np.round(s - np.array(skipped)[record], _DIGITS)
        return odometer, speed, np.array([e.way for e in track], np.intp)[on], along


class _Runs:
    """Some rising ``values`` for each of some lists, laid end to end and searched all at once.

    Complex numbers sort by their real parts first, and those hold the number of the list.
    """

    def __init__(self, lists: Sequence[Sized], values: Floats) -> None:
        lengths = [*map(len, lists)]
        self._keys = np.repeat(np.arange(len(lists)), lengths) + 1j * values
        self._starts: _Indexes = np.cumsum([0, *lengths])

    def last_up_to(self, lists: _Indexes, values: Floats) -> _Indexes:
        """The last value in each list that is no greater, or else its first."""
        found = np.searchsorted(self._keys, lists + 1j * values, side="right") - 1
        return found.clip(min=self._starts[lists])

    def first_from(self, lists: _Indexes, values: Floats) -> _Indexes:
        """The first that is no less, or else its last."""
        found = np.searchsorted(self._keys, lists + 1j * values)
        return found.clip(max=self._starts[lists + 1] - 1)


def _floats(rows: Iterable[Iterable[float]]) -> Floats:
    return np.fromiter(chain.from_iterable(rows), float)
