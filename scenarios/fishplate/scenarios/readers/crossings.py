"""Level crossings, which the model knows as footpaths that cross track."""

from collections.abc import Sequence

from fishplate.scenarios.model import Footpath
from fishplate.track import Geometry, Spot

VERGE_M = 2.0
"""How far the footpath runs on beyond the outermost track."""


def level_crossing(geometry: Geometry, name: str, spots: Sequence[Spot]) -> Footpath:
    """A footpath at right angles to the first spot's track, long enough to cross them all."""
    (x, y), (sx, sy) = geometry.point(spots[0]), geometry.scale
    north, west = geometry.heading(geometry.poses(spots[0])[0])
    east = -west
    across = [(px - x) * sx * east + (py - y) * sy * north for px, py in map(geometry.point, spots)]
    ends = (min(across) - VERGE_M, max(across) + VERGE_M)
    return Footpath(
        name, tuple((round(x + m * east / sx, 7), round(y + m * north / sy, 7)) for m in ends)
    )
