"""Places and directions, from what users write to spots and poses on the track."""

import math
from collections.abc import Iterable

from fishplate.scenarios.drawing.cells import Drawing
from fishplate.scenarios.errors import ScenarioError, unknown, within
from fishplate.scenarios.model import Place, Station
from fishplate.scenarios.toml.schema.common import PlaceTable, Where
from fishplate.scenarios.units import plain, show_point
from fishplate.track import (
    TOUCH_M,
    Network,
    Path,
    Point,
    Pose,
    Span,
    Spot,
    find_path,
    is_backward,
    reverse,
    track_of,
)

REACH_M = {"plane": 100.0, "geographic": 500.0}
"""How far from the track a place may be given."""
SWITCH_REACH_M = 50.0
_NAMES_SHOWN = 4

_DIAGONAL = math.sqrt(0.5)
COMPASS: dict[str, Point] = {
    "east": (1.0, 0.0),
    "west": (-1.0, 0.0),
    "north": (0.0, 1.0),
    "south": (0.0, -1.0),
    "northeast": (_DIAGONAL, _DIAGONAL),
    "northwest": (-_DIAGONAL, _DIAGONAL),
    "southeast": (_DIAGONAL, -_DIAGONAL),
    "southwest": (-_DIAGONAL, -_DIAGONAL),
}
_INITIALS = dict(zip(("e", "w", "n", "s", "ne", "nw", "se", "sw"), COMPASS, strict=True))
ALONG = ("forward", "backward")
"""With a track's points and against them."""


class Places:
    """Resolves the places and directions that users write, on one network."""

    def __init__(self, network: Network, stations: Iterable[Station] = ()) -> None:
        self.network = network
        self.geometry = network.geometry
        self.drawn = network.layout.kind == "drawing"
        self.stations = {station.id: station for station in stations}
        self._straight: dict[int, Point] = {}

    def place(self, where: Where) -> Place:
        """The place that ``[x, y]``, a station's id or a table stands for."""
        if isinstance(where, str):
            return Place(self.station(where).platforms, where, where)
        if isinstance(where, tuple):
            return Place(self._spots_at(where), show_point(where))
        if where.track is not None and where.offset is not None and not where.platforms:
            spot = self._spot_on(where.track, where.offset)
            name = where.name or f"{where.track} at {plain(round(where.offset, 3))} m"
            return Place((spot,), name, where.station and self.station(where.station).id)
        return self._platforms(where)

    def all_of(self, wheres: Iterable[Where], key: str) -> tuple[Place, ...]:
        """Resolve each place of an array. ``key`` is the array's name, for errors."""
        places = []
        for index, where in enumerate(wheres):
            with within(key, index):
                places.append(self.place(where))
        return tuple(places)

    def station(self, name: str) -> Station:
        """A station, by id."""
        if name not in self.stations:
            raise ScenarioError(self._unknown_station(name))
        return self.stations[name]

    def _unknown_station(self, name: str) -> str:
        """People know a feed's stations by name, so say which ids go with one."""
        wanted = name.casefold()
        named = [s for s in self.stations.values() if s.name and wanted in s.name.casefold()]
        if not named:
            return unknown("station", name, self.stations)
        named.sort(key=lambda station: (len(station.name or ""), station.id))
        ids = " or ".join(f"{s.id!r} ({s.name})" for s in named[:_NAMES_SHOWN])
        return f"unknown station {name!r}; give its id, such as {ids}"

    def fronts(self, place: Place, facing: str | None) -> tuple[Pose, ...]:
        """The poses of the front of a train that has a ``facing`` at a place, best first.

        A train that is exactly at a junction stands on the track by which it arrives there.
        """
        poses = [pose for spot in place.spots for pose in self.geometry.poses(spot)]
        if facing is not None:
            with within("facing"):
                poses = self._facing(poses, facing, place)
        fronts: list[Pose] = []
        for pose in map(self.network.front, poses):
            if pose.along <= TOUCH_M and (behind := self.network.joined[reverse(pose.way)]):
                fronts += [Pose(reverse(way), self.network.lengths[way]) for way in behind]
            else:
                fronts.append(pose)
        return tuple(dict.fromkeys(fronts))

    def toes(self, where: Where, facing: str | None = None) -> list[int]:
        """The toes of the switches at a place. With ``facing``, only the one that a train faces."""
        place, switches = self.place(where), self.network.switches
        reach = self.network.overhang + TOUCH_M if self.drawn else SWITCH_REACH_M
        gaps = {
            reverse(pose.way): self.network.lengths[pose.way] - pose.along
            for spot in place.spots
            for pose in self.geometry.poses(spot)
        }
        if not self.drawn:
            for end in [end for end in gaps if end not in switches]:
                gaps = {**dict.fromkeys(self.network.joined[reverse(end)], gaps[end]), **gaps}
        near = {end: gap for end, gap in gaps.items() if end in switches and gap <= reach}
        toes = sorted(end for end, gap in near.items() if gap <= min(near.values()) + TOUCH_M)
        if not toes:
            raise ScenarioError(f"there is no switch at {place.name}", code="unknown_switch")
        if facing is None:
            return toes
        poses = [Pose(reverse(t), self.network.lengths[t] - self.network.overhang) for t in toes]
        return [reverse(self._facing(poses, facing, place)[0].way)]

    def between(self, start: Place, goal: Place) -> tuple[Span, ...]:
        """The shortest stretch between two places. On a drawing it takes in both cells."""
        network, reach = self.network, self.network.overhang
        starts, goals = (
            [pose for spot in end.spots for pose in self.geometry.poses(spot)]
            for end in (start, goal)
        )
        path = find_path(network, starts, goals) or find_path(network, goals, starts)
        if path is None:
            raise ScenarioError(f"no track leads from {start.name} to {goal.name}", code="no_route")
        spans = Path(path.ways, path.start - reach, path.end + reach, 0.0).spans(network)
        if found := tuple(span for span in spans if span[2] > span[1]):
            return found
        raise ScenarioError("the two places are the same")

    def _platforms(self, table: PlaceTable) -> Place:
        if table.track is not None or table.offset is not None or not table.platforms:
            raise ScenarioError(
                "a place is [x, y], a station's id or { track = ID, offset = METRES }"
            )
        places = self.all_of(table.platforms, "platforms")
        station = table.station and self.station(table.station).id
        spots = tuple(spot for place in places for spot in place.spots)
        return Place(spots, table.name or station or places[0].name, station)

    def _spots_at(self, point: Point) -> tuple[Spot, ...]:
        gap, spots = self.geometry.nearest(point)
        nearest = self.geometry.point(spots[0]) if spots else point
        if self.drawn:
            if max(abs(nearest[0] - point[0]), abs(nearest[1] - point[1])) <= 0.5 + TOUCH_M:
                return spots
            cause = f"that cell is empty, and the nearest track is at {show_point(nearest)}"
        elif gap <= (reach := REACH_M[self.network.layout.kind]):
            return spots
        else:
            cause = f"the nearest is {gap:,.0f} m away, and the limit is {reach:g} m"
        raise ScenarioError(f"{show_point(point)} is off the track: {cause}", code="off_track")

    def _spot_on(self, name: str, offset: float) -> Spot:
        track = self.network.track_index.get(name)
        if track is None:
            cause = unknown("track", name, self.network.track_index)
            raise ScenarioError(cause, key=("track",), code="off_track")
        tracks, rest, passed = self.network.tracks, offset, {track}
        while rest > (length := tracks[track].length) + TOUCH_M:
            track = self.network.track_index.get(tracks[track].continued_by or "")
            if track is None or track in passed:
                whole = offset - rest + length
                cause = f"{offset:,.10g} m is off the track: {name} is {whole:,.10g} m long"
                raise ScenarioError(cause, key=("offset",), code="off_track")
            rest -= length
            passed.add(track)
        offset = rest
        if self.drawn:
            centres = self.geometry.offsets(track)[1::2]
            offset = centres[min(int(offset / self.network.layout.cell), len(centres) - 1)]
        return Spot(track, min(offset, length))

    def _facing(self, poses: list[Pose], facing: str, place: Place) -> list[Pose]:
        word = facing.lower().replace("-", "").replace(" ", "").replace("_", "")
        if word in ALONG:
            chosen = [pose for pose in poses if is_backward(pose.way) == ALONG.index(word)]
        elif word in ("a", "b") and self.drawn:
            chosen = [pose for pose in poses if self._leaves_by(pose) == word]
        elif direction := COMPASS.get(_INITIALS.get(word, word)):
            chosen = self._towards(poses, direction)
        else:
            known = [*COMPASS, *(("a", "b") if self.drawn else ALONG)]
            raise ScenarioError(unknown("direction", facing, known))
        if not chosen:
            ways = " and ".join(dict.fromkeys(self.compass(pose) for pose in poses))
            raise ScenarioError(f"nothing faces {facing} at {place.name}: the track runs {ways}")
        return chosen

    def compass(self, pose: Pose) -> str:
        """The compass direction nearest to a pose's."""
        heading = self.geometry.heading(pose)
        return max(COMPASS, key=lambda name: _dot(COMPASS[name], heading))

    def _towards(self, poses: list[Pose], direction: Point) -> list[Pose]:
        """At each point, the pose nearest to a direction and those that run much the same way."""
        ahead = [pose for pose in poses if _dot(self._heading(pose), direction) > 1e-9]
        if len(ahead) < 2:
            return ahead
        headings = {pose: self._heading(pose) for pose in ahead}
        points: dict[Point, list[Pose]] = {}
        for pose in ahead:
            points.setdefault(self.geometry.point(self.geometry.spot(pose)), []).append(pose)
        chosen = []
        for group in points.values():
            group.sort(key=lambda pose: -_dot(headings[pose], direction))
            chosen += [pose for pose in group if _dot(headings[pose], headings[group[0]]) > 0.49]
        return chosen

    def _heading(self, pose: Pose) -> Point:
        """The heading at a pose. It is cached for straight track, which may have many signals."""
        heading = self._straight.get(pose.way)
        if heading is None:
            heading = self.geometry.heading(pose)
            if len(self.network.tracks[track_of(pose.way)].points) == 2:
                self._straight[pose.way] = heading
        return heading

    def _leaves_by(self, pose: Pose) -> str | None:
        """The end of its cell that a pose points to; None on the second track of a diamond."""
        spot = self.geometry.spot(pose)
        x, y = map(round, self.geometry.point(spot))
        drawing = Drawing(self.network.layout.drawing)
        if drawing.second_track(x, y) and any(
            second.track == spot.track and abs(second.offset - spot.offset) <= TOUCH_M
            for _, second in self.network.layout.diamonds
        ):
            return None
        east, south = drawing.end_a(x, y).step()
        return "a" if _dot(self.geometry.heading(pose), (east, -south)) > 0 else "b"


def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1]
