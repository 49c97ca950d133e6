"""A SUMO network. An edge, or a pair of ``bidi`` twins, is a track with the edge's id."""

import math
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from fishplate.scenarios.errors import Findings, ScenarioError, unknown
from fishplate.scenarios.readers import xml_files
from fishplate.scenarios.readers.sumo import values
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork, Onward
from fishplate.scenarios.readers.sumo.layout import Connection, Lane, assemble
from fishplate.track import Network, is_backward, track_of

MODE_OF_CLASS = {
    "rail": "rail",
    "rail_electric": "rail",
    "rail_fast": "rail",
    "rail_urban": "light_rail",
    "subway": "subway",
    "tram": "tram",
}
_OLD_CLASSES = {"rail", "rail_electric", "rail_urban", "tram"}
"""Those that a ``disallow`` list names in networks of any age."""
_ALL = frozenset(MODE_OF_CLASS)
_SHORTEST_SLOPE_M = 0.5
"""Heights are written to a centimetre, so a shorter part of a shape goes with the next."""


class SumoNetwork(EdgeNetwork):
    """The railway in a network file.

    With ``open_lanes``, a network that reserves no lane for trains is all taken as track.
    """

    def __init__(
        self, path: Path, modes: tuple[str, ...], findings: Findings, *, open_lanes: bool
    ) -> None:
        self._modes, self._findings = modes, findings
        self._reserved: dict[str, Lane] = {}
        self._open: dict[str, Lane] = {}
        self._edges: set[str] = set()
        self._class_limits: dict[tuple[str | None, str], float] = {}
        inner: dict[str | None, Element] = {}
        node_types, connections = {}, []
        with xml_files.elements(path, "net") as elements:
            for element in elements:
                if element.tag == "edge" and element.get("function", "normal") == "normal":
                    self._read_edge(element, open_lanes)
                elif element.tag == "edge":
                    inner |= {lane.get("id"): lane for lane in element if _permitted(lane)}
                elif element.tag == "type":
                    self.define_edge_type(element)
                elif element.tag == "junction":
                    node_types[values.text(element, "id")] = element.get("type", "")
                elif element.tag == "connection":
                    connections.append(_connection(element))
            lanes = self._chosen_lanes()
            connections = [c for c in connections if c.before in lanes and c.after in lanes]
            self.imported, way_of = assemble(lanes, connections, node_types, findings)
            onward: Onward = defaultdict(list)
            for before, after, _, _, via, classes in connections:
                seconds = 0.0
                if via and (lane := inner.get(via)) is not None:
                    seconds = values.number(lane, "length") / values.positive(lane, "speed")
                    classes &= _permitted(lane)
                classes &= lanes[after].classes
                onward[way_of[before]].append((way_of[after], classes, seconds))
        by_way = {way: lanes[edge] for edge, way in way_of.items()}
        super().__init__(Network(self.imported.layout), way_of, by_way, onward)
        self.signalled = {signal.at.way: signal.id or "" for signal in self.imported.signals}
        """By way, the id of the signal at its end."""
        self.links: dict[str, list[Connection]] = {}
        """By the id that SUMO has for a rail signal, the ways past it in SUMO's order."""
        for each in sorted(connections, key=lambda each: each.link):
            if each.signal and way_of[each.before] in self.signalled:
                self.links.setdefault(each.signal, []).append(each)

    def signal_ways(self, signal: str) -> set[int]:
        """The ways that lead up to one of SUMO's rail signals."""
        return {self.way_of[link.before] for link in self.links[signal]}

    def define_edge_type(self, element: Element) -> None:
        """Read the limits that a ``<type>`` of edge sets for some classes of vehicle."""
        for restriction in element.iterfind("restriction"):
            key = element.get("id"), restriction.get("vClass", "")
            self._class_limits[key] = values.positive(restriction, "speed")

    def limit(self, way: int, vehicle_class: str) -> float:
        """The speed limit of a way for one class of vehicle."""
        lane = self.lanes[way]
        return self._class_limits.get((lane.edge_type, vehicle_class), lane.speed)

    def ways(self, element: Element, edges: list[str]) -> list[int] | None:
        """The ways of some edges that an element names, or None if one of them is not track."""
        for edge in edges:
            if edge not in self._edges:
                raise values.fault(element, unknown("edge", edge, self.way_of))
        if all(edge in self.way_of for edge in edges):
            return [self.way_of[edge] for edge in edges]
        return None

    def allow_for(self, drivers: Collection[tuple[str, float]]) -> None:
        """Raise each limit that SUMO lets one of some classes and speed factors exceed.

        No train of ours may run above a track's limit. The others are held down by their orders.
        """
        tracks = list(self.network.tracks)
        for way, lane in self.lanes.items():
            speeds = (
                self.limit(way, kind) * factor for kind, factor in drivers if kind in lane.classes
            )
            if (speed := max(speeds, default=0.0)) > lane.speed:
                why = "edges whose limit is raised to suit a speedFactor or a class of train"
                self._findings.guess(why, self.edge_of[way])
                track = tracks[track_of(way)]
                key = "speed_limit_back" if is_backward(way) else "speed_limit"
                zones = tuple(replace(zone, **{key: speed}) for zone in track.zones)
                tracks[track_of(way)] = replace(track, zones=zones)
        layout = replace(self.imported.layout, tracks=tuple(tracks))
        if layout != self.imported.layout:
            self.imported, self.network = replace(self.imported, layout=layout), Network(layout)

    def _read_edge(self, edge: Element, open_lanes: bool) -> None:
        name, leave_out = values.text(edge, "id"), self._findings.leave_out
        self._edges.add(name)
        classes = [(lane, _reserved_for(lane)) for lane in edge.findall("lane")]
        rails = [
            (lane, modes[0])
            for lane, allowed in classes
            if (modes := [m for c, m in MODE_OF_CLASS.items() if c in allowed and m in self._modes])
        ]
        if rails:
            self._reserved[name] = _lane(edge, *rails[0])
            for lane, _ in rails[1:]:
                leave_out("further rail lanes of an edge", lane.get("id"))
            if list(edge.iter("stopOffset")):
                leave_out("the stopOffset of edges", name)
        elif any(allowed for _, allowed in classes):
            leave_out("edges of a mode that was not chosen", name, matters=False)
        elif open_lanes and classes and _is_open(classes[0][0]):
            self._open[name] = _lane(edge, classes[0][0], "rail")
        else:
            leave_out("edges that are not railway", name, matters=False)

    def _chosen_lanes(self) -> dict[str, Lane]:
        for name in self._open:
            if self._reserved:
                self._findings.leave_out("edges that are not railway", name, matters=False)
            else:
                self._findings.guess("edges that are open to all vehicles, taken as track", name)
        lanes = self._reserved or self._open
        if not lanes:
            classes = [name for name, mode in MODE_OF_CLASS.items() if mode in self._modes]
            raise ScenarioError(f"no lane in it is reserved for {', '.join(classes) or 'the mode'}")
        self._findings.count("edges", len(lanes))
        return lanes


def _is_open(lane: Element) -> bool:
    return lane.get("allow", "all") == "all" and "disallow" not in lane.attrib


def _permitted(element: Element) -> frozenset[str]:
    """The classes of train that SUMO lets on to a lane or over a connection."""
    return _classes(element.get("allow", "all"), element.get("disallow", ""))


@lru_cache(256)
def _classes(allow: str, disallow: str) -> frozenset[str]:
    if allow != "all":
        return _ALL.intersection(allow.split())
    banned = disallow.split()
    return frozenset() if "all" in banned else _ALL.difference(banned)


def _reserved_for(lane: Element) -> set[str]:
    """The classes of train that a lane is meant for. A lane that bans none of them is a road."""
    if "allow" in lane.attrib:
        return set(lane.attrib["allow"].split()) & _ALL
    banned = set(lane.get("disallow", "").split())
    return _OLD_CLASSES - banned if banned & {*_OLD_CLASSES, "passenger"} else set()


def _lane(edge: Element, lane: Element, mode: str) -> Lane:
    shape = values.points(lane, "shape", least=2)
    return Lane(
        values.positive(lane, "length"),
        values.positive(lane, "speed"),
        tuple(point for point, _ in shape),
        _slopes([(*point, height) for point, height in shape]),
        mode,
        frozenset().union(*map(_permitted, edge.findall("lane"))),
        edge.get("type"),
        (values.text(edge, "from"), values.text(edge, "to")),
        edge.get("bidi"),
    )


def _slopes(shape: list[tuple[float, float, float]]) -> tuple[tuple[float, float], ...]:
    """As in SUMO, the shape gives the gradients, whatever length the lane is said to have."""
    ends, slopes, drawn = [], [], 0.0
    if any(point[2] != shape[0][2] for point in shape):
        for a, b in pairwise(shape):
            drawn += (metres := math.dist(a, b))
            if metres >= _SHORTEST_SLOPE_M:
                ends.append(drawn)
                slopes.append(round((b[2] - a[2]) / metres, 6))
    shares = [*(end / drawn for end in ends[:-1]), 1.0]
    return tuple(zip(shares, slopes or [0.0], strict=True))


def _connection(element: Element) -> Connection:
    before, after = values.text(element, "from"), values.text(element, "to")
    link = int(values.number(element, "linkIndex", 0, low=-1))
    signal, via = element.get("tl"), element.get("via")
    return Connection(before, after, signal, link, via, _permitted(element))
