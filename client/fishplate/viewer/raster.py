"""Polylines to dots, with work in proportion to what is in view."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Line = Sequence[Sequence[float]]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Polylines:
    """Many polylines as one array of segments."""

    def __init__(self, lines: Sequence[Line]) -> None:
        coordinates = chain.from_iterable(chain.from_iterable(lines))
        self.points: Floats = np.fromiter(coordinates, np.float64).reshape(-1, 2)
        owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        firsts = np.flatnonzero(owners[:-1] == owners[1:])
        self._owners = owners[firsts]
        self._starts = self.points[firsts]
        self._ends = self.points[firsts + 1]

    def dots(
        self, scale: Sequence[float], shift: Sequence[float], size: Sequence[int]
    ) -> tuple[Ints, Ints, Ints]:
        """The line number, x and y of every dot that the lines touch, in order along each line.

        A point lies in the dot ``floor(point * scale + shift)``. Only dots from (0, 0) up to
        ``size`` are returned, and a dot may be returned more than once.
        """
        starts, ends = self._starts * scale + shift, self._ends * scale + shift
        reaches = (np.maximum(starts, ends) >= 0) & (np.minimum(starts, ends) < size)
        near = np.flatnonzero(reaches[:, 0] & reaches[:, 1])
        starts, spans = _clip(starts[near], ends[near] - starts[near], size)

        steps = np.ceil(np.abs(spans).max(axis=1)).astype(np.int64)
        segment = np.repeat(np.arange(len(near)), steps + 1)
        step = np.arange(len(segment)) - (np.cumsum(steps + 1) - steps - 1)[segment]
        along = step / np.maximum(steps, 1)[segment]
        x, y = np.floor(starts[segment] + spans[segment] * along[:, None]).astype(np.int64).T
        inside = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
        return self._owners[near[segment[inside]]], x[inside], y[inside]


def _clip(starts: Floats, spans: Floats, size: Sequence[int]) -> tuple[Floats, Floats]:
    """Cut segments down to a box. One that misses it is left as a point outside it."""
    safe = np.where(spans == 0, 1e-12, spans)
    low, high = (-1 - starts) / safe, (np.add(size, 1) - starts) / safe
    enter = np.clip(np.minimum(low, high).max(axis=1), 0, 1)
    leave = np.clip(np.maximum(low, high).min(axis=1), enter, 1)
    return starts + spans * enter[:, None], spans * (leave - enter)[:, None]
