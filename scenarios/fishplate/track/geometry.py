"""Where track lies: from metres along a track to coordinates, and back."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from fishplate.track.layout import Layout, Point, Pose, Spot
from fishplate.track.spatial import SpatialIndex

METRES_PER_DEGREE = 111_195.0
TIE_M = 1e-6
"""Points of track whose distances differ by less than this are equally near."""


class Geometry:
    """The shape of a layout."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tracks = layout.tracks
        self._offsets: dict[int, list[float]] = {}
        self._departures: dict[int, Point] = {}
        self.scale = _metres_per_unit(layout)
        """Metres east per unit of x and north per unit of y. A drawing's rows count southwards."""
        self.reach = layout.cell / 2 if layout.kind == "drawing" else 0.5
        """A heading is that of the chord from so many metres behind to so many ahead."""

    def distance(self, a: Point, b: Point) -> float:
        """Metres between two points, as the crow flies."""
        return math.hypot((a[0] - b[0]) * self.scale[0], (a[1] - b[1]) * self.scale[1])

    def offsets(self, track: int) -> list[float]:
        """The offset in metres of each of a track's points."""
        if track not in self._offsets:
            points, length = self._tracks[track].points, self._tracks[track].length
            if self._layout.kind == "drawing":
                run = [float(i) for i in range(len(points))]
            else:
                run = [0.0, *accumulate(self.distance(a, b) for a, b in pairwise(points))]
            stretch = length / (run[-1] or 1.0)
            self._offsets[track] = [*(metres * stretch for metres in run[:-1]), length]
        return self._offsets[track]

    def spot(self, pose: Pose) -> Spot:
        """A pose without its direction."""
        track = pose.way >> 1
        return Spot(track, self._tracks[track].length - pose.along if pose.way & 1 else pose.along)

    def poses(self, spot: Spot) -> tuple[Pose, Pose]:
        """A spot facing along the track's points, and facing against them."""
        rest = self._tracks[spot.track].length - spot.offset
        return Pose(2 * spot.track, spot.offset), Pose(2 * spot.track + 1, rest)

    def point(self, spot: Spot) -> Point:
        """The coordinates of a spot."""
        offsets, points = self.offsets(spot.track), self._tracks[spot.track].points
        i = max(bisect_right(offsets, spot.offset) - 1, 0)
        x, y = points[i]
        if i == len(points) - 1:
            return x, y
        run, span = spot.offset - offsets[i], offsets[i + 1] - offsets[i]
        next_x, next_y = points[i + 1]
        return x + run * ((next_x - x) / span), y + run * ((next_y - y) / span)

    def polyline(self, way: int, start: float, end: float) -> list[Point]:
        """The shape of a way from ``start`` to ``end`` metres along it."""
        first, last = self.spot(Pose(way, start)), self.spot(Pose(way, end))
        offsets = self.offsets(first.track)
        low, high = sorted((first.offset, last.offset))
        points = self._tracks[first.track].points
        between = points[bisect_right(offsets, low) : bisect_left(offsets, high)]
        return [self.point(first), *(between[::-1] if way & 1 else between), self.point(last)]

    def heading(self, pose: Pose) -> Point:
        """The direction of travel at a pose, as a unit vector (east, north)."""
        length = self._tracks[pose.way >> 1].length
        a = self.point(self.spot(Pose(pose.way, max(pose.along - self.reach, 0.0))))
        b = self.point(self.spot(Pose(pose.way, min(pose.along + self.reach, length))))
        east, north = (b[0] - a[0]) * self.scale[0], (b[1] - a[1]) * self.scale[1]
        norm = math.hypot(east, north) or 1.0
        return east / norm, north / norm

    def departure(self, end: int) -> Point:
        """The heading with which a track leaves one of its ends."""
        if end not in self._departures:
            self._departures[end] = self.heading(Pose(end, 0.0))
        return self._departures[end]

    def nearest(self, point: Point) -> tuple[float, tuple[Spot, ...]]:
        """The distance in metres to the nearest track, and the spot on each track that is so near.

        On a drawing, the spots are cell centres.
        """
        spots: dict[tuple[int, int], tuple[Spot, float]] = {}
        if self._layout.kind == "geographic" and self._tracks:  # 181 degrees east is 179 west
            turns = round((self._tracks[0].points[0][0] - point[0]) / 360)
            point = point[0] + 360 * turns, point[1]

        def distance(segment: tuple[int, int]) -> float:
            _, gap = spots[segment] = self._project(point, *segment)
            return gap

        in_metres = point[0] * self.scale[0], point[1] * self.scale[1]
        found = [spots[each] for each in self._segments.nearest(in_metres, distance, TIE_M)]
        return min((gap for _, gap in found), default=math.inf), tuple(sorted(dict(found)))

    def within(self, point: Point, reach: float) -> list[Spot]:
        """The nearest spot of each track that comes within ``reach`` metres, nearest first."""
        x, y = point[0] * self.scale[0], point[1] * self.scale[1]
        near = self._segments.overlapping((x - reach, y - reach, x + reach, y + reach))
        spots: dict[int, Spot] = {}
        for gap, spot in sorted(self._project(point, *segment)[::-1] for segment in near):
            if gap <= reach:
                spots.setdefault(spot.track, spot)
        return list(spots.values())

    def beside(self, line: Sequence[Point], metres: float) -> list[Point]:
        """A line that runs so far to the right of another."""
        (sx, sy), points = self.scale, []
        for i, (x, y) in enumerate(line):
            (ax, ay), (bx, by) = line[max(i - 1, 0)], line[min(i + 1, len(line) - 1)]
            east, north = (bx - ax) * sx, (by - ay) * sy
            share = metres / (math.hypot(east, north) or math.inf)
            points.append((round(x + north * share / sx, 7), round(y - east * share / sy, 7)))
        return points

    def _project(self, point: Point, track: int, i: int) -> tuple[Spot, float]:
        """The spot nearest to ``point`` on the segment (or in the cell) at a track's point i."""
        offsets, points = self.offsets(track), self._tracks[track].points
        if self._layout.kind == "drawing":
            return Spot(track, offsets[i]), self.distance(point, points[i])
        (ax, ay), (bx, by), (sx, sy) = points[i], points[i + 1], self.scale
        dx, dy, px, py = (bx - ax) * sx, (by - ay) * sy, (point[0] - ax) * sx, (point[1] - ay) * sy
        squared = dx * dx + dy * dy
        dot = min(max(px * dx + py * dy, 0.0), squared)
        if dot == squared:
            return Spot(track, offsets[i + 1]), math.hypot(px - dx, py - dy)
        offset = offsets[i] + dot * (offsets[i + 1] - offsets[i]) / squared
        return Spot(track, offset), math.hypot(px - dx * dot / squared, py - dy * dot / squared)

    @cached_property
    def _segments(self) -> SpatialIndex[tuple[int, int]]:
        """Each segment, or on a drawing each cell's centre, as its track and its first point."""
        sx, sy = self.scale
        drawn = self._layout.kind == "drawing"
        segments = []
        for t, track in enumerate(self._tracks):
            points = [(x * sx, y * sy) for x, y in track.points]
            for i in range(int(drawn), len(points) - 1, 1 + drawn):
                (ax, ay), (bx, by) = points[i], points[i if drawn else i + 1]
                left, right = (ax, bx) if ax < bx else (bx, ax)
                low, high = (ay, by) if ay < by else (by, ay)
                segments.append((left, low, right, high, (t, i)))
        return SpatialIndex(segments)


def leap(points: Sequence[Point]) -> int | None:
    """The index of the first point of a line that is over 180 degrees of longitude from the last.

    That is how a line looks which crosses the 180th meridian and changes sign there.
    """
    return next((i for i, (a, b) in enumerate(pairwise(points), 1) if abs(a[0] - b[0]) > 180), None)


def _metres_per_unit(layout: Layout) -> Point:
    if layout.kind == "drawing":
        return layout.cell, -layout.cell
    if layout.kind == "plane" or not layout.tracks:
        return 1.0, 1.0
    latitudes = [track.points[0][1] for track in layout.tracks]
    middle = math.radians((min(latitudes) + max(latitudes)) / 2)
    return METRES_PER_DEGREE * math.cos(middle), METRES_PER_DEGREE
