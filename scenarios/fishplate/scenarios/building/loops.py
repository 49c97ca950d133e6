"""``[[loop]]`` and ``[[crossover]]``: new track beside existing track, or between two lines."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from fishplate.scenarios.building.alterations import after_cuts, with_tracks
from fishplate.scenarios.building.places import Places
from fishplate.scenarios.errors import ScenarioError, within
from fishplate.scenarios.model import Place
from fishplate.scenarios.readers import Imported
from fishplate.scenarios.toml.schema.common import PlaceTable
from fishplate.scenarios.toml.schema.document import Document
from fishplate.scenarios.toml.schema.railway import CrossoverTable, LoopTable, NewTrackTable
from fishplate.scenarios.units import KM_H
from fishplate.scenarios.validation import require_unique
from fishplate.track import (
    Network,
    Point,
    Pose,
    Span,
    Spot,
    Track,
    Zone,
    is_backward,
    reverse,
    track_of,
)
from fishplate.track.cuts import SHORTEST_PART_M, Cuts
from fishplate.track.joints import SHARPEST_DEGREES
from fishplate.track.turnouts import SPEED_PER_NUMBER
from fishplate.track.zones import merged, zones_along

SPACING_M = 4.5
"""From a loop to the line that it lies beside."""
TURNOUT_SPEED = 60 * KM_H
"""What the ends of a loop are drawn for, unless it has a limit of its own."""
SHORTEST_LOOP_M = 10.0
FURTHER_M = 0.5
"""How much longer a loop is than the line, so that no train takes it for being shorter."""

_Table = TypeVar("_Table", bound=NewTrackTable)


class _NewTrack(NamedTuple):
    """A track to be laid, on the layout as it was."""

    track: Track
    leaves: Pose
    """Where it branches off, facing the way that it goes."""
    returns: Pose
    """Where it joins again, facing the way that it came from."""
    platforms: dict[Spot, float]
    """By each platform that it runs beside, the offset of one of its own."""


def with_loops(base: Imported, document: Document) -> Imported:
    """``base`` with the document's loops, and then its crossovers."""
    base = _lay(base, "loop", document.loop, _loop)
    return _lay(base, "crossover", document.crossover, _crossover)


def _lay(
    base: Imported,
    key: str,
    tables: Sequence[_Table],
    plan: Callable[[_Table, Place, Places], _NewTrack],
) -> Imported:
    if not tables:
        return base
    if base.layout.kind == "drawing":
        raise ScenarioError(
            f"a drawing has only the track that is drawn: draw the {key}", key=(key,)
        )
    places, planned = Places(Network(base.layout), base.stations), []
    for index, table in enumerate(tables):
        with within(key, index):
            with within("from"):
                start = places.place(table.start)
            planned.append(plan(table, start, places))
    cuts = Cuts(base.layout, (places.geometry.spot(pose) for new in planned for pose in new[1:3]))
    names = [table.id or f"{key}{index + 1}" for index, table in enumerate(tables)]
    require_unique(key, names, (track.id for track in cuts.layout.tracks), "track")
    joined, first = Network(cuts.layout).joined, len(cuts.layout.tracks)
    passes, limits, beside = [], dict[int, float](), defaultdict(list)
    for number, (new, table) in enumerate(zip(planned, tables, strict=True), first):
        for end, pose in enumerate(new[1:3], 2 * number):
            passes.append([(behind, end) for behind in joined[reverse(cuts.ahead(pose))]])
            limits |= {end: table.speed_limit} if table.speed_limit else {}
        for spot, offset in new.platforms.items():
            beside[spot].append(Spot(number, offset))
    base = after_cuts(base, cuts, beside)
    tracks = [replace(new.track, id=name) for new, name in zip(planned, names, strict=True)]
    return with_tracks(replace(base, turnouts={**base.turnouts, **limits}), tracks, passes)


def _loop(table: LoopTable, start: Place, places: Places) -> _NewTrack:
    """A track with the gradients of the line, and unless it states one with its limits."""
    network, geometry, goal = places.network, places.geometry, _far_end(table, start, places)
    spans = [
        span for span in places.between(start, goal) if span[2] - span[1] > 2 * SHORTEST_PART_M
    ]
    metres = sum(end - begin for _, begin, end in spans)
    if metres < SHORTEST_LOOP_M:
        raise ScenarioError(f"a loop is at least {SHORTEST_LOOP_M:g} m long")
    ramp = min(SPACING_M * (table.speed_limit or TURNOUT_SPEED) / SPEED_PER_NUMBER, metres / 3)
    line = _course(network, spans, ramp, metres - ramp)
    sides = {"left": geometry.beside(line, -SPACING_M), "right": geometry.beside(line, SPACING_M)}
    course = (
        sides[table.side] if table.side else min(sides.values(), key=partial(_crowding, network))
    )
    leaves = Pose(spans[0][0], spans[0][1])
    returns = Pose(reverse(spans[-1][0]), network.lengths[spans[-1][0]] - spans[-1][2])
    first, last = (geometry.point(geometry.spot(pose)) for pose in (leaves, returns))

    *zones, end = zones_along(network.tracks, spans)
    zones.append(replace(end, end=metres + FURTHER_M))
    if limit := table.speed_limit:
        zones = [replace(zone, speed_limit=limit, speed_limit_back=limit) for zone in zones]
    along = [(network.tracks[track_of(way)], -1 if is_backward(way) else 1) for way, _, _ in spans]
    leaning = sum(track.preferred * sense for track, sense in along)
    track = Track(
        "",
        (first, *course, last),
        metres + FURTHER_M,
        merged(zones),
        one_way=any(track.one_way for track, _ in along),
        preferred=1 if leaning > 0 else -1 if leaning < 0 else 0,
        block_length=along[0][0].block_length,
    )
    platforms, done = {}, 0.0
    for way, begin, stop in spans:
        for spot in (spot for station in places.stations.values() for spot in station.platforms):
            at = geometry.poses(spot)[is_backward(way)].along
            if spot.track == track_of(way) and begin <= at <= stop:
                if ramp <= (offset := done + at - begin) <= metres - ramp:
                    platforms[spot] = offset
        done += stop - begin
    return _NewTrack(track, leaves, returns, platforms)


def _far_end(table: LoopTable, start: Place, places: Places) -> Place:
    if table.to is not None and table.length is None:
        with within("to"):
            return places.place(table.to)
    if table.to is not None or table.length is None:
        raise ScenarioError("a loop has either 'to' or 'length'")
    track, offset = places.network.tracks[start.spots[0].track], start.spots[0].offset
    further: Any = offset + table.length
    try:
        return places.place(PlaceTable(track.id, further))
    except ScenarioError as error:
        raise ScenarioError(f"{error.cause}. Give 'to' instead", key=("length",)) from None


def _course(network: Network, spans: Sequence[Span], low: float, high: float) -> list[Point]:
    """The shape of some spans, between two distances along them."""
    points, done = [], 0.0
    for way, start, end in spans:
        first, last = max(start, start + low - done), min(end, start + high - done)
        if first < last:
            points += network.geometry.polyline(way, first, last)
        done += end - start
    return [point for point, _ in groupby(points)]


def _crowding(network: Network, line: Sequence[Point]) -> int:
    """How often a line would lie on track that is there already."""
    return sum(len(network.geometry.within(point, SPACING_M / 2)) for point in line)


def _crossover(table: CrossoverTable, start: Place, places: Places) -> _NewTrack:
    """A straight track, with the lower of the limits of the two lines unless it states one."""
    with within("to"):
        geometry, spots = places.geometry, (start.spots[0], places.place(table.to).spots[0])
    if spots[0].track == spots[1].track:
        name = places.network.tracks[spots[0].track].id
        raise ScenarioError(f"both ends are on the track {name}; give one on each of two lines")
    points = tuple(map(geometry.point, spots))
    metres, poses, zones = geometry.distance(*points), [], []
    for spot, (x, y), (far_x, far_y) in zip(spots, points, points[::-1], strict=True):
        east, north = (far_x - x) * geometry.scale[0], (far_y - y) * geometry.scale[1]
        forward = geometry.heading(geometry.poses(spot)[0])
        along = east * forward[0] + north * forward[1]
        if abs(along) <= metres * math.cos(math.radians(SHARPEST_DEGREES)):
            raise ScenarioError("no train could turn so sharply: put it further along the line")
        poses.append(geometry.poses(spot)[along < 0])
        if poses[-1].along > places.network.lengths[poses[-1].way] - 2 * SHORTEST_PART_M:
            raise ScenarioError("a crossover cannot begin or end where a track does; move it along")
        zones.append(
            next(z for z in places.network.tracks[spot.track].zones if z.end >= spot.offset)
        )
    limit = table.speed_limit or min(max(z.speed_limit, z.speed_limit_back) for z in zones)
    zone = Zone(metres, limit, limit, 0.0, zones[0].adhesion)
    return _NewTrack(Track("", points, metres, (zone,)), poses[0], poses[1], {})
