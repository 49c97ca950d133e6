"""Measuring between longitudes and latitudes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod

from fishplate.track import Point
from fishplate.track.geometry import METRES_PER_DEGREE

_WGS84 = Geod(ellps="WGS84")


def scale_at(point: Point) -> Point:
    """Metres per degree of longitude and of latitude, good for a few kilometres around."""
    return METRES_PER_DEGREE * max(math.cos(math.radians(point[1])), 1e-6), METRES_PER_DEGREE


def towards(a: Point, b: Point) -> Point:
    """Metres east and north from a to a nearby b."""
    east, north = scale_at(a)
    return (b[0] - a[0]) * east, (b[1] - a[1]) * north


def apart(a: Point, b: Point) -> float:
    """Metres between nearby points."""
    return math.hypot(*towards(a, b))


def moved(point: Point, east: float, north: float) -> Point:
    """The point some metres east and north of another, to OpenStreetMap's seven decimals."""
    scale = scale_at(point)
    return round(point[0] + east / scale[0], 7), round(point[1] + north / scale[1], 7)


def segment_lengths(points: Sequence[Point]) -> list[float]:
    """The true length of each segment of a polyline, on the WGS 84 ellipsoid."""
    return list(_WGS84.line_lengths([p[0] for p in points], [p[1] for p in points]))


def project(
    line: NDArray[np.float64], point: Point, scale: Point
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each segment of a line: how far along it (0 to 1) a point lies, and how far off it."""
    metres = (line - point) * scale
    starts, steps = metres[:-1], np.diff(metres, axis=0)
    squared = np.maximum((steps * steps).sum(axis=1), 1e-12)
    shares = np.clip(-(starts * steps).sum(axis=1) / squared, 0.0, 1.0)
    return shares, np.hypot(*(starts + steps * shares[:, None]).T)


class Neighbourhood:
    """Numbered points, to be found again from anywhere within ``reach`` metres."""

    def __init__(self, reach: float) -> None:
        self._reach = reach
        self._squares: dict[tuple[int, ...], list[tuple[Point, int]]] = defaultdict(list)

    def add(self, point: Point, number: int) -> None:
        """Remember a point."""
        self._squares[self._square(point, 0, 0)].append((point, number))

    def near(self, point: Point) -> list[int]:
        """The numbers of the points within reach, nearest first."""
        found = [
            (apart(point, other), number)
            for steps in product((-1, 0, 1), repeat=2)
            for other, number in self._squares.get(self._square(point, *steps), ())
        ]
        return [number for metres, number in sorted(found) if metres <= self._reach]

    def _square(self, point: Point, east: int, north: int) -> tuple[int, int]:
        """A square of the grid. Each row has its own scale, so that squares stay square."""
        row = int(point[1] * METRES_PER_DEGREE // self._reach) + north
        width = scale_at((0.0, (row + 0.5) * self._reach / METRES_PER_DEGREE))[0]
        return int(point[0] * width // (1.1 * self._reach)) + east, row
