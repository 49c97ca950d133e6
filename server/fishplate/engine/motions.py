"""How each train has moved, kept as its segments, so that it can be sampled after the run."""

from collections import defaultdict
from collections.abc import Sequence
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
        columns = zip(
            *(self._along(self._records[id_], times) for id_, times in wanted), strict=True
        )
        odometer, speed, way, along = map(np.concatenate, columns)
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
        self, records: list[_Record], times: Floats
    ) -> tuple[Floats, Floats, NDArray[np.intp], Floats]:
        """The odometer and the speed at some times, and the way and the distance along that.

        The records' stretches of track are laid end to end, so that one search finds any place.
        """
        segments, track, laid = list[tuple[float, ...]](), list[tuple[float, ...]](), 0.0
        for (t0, s0, *motion), chain, skipped, elements, ends in records:
            while segments and segments[-1][0] >= t0:
                segments.pop()
            shift = laid - (s0 - self._overhang)
            s0, skipped, laid = s0 + shift, skipped + shift, ends[-1] + shift + 1.0
            segments.append((t0, s0, *motion, skipped))
            segments += [(t0 + p[0], s0 + p[1], p[2], p[3], p[4], p[5], skipped) for p in chain]
            track += [(end + shift, e.way, e.end) for e, end in zip(elements, ends, strict=True)]
        table = np.array(segments).T
        index = np.maximum(np.searchsorted(table[0], np.round(times * NS), side="right") - 1, 0)
        began, start_m, v0, a, ramp, vt, jumped = table[:, index]
        seconds = np.maximum(times - began / NS, 0.0)
        ramping = np.minimum(seconds, ramp)
        s = start_m + ramping * (v0 + a * ramping / 2) + (seconds - ramping) * vt
        front, (stops, ways, offsets) = s - self._overhang, np.array(track).T
        on = np.minimum(np.searchsorted(stops, front - TOUCH_M), len(stops) - 1)
        along = np.round(offsets[on] - (stops[on] - front), _DIGITS)
        speed = np.where(seconds < ramp, v0 + a * ramping, vt)
        return np.round(s - jumped, _DIGITS), speed, ways[on].astype(np.intp), along
