"""The ways that trains took, as polylines, from which a diagram's line is made."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fishplate.lab.report.run.traces import Floats, Trace

MOST_JOINS = 6
"""How many other trains may carry a way on at each end."""
ALIGNED = 0.9
"""The least cosine between a way and a train that carries it on."""


class Way(NamedTuple):
    """Points in metres, no two in a row alike, with the distance along the track at each."""

    points: Floats
    metres: Floats

    def backwards(self) -> "Way":
        """The same from its other end."""
        return Way(self.points[::-1], self.metres[-1] - self.metres[::-1])


class Ways:
    """Those of a run. ``beside`` is how far to the side of a way a track still belongs to it."""

    def __init__(self, traces: Sequence[Trace], beside: float) -> None:
        self._traces, self._beside = traces, beside

    def longest(self, trace: Trace) -> Way:
        """A train's longest run without reversing.

        Where that is cut short by the time shown, it goes on as other trains did.
        """
        leg = max(_legs(trace), key=lambda leg: np.ptp(trace.odometer[leg]))
        way, row = _way(trace, leg), trace.train.row
        if len(way.metres) > 1:
            if leg[0] == 0 and trace.odometer[0] > 0:
                way = self._carried_on(way.backwards()).backwards()
            if leg[-1] == len(trace.time) - 1 and row["left"] is None and not trace.train.at_rest:
                way = self._carried_on(way)
        return way

    def _carried_on(self, way: Way) -> Way:
        ways, owners, indexes, starts, ends = self._segments
        for _ in range(MOST_JOINS):
            end, heading = way.points[-1], unit(way.points[-1] - way.points[-2])
            shares, gaps = onto(end, starts, ends)
            best = Way(np.zeros((0, 2)), np.zeros(1))
            near = sorted(np.flatnonzero(gaps < self._beside / 4), key=lambda i: -gaps[i])
            for i in {owners[i]: i for i in near}.values():  # each way's nearest segment
                other, index, share = ways[owners[i]], indexes[i], shares[i]
                if abs(cosine := unit(ends[i] - starts[i]) @ heading) < ALIGNED:
                    continue
                if cosine < 0:
                    other, index, share = (
                        other.backwards(),
                        len(other.metres) - 2 - index,
                        1 - share,
                    )
                run = other.metres - np.interp(share, [0, 1], other.metres[index : index + 2])
                if run[-1] > max(best.metres[-1], self._beside):
                    best = Way(other.points[run > self._beside], run[run > self._beside])
            if not len(best.points):
                break
            metres = np.concatenate([way.metres, way.metres[-1] + best.metres])
            way = Way(np.vstack([way.points, best.points]), metres)
        return way

    @cached_property
    def _segments(self) -> tuple[list[Way], list[int], list[int], Floats, Floats]:
        """All ways, and for each segment of any: whose it is, which of those, and its two ends."""
        ways = [_way(trace, leg) for trace in self._traces for leg in _legs(trace)]
        owners = [n for n, way in enumerate(ways) for _ in way.metres[1:]]
        indexes = [i for way in ways for i in range(len(way.metres) - 1)]
        starts = np.concatenate([way.points[:-1] for way in ways])
        return ways, owners, indexes, starts, np.concatenate([way.points[1:] for way in ways])


def onto(points: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """How far along segments their nearest points are, from 0 to 1, and how far away."""
    segment, offset = b - a, points - a
    share = np.clip((offset * segment).sum(axis=-1) / (segment * segment).sum(axis=-1), 0, 1)
    return share, np.hypot(*(offset - share[..., None] * segment).T)


def unit(vectors: Floats) -> Floats:
    """Some vectors, each made 1 long."""
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def _legs(trace: Trace) -> list[np.ndarray]:
    """The indexes of a train's samples, cut wherever it reverses or is put somewhere else."""
    run, moved = np.diff(trace.odometer), np.hypot(*np.diff(trace.points, axis=0).T)
    reversing = (trace.headings[1:] * trace.headings[:-1]).sum(axis=1) < -0.9
    cuts = np.flatnonzero(reversing | ((run == 0) & (moved > 0))) + 1
    return np.split(np.arange(len(trace.time)), cuts)


def _way(trace: Trace, leg: np.ndarray) -> Way:
    leg = leg[np.concatenate([[True], np.diff(trace.points[leg], axis=0).any(axis=1)])]
    return Way(trace.points[leg], trace.odometer[leg] - trace.odometer[leg[0]])
