"""Finding the tracks that pass a place, as a station's platform tracks do."""

import numpy as np

from fishplate.scenarios.readers.earth import project, scale_at
from fishplate.track import Geometry, Layout, Point, Spot


class Nearby:
    """An index of a geographic layout."""

    def __init__(self, layout: Layout) -> None:
        self._geometry = Geometry(layout)
        self._lines = [np.array(track.points) for track in layout.tracks]
        points = np.concatenate(self._lines)
        firsts = np.cumsum([0, *map(len, self._lines[:-1])])
        self._west, self._south = np.minimum.reduceat(points, firsts).T.copy()
        self._east, self._north = np.maximum.reduceat(points, firsts).T.copy()

    def within(self, point: Point, reach: float) -> list[tuple[float, Spot]]:
        """The nearest spot of each track within ``reach`` metres, with its distance, in order."""
        (x, y), scale = point, scale_at(point)
        dx, dy = reach / scale[0], reach / scale[1]
        boxed = (self._west <= x + dx) & (self._east >= x - dx)
        boxed &= (self._south <= y + dy) & (self._north >= y - dy)
        found = []
        for track in np.flatnonzero(boxed).tolist():
            shares, gaps = project(self._lines[track], point, scale)
            i = int(gaps.argmin())
            if gaps[i] <= reach:
                start, end = self._geometry.offsets(track)[i : i + 2]
                found.append(
                    (float(gaps[i]), Spot(track, start + float(shares[i]) * (end - start)))
                )
        return sorted(found)
