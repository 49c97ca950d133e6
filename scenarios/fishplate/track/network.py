"""The track graph: which way leads to which, and the switches that choose between them."""

from functools import cached_property

from msgspec import Struct

from fishplate.track.fouling import Fouling, junction_areas
from fishplate.track.geometry import Geometry
from fishplate.track.layout import Layout, Point, Pose, Span, Spot, is_backward, reverse, track_of

TOUCH_M = 1e-6
"""Lengths of track that overlap by no more than this only touch."""


class Switch(Struct, frozen=True):
    """A track end from which a train can go on by more than one way."""

    toe: int
    """That end. A train arriving on way ``reverse(toe)`` faces the switch."""
    legs: tuple[int, ...]
    """The ways on, the straight one first."""
    at: Point


class Network:
    """A layout, with the indexes that make it a graph. It never changes."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.tracks = layout.tracks
        self.geometry = Geometry(layout)
        self.lengths = [track.length for track in layout.tracks for _ in range(2)]
        """Metres, by way."""
        self.overhang = layout.cell / 2 if layout.kind == "drawing" else 0.0
        """How far a train's front is beyond the place that the train is said to be at."""

        joined: list[list[int]] = [[] for _ in self.lengths]
        for junction in layout.junctions:
            for a, b in junction.passes:
                joined[reverse(a)].append(b)
                joined[reverse(b)].append(a)
        self.joined = [tuple(ways) for ways in joined]
        """By way, the ways that its rails lead on to, straightest first."""
        self.onward = [tuple(filter(self.allows, ways)) for ways in joined]
        """The same without those that one-way track forbids."""
        self.switches = {
            reverse(way): Switch(reverse(way), ways, self.end_point(reverse(way)))
            for way, ways in enumerate(self.joined)
            if len(ways) > 1
        }
        """By toe."""

    def allows(self, way: int) -> bool:
        """Whether trains may run on a way."""
        return not (way & 1 and self.tracks[way >> 1].one_way)

    def end_point(self, end: int) -> Point:
        """Where a track end is. On a drawing, that is the cell which it belongs to."""
        inset = 1 if self.overhang else 0
        return self.tracks[track_of(end)].points[-1 - inset if is_backward(end) else inset]

    def dead_ends(self) -> list[Point]:
        """The places where track ends."""
        return sorted(
            {self.end_point(reverse(way)) for way, on in enumerate(self.joined) if not on}
        )

    @cached_property
    def track_index(self) -> dict[str, int]:
        """Each track's number, by id."""
        return {track.id: number for number, track in enumerate(self.tracks)}

    @cached_property
    def fouling(self) -> dict[int, list[Fouling]]:
        """By track, its parts that lie in junction areas."""
        return junction_areas(self.layout, self.geometry)

    def fouling_along(self, way: int) -> list[Fouling]:
        """The parts of a way that lie in junction areas, measured along the way."""
        parts, length = self.fouling.get(way >> 1, []), self.lengths[way]
        if way & 1:
            return [Fouling(length - end, length - start, area) for start, end, area in parts[::-1]]
        return parts

    def as_way(self, span: Span, way: int) -> Span:
        """A span measured along ``way``, which is its own way or the reverse."""
        length = self.lengths[way]
        return span if span[0] == way else (way, length - span[2], length - span[1])

    def overlap(self, a: Span, b: Span) -> bool:
        """Whether two spans have track in common, in either direction."""
        if a[0] >> 1 != b[0] >> 1:
            return False
        _, start, end = self.as_way(b, a[0])
        return min(a[2], end) - max(a[1], start) > TOUCH_M

    @cached_property
    def landmarks(self) -> list[Point]:
        """By track end, a point from which A* can estimate distances without overestimating.

        These are the ends' own positions, scaled down if some track is shorter than it is drawn.
        """
        points = [track.points[i] for track in self.tracks for i in (0, -1)]
        for junction in self.layout.junctions:
            for end in junction.ends:
                points[end] = points[junction.ends[0]]
        shrink = 1.0
        for way in range(0, len(points), 2):
            if chord := self.geometry.distance(points[way], points[way + 1]):
                shrink = min(shrink, self.lengths[way] / chord)
        sx, sy = (shrink * scale for scale in self.geometry.scale)
        return [(x * sx, y * sy) for x, y in points]

    def front(self, pose: Pose) -> Pose:
        """The front of a train that is said to be at a pose.

        On a drawing a train is at the centre of its leading cell, half a cell behind its front.
        Elsewhere the two are the same.
        """
        return Pose(pose.way, pose.along + self.overhang)

    def at(self, front: Pose) -> Pose:
        """The pose that a train is said to be at, given its front: the reverse of ``front``."""
        return Pose(front.way, front.along - self.overhang)

    def fronts(self, spots: tuple[Spot, ...]) -> tuple[Pose, ...]:
        """The front of a train at each of some spots, in both directions."""
        return tuple(self.front(pose) for spot in spots for pose in self.geometry.poses(spot))

    def room_behind(self, front: Pose, too_long: float) -> float:
        """The length of the longest train that fits behind a front, given one that is too long."""
        fits = 0.0
        while too_long - fits > TOUCH_M:
            middle = (fits + too_long) / 2
            if self.ways_under(front, middle) is None:
                too_long = middle
            else:
                fits = middle
        return round(fits, 3)

    def ways_under(self, front: Pose, length: float) -> list[int] | None:
        """The ways under a train, rear first, or None if there is no room for it.

        The train lies along the straight leg of each switch if it fits there.
        """
        trail = [(front.way, front.along, iter(self.joined[front.way ^ 1]))]
        tried: set[int] = set()
        while trail:
            _, covered, behind = trail[-1]
            if covered >= length - TOUCH_M:
                return [way for way, _, _ in reversed(trail)]
            back = next(behind, None)
            if back is None:
                trail.pop()
            elif back not in tried:
                tried.add(back)
                way = back ^ 1
                if way == front.way and length - covered > self.lengths[way] - front.along:
                    continue  # round a ring and into its own front
                if back not in {under for under, _, _ in trail}:
                    trail.append((way, covered + self.lengths[way], iter(self.joined[back])))
        return None
