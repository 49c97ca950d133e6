"""The track of a station on a railway that is built for a feed.

Each direction has its own platform tracks. In each throat, one crossover lets a train leave by the
other direction's line, and one lets it arrive by that line, or leave after turning round::

        ╱───>───╲ exit      outer
    ───┴────>────┴─┬───>──────┬───>──
                    ╲        ╱
    ───┬────<────────┴─┬────┴─────<──
        ╲───<─────────╱ entry
"""

import math
from itertools import product

from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.corridors import CorridorEnd
from fishplate.scenarios.readers.gtfs.efforts import SPEED_STEP
from fishplate.scenarios.readers.gtfs.sites import Site
from fishplate.scenarios.readers.gtfs.sizing import Demand
from fishplate.scenarios.readers.imported import Names
from fishplate.scenarios.readers.modes import SERVICES
from fishplate.track import Junction, Point, Spot, Track, Zone, reverse, track_of
from fishplate.track.fouling import CLEARANCE_RANGE_M
from fishplate.track.turnouts import crossover_length

SPACING_M = 4.5
"""Between the centres of neighbouring tracks."""
FAN_M = 15.0
"""From a switch to where the tracks that it leads to run side by side."""
CLEAR_M = CLEARANCE_RANGE_M[1] + 5.0
"""From a standing train to a switch that it must not foul."""
FEW_TRACKS = 3
CLEAR_OF_FEW_M = 2 * FAN_M
"""The same where only so few fan out, which part sooner."""
SHORTEST_CROSSOVER_M = 10.0
SHORTEST_LINE_M = 20.0
FEWEST_PLATFORMS = 2
"""In each direction."""
SPARE_TO_TURN = 1.5
"""Where trains wait to turn, so many times the platforms that they fill. A dispatcher books them
train by train, and leaves gaps between long stays that no other train fits."""


class TrackList:
    """The tracks built so far."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._names = Names()

    def add(
        self,
        name: str,
        points: list[Point],
        length: float,
        speed: float,
        *,
        one_way: bool = True,
        block_length: float | None = None,
    ) -> int:
        """Add a track that trains run along, and return its first end."""
        length = round(length, 1)
        zones, name = (Zone(length, speed, speed),), self._names.take(name)
        self.tracks.append(
            Track(
                name, tuple(points), length, zones, one_way, 0 if one_way else 1, None, block_length
            )
        )
        return 2 * len(self.tracks) - 2


class Throat:
    """One side of a station. Outwards come its exit switch, its entry switch and its outer one."""

    def __init__(
        self, name: str, ends: list[CorridorEnd], to_exit: float, gaps: tuple[float, float]
    ) -> None:
        self.name, self.ends = name, ends
        self.to_exit, self.to_entry, self.to_outer = to_exit, to_exit + gaps[0], to_exit + sum(gaps)
        """Metres from the middle of the station."""
        self.drawn = self.to_outer
        """How far from the middle its drawing ends. Close stations are drawn shorter."""
        self.exit = self.entry = self.outer = (0.0, 0.0)
        self.lines_in: list[int] = []
        self.platforms_in: list[int] = []
        self.platforms_out: list[int] = []
        self.lines_out: list[int] = []
        self._links = (0, 0, 0)

    def link(self, prefix: str, tracks: TrackList, speed: float, crossover_speed: float) -> None:
        """Lay the running line from the exit to the outer switch, and the two crossovers."""
        inner, outer = self.to_entry - self.to_exit, self.to_outer - self.to_entry
        self._links = (
            tracks.add(f"{prefix}out", [self.exit, self.outer], inner + outer, speed),
            tracks.add(f"{prefix}y", [self.exit, self.entry], inner + 1, crossover_speed),
            tracks.add(
                f"{prefix}x", [self.entry, self.outer], outer + 1, crossover_speed, one_way=False
            ),
        )

    def junctions(self) -> list[Junction]:
        """Its three switches, once all its tracks are laid."""
        line, leaving, turning = self._links
        fans = (
            [*product(self.platforms_out, (line, leaving))],
            [
                *product((*self.lines_in, turning), self.platforms_in),
                *product(self.lines_in, [reverse(leaving)]),
            ],
            [*product((reverse(line), reverse(turning)), self.lines_out)],
        )
        return [
            Junction(tuple(dict.fromkeys(end for pair in passes for end in pair)), tuple(passes))
            for passes in fans
        ]


class StationTracks:
    """Lays the platforms and throats of a site, for trains up to ``train`` metres long."""

    def __init__(
        self, site: Site, demand: Demand, train: float, overlap: float, tracks: TrackList
    ) -> None:
        self.site, self._train, self._tracks = site, train, tracks
        self.needed = [demand.platforms(site, direction) for direction in (0, 1)]
        self.platforms: tuple[list[Spot], list[Spot]] = ([], [])
        """By direction, where a train's front stops."""
        self._name = min((stop.station for stop in site.stops), default="junction")
        wanted = [n * (SPARE_TO_TURN if d in site.turns else 1) for d, n in enumerate(self.needed)]
        self._lanes = [
            max(math.ceil(n), FEWEST_PLATFORMS) + (d in site.passed) for d, n in enumerate(wanted)
        ]
        self._sides = [self._throat(side, overlap) for side in (0, 1)]
        self.throats = [throat for throat in self._sides if throat.ends]

        corridors = [corridor for throat in self.throats for corridor, _ in throat.ends]
        room = 0.45 * min(earth.apart(c.points[0], c.points[-1]) for c in corridors)
        self._shrink = max(min(room / max(throat.to_outer for throat in self.throats), 1.0), 0.01)
        self._middle, self._axis = _centre_and_axis(site, train / 2 + CLEAR_M)
        for side, throat in enumerate(self._sides):
            throat.drawn *= self._shrink
            throat.entry = self._at(side, -throat.to_entry, 0)
            throat.exit = self._at(1 - side, throat.to_exit, 0)
            throat.outer = self._at(1 - side, throat.to_outer, 0)
        speed = max(map(demand.speed, corridors))
        for side, throat in enumerate(self._sides):
            self._lay_platforms(side, speed)
            if throat.ends:
                crossing = min(speed, SERVICES[site.mode].crossover_speed)
                throat.link(f"{self._name}/{'ab'[side]}", tracks, speed, crossing)

    def _throat(self, side: int, overlap: float) -> Throat:
        """A throat whose switches lie beyond the overlap of a train that stops at a platform.

        It is shorter where the next station is too near for that, unless trains turn here.
        """
        ends, site = self.site.sides[side], self.site
        clear = CLEAR_OF_FEW_M if self._lanes[1 - side] <= FEW_TRACKS else CLEAR_M
        to_exit = self._train / 2 + clear
        outer = crossover_length(SERVICES[site.mode].crossover_speed, SPACING_M)
        inner = max(outer, CLEAR_M - clear)
        nearest = min((corridor.length for corridor, _ in ends), default=math.inf)
        room = (nearest - SHORTEST_LINE_M) / 2 - to_exit
        to_exit += (spare := min(max(room - inner - outer, 0.0), overlap))
        share = min((room - spare) / (inner + outer), 1.0)
        if side not in site.turns:
            least = CLEAR_M - clear if self._lanes[side] > FEW_TRACKS else 0.0
            inner = max(inner * share, least, SHORTEST_CROSSOVER_M)
        return Throat(self._name, ends, to_exit, (inner, max(outer * share, SHORTEST_CROSSOVER_M)))

    def _at(self, direction: int, ahead: float, lane: int) -> Point:
        """The point so far beyond the middle, on one of a direction's tracks."""
        sign, (east, north) = -1 if direction else 1, self._axis
        along, right = sign * ahead * self._shrink, sign * (lane + 0.5) * SPACING_M
        return earth.moved(self._middle, along * east + right * north, along * north - right * east)

    def _lay_platforms(self, direction: int, speed: float) -> None:
        """The first track is the straight one. It has no platform if some trains run through."""
        site, near, far = self.site, self._sides[direction], self._sides[1 - direction]
        stop = round(near.to_entry + self._train / 2, 1)
        stopping = math.sqrt(2 * SERVICES[site.mode].decel * stop)
        turnout = min(speed, math.ceil(stopping / SPEED_STEP) * SPEED_STEP)
        turning = bool(near.ends) and (direction in site.turns or not far.ends)
        for lane in range(self._lanes[direction]):
            points = [near.entry, far.exit]
            if lane:
                first = FAN_M * bool(near.ends) - near.to_entry
                last = far.to_exit - FAN_M * bool(far.ends)
                aside = [self._at(direction, first, lane), self._at(direction, last, lane)]
                points = points[:1] * bool(near.ends) + aside + points[1:] * bool(far.ends)
            end = self._tracks.add(
                f"{self._name}/{'ab'[direction]}{lane + 1}",
                points,
                near.to_entry + far.to_exit + 0.1 * lane,
                turnout if lane else speed,
                one_way=not turning,
            )
            near.platforms_in.append(end)
            far.platforms_out.append(reverse(end))
            if lane or direction not in site.passed:
                self.platforms[direction].append(Spot(track_of(end), stop))


def _centre_and_axis(site: Site, reach: float) -> tuple[Point, Point]:
    """The middle of a site, and the unit vector from its side 0 to its side 1."""
    ends, east, north = [], 0.0, 0.0
    for side, entries in enumerate(site.sides):
        for corridor, end in entries:
            course = corridor.points[:: -1 if end else 1]
            ends.append(course[0])
            dx, dy = earth.towards(course[0], clear_of(course, reach)[1])
            weight = (1 if side else -1) / (len(entries) * math.hypot(dx, dy) or 1.0)
            east, north = east + weight * dx, north + weight * dy
    middle = sum(x for x, _ in ends) / len(ends), sum(y for _, y in ends) / len(ends)
    norm = math.hypot(east, north)
    return middle, (east / norm, north / norm) if norm > 1e-6 else (1.0, 0.0)


def clear_of(course: list[Point], metres: float) -> list[Point]:
    """A course without those of its inner points that lie within ``metres`` of its start."""
    inner = range(1, len(course) - 1)
    clear = (i for i in inner if earth.apart(course[0], course[i]) > metres + SHORTEST_LINE_M)
    return [course[0], *course[next(clear, -1) :]]
