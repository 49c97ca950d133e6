"""Junction areas: the track round a switch or a diamond on which one train fouls another."""

import math
from collections import defaultdict
from typing import NamedTuple

from fishplate.track.geometry import Geometry
from fishplate.track.groups import Groups
from fishplate.track.layout import Junction, Layout, is_backward, track_of

TRACK_SPACING_M = 3.5
"""Two legs are clear of each other where they are this far apart."""
CLEARANCE_RANGE_M = (5.0, 50.0)
CLEARANCE_SHARE = 0.4
"""An area takes at most this much of a track, so that neighbouring areas stay apart."""


class Fouling(NamedTuple):
    """The part of one track, between two offsets, that belongs to an area."""

    start: float
    end: float
    area: int


def junction_areas(layout: Layout, geometry: Geometry) -> dict[int, list[Fouling]]:
    """By track, its parts that lie in junction areas, in order.

    On a drawing an area is the cell of the switch or diamond. Elsewhere it reaches down each leg
    to the clearance point.
    """
    parts: dict[int, list[Fouling]] = defaultdict(list)
    junctions = [junction for junction in layout.junctions if len(junction.ends) > 2]
    for area, junction in enumerate(junctions):
        for end in junction.ends:
            length = layout.tracks[track_of(end)].length
            if reach := _reach(layout, geometry, junction, end):
                start, stop = (length - reach, length) if is_backward(end) else (0.0, reach)
                parts[track_of(end)].append(Fouling(start, stop, area))
    half = layout.cell / 2
    for area, spots in enumerate(layout.diamonds, len(junctions)):
        for spot in spots:
            parts[spot.track].append(Fouling(spot.offset - half, spot.offset + half, area))
    return _merge_shared_cells(parts, half / 2 if layout.kind == "drawing" else 0.0)


def _reach(layout: Layout, geometry: Geometry, junction: Junction, end: int) -> float:
    """How far down the track at one of a junction's ends its area reaches, in metres."""
    passes = sum(end in pair for pair in junction.passes)
    if layout.kind == "drawing":
        return layout.cell if passes > 1 else 0.0
    if passes == len(junction.passes) > 1:
        return 0.0  # the toe: a train here blocks every pass, so there is no clearance point
    east, north = geometry.departure(end)
    others = (geometry.departure(other) for other in junction.ends if other != end)
    cosine = min(max(0.0, *(east * e + north * n for e, n in others)), 1.0)
    least, most = CLEARANCE_RANGE_M
    clear = TRACK_SPACING_M / max(math.sqrt(1 - cosine * cosine), TRACK_SPACING_M / most)
    return min(max(clear, least), CLEARANCE_SHARE * layout.tracks[track_of(end)].length)


def _merge_shared_cells(parts: dict[int, list[Fouling]], near: float) -> dict[int, list[Fouling]]:
    """Make one area of those that have a cell in common, as the switches of a double slip do."""
    areas = Groups()
    distinct: dict[int, list[Fouling]] = {}
    for track, found in parts.items():
        kept = distinct[track] = []
        for part in sorted(found):
            if not kept or part.start - kept[-1].start >= near:
                kept.append(part)
            else:
                areas.join(part.area, kept[-1].area)
    return {
        track: [Fouling(start, end, areas.find(area)) for start, end, area in kept]
        for track, kept in distinct.items()
    }
