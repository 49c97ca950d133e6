"""What an OpenStreetMap file holds of a railway, whichever form the file has."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.readers.modes import MODES
from fishplate.scenarios.readers.osm.lifecycle import STAGES, out_of_use
from fishplate.track import Point
from fishplate.track.geometry import leap

Tags = dict[str, str]

STATIONS = frozenset({"station", "halt", "tram_stop"})
ROUTES = ("train", "railway", "tracks", *MODES)
"""The values of ``route`` in relations that are about railways."""
_UNREAD = {
    "limits of ways that hold only at some times or for some trains": (
        *("maxspeed:conditional", "maxspeed:forward:conditional", "maxspeed:backward:conditional"),
        *("maxspeed:tilting", "maxspeed:freight", "maxspeed:passenger", "maxspeed:tram"),
    ),
    "one-way rules that hold only at some times or for some trains": (
        *("oneway:conditional", "oneway:tram"),
    ),
    "racks, so trains climb by adhesion": ("rack", "railway:rack"),
}
"""By what they say, the keys of ways that would change a run."""
WAY_KEYS = (
    *("railway", "service", "oneway", "incline", "railway:preferred_direction", "layer"),
    *("maxspeed", "maxspeed:forward", "maxspeed:backward", "tracks", "gauge", "electrified"),
    *STAGES,
    *(key for keys in _UNREAD.values() for key in keys),
)
"""The tags that are looked at on a way of track."""
_FIRST_MADE_UP = 2**62


class Way(NamedTuple):
    """A way that trains can run on."""

    id: int
    nodes: list[int]
    tags: Tags


class StopArea(NamedTuple):
    """A ``stop_area`` relation: the nodes of one station."""

    name: str
    nodes: list[int]


class Extract:
    """Collects nodes, then ways, then relations. What it does not keep, it lists."""

    def __init__(self, modes: tuple[str, ...], findings: Findings) -> None:
        self.ways: dict[int, Way] = {}
        self.points: dict[int, Point] = {}
        """By node. A node that the extract clipped off is missing."""
        self.tags: dict[int, Tags] = {}
        """By node, of those in use with a ``railway`` or ``public_transport`` tag."""
        self.stop_areas: list[StopArea] = []
        self._modes, self._findings = modes, findings
        self._made_up: dict[int, str] = {}

    def name(self, node: int) -> str:
        """A node's id as OpenStreetMap's tools write it, such as ``n42``."""
        return self._made_up.get(node) or f"n{node}"

    def make_node(self, name: str, point: Point, tags: Tags | None) -> int:
        """Add a node that is not in the file, and stands for the object ``name`` that is."""
        node = _FIRST_MADE_UP + len(self._made_up)
        self._made_up[node], self.points[node] = name, point
        if tags is not None:
            self.tags[node] = tags
        return node

    def add_node(self, node: int, point: Point, tags: Tags) -> None:
        """Add a node that has a ``railway`` or ``public_transport`` tag."""
        self.points[node] = point
        if tags.get("railway") in ("switch", "railway_crossing") or self._in_use(f"n{node}", tags):
            self.tags[node] = tags

    def add_way(self, way: int, nodes: Iterable[tuple[int, Point | None]], tags: Tags) -> None:
        """Add a way that has a ``railway`` tag, with those of its nodes' places that are known."""
        kind, name, leave_out = tags["railway"], f"w{way}", self._findings.leave_out
        if kind in STATIONS:
            outline = [point for _, point in nodes if point]
            if outline and self._in_use(name, tags):
                xs, ys = zip(*set(outline), strict=True)
                self.make_node(name, (round(fmean(xs), 7), round(fmean(ys), 7)), tags)
        elif kind in MODES and kind not in self._modes:
            leave_out(f"railway={kind} ways, of a mode that was not chosen", name, matters=False)
        elif kind not in MODES:
            why = f"railway={kind} ways, which trains do not run on"
            leave_out(why, name, matters=kind == "preserved" or kind.partition(";")[0] in MODES)
        elif way not in self.ways and self._in_use(name, tags):
            located = list(nodes)
            if leap([point for _, point in located if point]):
                raise ScenarioError(f"way {way} crosses longitude 180, which a map's track may not")
            self.points.update((node, point) for node, point in located if point)
            self.ways[way] = Way(way, [node for node, _ in located], tags)
            if "electrified" in tags:
                why = "the electrification of ways, so any train may use them"
                leave_out(why, name, matters=False)
            if "gauge" in tags:
                why = "the gauge of ways, so any train may use them that can reach them"
                leave_out(why, name, matters=False)
            for why, keys in _UNREAD.items():
                if any(tags[key] != "no" for key in tags.keys() & keys):
                    leave_out(why, name)

    def add_relation(self, relation: int, members: list[tuple[str, int]], tags: Tags) -> None:
        """Add a relation, whose members are each ``n``, ``w`` or ``r`` and an id."""
        name, leave_out = f"r{relation}", self._findings.leave_out
        if tags.get("public_transport") == "stop_area":
            nodes = [ref for kind, ref in members if kind == "n" and ref in self.tags]
            self.stop_areas.append(StopArea(tags.get("name", "").strip(), nodes))
        elif tags.get("route") in ROUTES:
            leave_out("relations that are routes, which give no times", name, matters=False)
        elif tags.get("type") == "restriction":
            if any(kind == "w" and ref in self.ways for kind, ref in members):
                leave_out("relations that are turn restrictions", name)

    def _in_use(self, name: str, tags: Tags) -> bool:
        if tag := out_of_use(tags):
            why = f"ways and nodes tagged {tag}, which are out of use"
            self._findings.leave_out(why, name, matters=False)
        return tag is None
