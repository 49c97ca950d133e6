"""Reading every train at once, with numpy.

The arrays are only a cache of the trains' segments, and a read copies the rows of those that have
changed. The formulas are those of a single read, so the two give the same bits.
"""

from collections.abc import Iterable
from functools import cached_property
from math import inf
from struct import Struct

import numpy as np

from fishplate.sim.dynamics.motion import segment_at
from fishplate.sim.operations import Railway
from fishplate.sim.queries.places import Floats, Places
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M

_ROW = Struct("=q7d")
"""A segment, what its train's position has gained by jumps, and when the next segment starts."""


class Columns:
    """Speed, position and the like of all trains, in the order in which they entered."""

    def __init__(self, rail: Railway) -> None:
        self._rail = rail
        self._roster = -1
        self._rows: dict[Train, int] = {}
        self._trains: list[Train] = []
        self._stale: list[Train] = []
        """Those to copy at the next read even if the fleet does not say that they have changed."""
        self._next_change = 0.0
        """No train goes on to another segment of its chain before this."""
        self._data = bytearray()
        self._views: list[Floats] = []
        self._place = np.zeros((0, 5))
        """By row, the element last found: how far it holds, its way, its end, the position of that,
        and what the train had then gained by jumps."""

    def read(self, fields: Iterable[str]) -> dict[str, Floats]:
        """Those of ``speed``, ``odometer``, ``accel``, ``x`` and ``y`` that are in ``fields``."""
        self._refresh()
        t0, s0, v0, a, ramp, vt, skipped, _ = self._views
        d = (self._rail.clock.now - t0) * 1e-9
        r, ramping = np.minimum(d, ramp), d < ramp
        gained = a * r
        s = s0 + r * (v0 + gained / 2) + (d - r) * vt
        columns = {}
        for field in fields:
            if field == "speed":
                columns[field] = np.where(ramping, v0 + gained, vt)
            elif field == "odometer":
                columns[field] = s - skipped
            elif field == "accel":
                columns[field] = np.where(ramping, a, 0.0)
            elif field in ("x", "y") and "x" not in columns:
                columns["x"], columns["y"] = self._points(s - self._rail.network.overhang, skipped)
        return columns

    def _refresh(self) -> None:
        rail, size = self._rail, _ROW.size
        if self._roster != rail.fleet.edition:
            trains = list(rail.fleet.on_track.values())
            old = np.array([self._rows.get(train, -1) for train in trains], np.intp)
            rows = np.frombuffer(self._data + bytes(size), np.uint8).reshape(-1, size)
            self._data = bytearray(rows[old].tobytes())
            floats = np.frombuffer(self._data, np.float64).reshape(-1, 8).T
            self._views = [floats[0].view(np.int64), *floats[1:]]
            self._place = np.vstack([self._place, np.full((1, 5), -np.inf)])[old]
            self._stale += [trains[row] for row in np.flatnonzero(old < 0).tolist()]
            self._rows = dict(zip(trains, range(len(trains)), strict=True))
            self._trains, self._roster = trains, rail.fleet.edition
        pack, data, rows_of = _ROW.pack_into, self._data, self._rows
        now = rail.clock.now
        if expired := now >= self._next_change:
            self._stale += [
                self._trains[row] for row in (self._views[7] <= now).nonzero()[0].tolist()
            ]
        stale, self._stale = rail.fleet.take_changed(self._stale), []
        for train in stale:
            if (row := rows_of.get(train)) is not None:
                motion = train.motion
                (t0, s0, v0, a, ramp, vt), until = motion.segment, inf
                if motion.chain:
                    (t0, s0, v0, a, ramp, vt), until = segment_at(motion.segment, motion.chain, now)
                    expired = True
                pack(data, row * size, t0, s0, v0, a, ramp, vt, motion.skipped, until)
        if expired:
            self._next_change = float(self._views[7].min(initial=inf))

    def _points(self, s: Floats, skipped: Floats) -> tuple[Floats, Floats]:
        place = self._place
        for row in np.flatnonzero((s > place[:, 0]) | (skipped != place[:, 4])).tolist():
            train = self._trains[row]
            index = train.path.index_at(float(s[row]))
            element, end = train.path.elements[index], train.path.ends[index]
            place[row] = end + TOUCH_M, element.way, element.end, end, train.motion.skipped
        along = place[:, 2] - (place[:, 3] - s)
        return self._places.points(place[:, 1].astype(np.intp), along)

    @cached_property
    def _places(self) -> Places:
        return Places(self._rail.network)
