"""From SUMO's edges and connections to tracks, junctions, signals and level crossings."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.model import Footpath, SignalSpec, SwitchSpec
from fishplate.scenarios.readers.crossings import level_crossing
from fishplate.scenarios.readers.imported import Imported, Names, named_switches
from fishplate.track import (
    Geometry,
    Junction,
    Layout,
    Point,
    Pose,
    Track,
    Zone,
    is_backward,
    reverse,
    track_of,
)
from fishplate.track.joints import deflection
from fishplate.track.zones import merged

APPROACH_M = 30.0
"""Two lines through one node cross if they do within this distance of it."""


class Lane(NamedTuple):
    """The lane of an edge that trains use."""

    length: float
    speed: float
    points: tuple[Point, ...]
    slopes: tuple[tuple[float, float], ...]
    """Each gradient along it, with the share of the lane at which that ends."""
    mode: str
    classes: frozenset[str]
    """The vehicle classes that may use the edge."""
    edge_type: str | None
    nodes: tuple[str, str]
    twin: str | None
    """The edge that is the same track in the other direction."""


class Connection(NamedTuple):
    """A way through a junction, from one edge to another."""

    before: str
    after: str
    signal: str | None
    link: int
    """Its number among those of the signal."""
    inner_lane: str | None
    classes: frozenset[str]


def assemble(
    lanes: Mapping[str, Lane],
    connections: Sequence[Connection],
    node_types: Mapping[str, str],
    findings: Findings,
) -> tuple[Imported, dict[str, int]]:
    """The railway of some edges, and the way that each of them is."""
    tracks, way_of = _tracks(lanes)
    passes: dict[str, dict[tuple[int, int], None]] = defaultdict(dict)
    controlled: dict[int, str] = {}
    padded: dict[str, None] = {}
    for before, after, signal, _, inner_lane, _ in connections:
        node, way = lanes[before].nodes[1], way_of[before]
        if lanes[after].nodes[0] != node:
            raise ScenarioError(f"edges {before} and {after} are connected but do not meet")
        if reverse(way) != way_of[after]:
            a, b = sorted((reverse(way), way_of[after]))
            passes[node][a, b] = None
            padded |= {node: None} if inner_lane else {}
        if signal and node_types.get(node) == "rail_signal":
            controlled[way] = signal
    for node in padded:
        findings.leave_out("lanes inside junctions, with their lengths and speed limits", node)

    geometry = Geometry(Layout(tuple(tracks)))
    junctions = [
        (node, junction)
        for node, pairs in passes.items()
        for junction in _junctions(list(pairs), geometry, tracks)
    ]
    layout = Layout(_joined(tracks, [j for _, j in junctions]), tuple(j for _, j in junctions))
    switches, footpaths = _at_nodes(junctions, node_types, Geometry(layout), findings)
    names = Names(pattern="{}#{}")
    findings.count("signals", len(controlled))
    signals = tuple(
        SignalSpec(Pose(way, tracks[track_of(way)].length), names.take(name))
        for way, name in controlled.items()
    )
    modes = tuple(lanes[track.id].mode for track in tracks)
    return Imported(layout, switches, signals, footpaths=footpaths, track_modes=modes), way_of


def _tracks(lanes: Mapping[str, Lane]) -> tuple[list[Track], dict[str, int]]:
    """A pair of twins is one track, which has the id that does not begin with a minus."""
    tracks: list[Track] = []
    way_of: dict[str, int] = {}
    for name in sorted(lanes, key=lambda name: name.startswith("-")):
        if name not in way_of:
            lane, way_of[name] = lanes[name], 2 * len(tracks)
            twin = lane.twin if lane.twin in lanes and lane.twin not in way_of else None
            if twin:
                way_of[twin] = reverse(way_of[name])
            limits = lane.speed, lanes[twin or name].speed
            zones = merged([Zone(lane.length * end, *limits, slope) for end, slope in lane.slopes])
            tracks.append(Track(name, lane.points, lane.length, zones, not twin, reverse_id=twin))
    return tracks, way_of


def _at_nodes(
    junctions: list[tuple[str, Junction]],
    node_types: Mapping[str, str],
    geometry: Geometry,
    findings: Findings,
) -> tuple[tuple[SwitchSpec, ...], tuple[Footpath, ...]]:
    names = Names(pattern="{}#{}")
    switches, crossings = [], defaultdict(list)
    for node, junction in junctions:
        switches += named_switches(junction, node, names)
        kind = node_types.get(node, "")
        if kind == "rail_crossing":
            crossings[node].append(geometry.spot(Pose(junction.ends[0], 0.0)))
        elif kind.startswith("traffic_light"):
            findings.leave_out("traffic lights, whose cycles are not modelled", node)
        elif kind in ("allway_stop", "priority_stop"):
            findings.leave_out("stop signs", node)
    if crossings:
        findings.count("level crossings", len(crossings))
    return tuple(switches), tuple(level_crossing(geometry, *c) for c in crossings.items())


def _junctions(
    pairs: list[tuple[int, int]], geometry: Geometry, tracks: list[Track]
) -> list[Junction]:
    """A node's junctions. The two lines of a double track share nodes, but do not touch."""

    def out(end: int) -> Point:
        return geometry.point(
            geometry.spot(Pose(end, min(APPROACH_M, tracks[track_of(end)].length / 2)))
        )

    def turn(pair: tuple[int, int]) -> float:
        return round(deflection(*map(geometry.departure, pair)), 3)

    group = {pair: [pair] for pair in pairs}
    for a, b in combinations(pairs, 2):
        if group[a] is not group[b] and (set(a) & set(b) or _cross(*map(out, (*a, *b)))):
            group[a].extend(group[b])
            group |= dict.fromkeys(group[b], group[a])
    return [
        Junction(tuple(sorted({e for pair in own for e in pair})), tuple(sorted(own, key=turn)))
        for pair, own in group.items()
        if own[0] == pair
    ]


def _cross(a: Point, b: Point, c: Point, d: Point) -> bool:
    """Whether the line from a to b crosses that from c to d."""

    def side(p: Point, q: Point, r: Point) -> float:
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    return side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0


def _joined(tracks: list[Track], junctions: list[Junction]) -> tuple[Track, ...]:
    """The tracks, drawn on over the gaps that SUMO leaves for junctions."""
    points = [list(track.points) for track in tracks]
    for junction in junctions:
        tips = [points[track_of(end)][-1 if is_backward(end) else 0] for end in junction.ends]
        x, y = (round(sum(axis) / len(tips), 2) for axis in zip(*tips, strict=True))
        for end, tip in zip(junction.ends, tips, strict=True):
            if math.dist(tip, (x, y)) < 1.0:
                points[track_of(end)][-1 if is_backward(end) else 0] = x, y
            else:
                points[track_of(end)].insert(
                    len(points[track_of(end)]) if is_backward(end) else 0, (x, y)
                )
    return tuple(replace(t, points=tuple(p)) for t, p in zip(tracks, points, strict=True))
