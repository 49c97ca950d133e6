"""The railway ways of an OpenStreetMap file, their nodes' locations and the tagged nodes."""

from pathlib import Path
from typing import Any, NamedTuple

import osmium

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.readers.modes import MODES
from fishplate.track import Point

Tags = dict[str, str]

# Asking for these is several times quicker than going through all of an object's tags.
_WAY_KEYS = (
    *("railway", "service", "oneway", "incline", "railway:preferred_direction"),
    *("maxspeed", "maxspeed:forward", "maxspeed:backward"),
)
_UNREAD_WAY_KEYS = {
    "gauge": "the gauge of ways, so any train may use them",
    "electrified": "the electrification of ways, so any train may use them",
}
_NODE_KEYS = ("railway", "public_transport", "name", "railway:switch")


class Way(NamedTuple):
    """A way that trains can run on."""

    id: int
    nodes: list[int]
    tags: Tags


class Extract(NamedTuple):
    """What a file holds of a railway."""

    ways: list[Way]
    points: dict[int, Point]
    """By node. A node that the extract clipped off is missing."""
    tags: dict[int, Tags]
    """By node, of those with a ``railway`` or ``public_transport`` tag."""


def read_extract(path: Path, modes: tuple[str, ...], findings: Findings) -> Extract:
    """Read the nodes and then the ways, in whichever order the file has them."""
    extract = Extract([], {}, {})
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    try:
        tagged = osmium.filter.KeyFilter("railway", "public_transport")
        for node in _objects(path, osmium.osm.NODE, locations, tagged):
            if node.location.valid():
                extract.points[node.id] = node.lon, node.lat
                tags = _picked(node.tags, _NODE_KEYS)
                extract.tags[node.id] = dict(node.tags) if tags.get("railway") == "signal" else tags
        for way in _objects(path, osmium.osm.WAY, locations, osmium.filter.KeyFilter("railway")):
            _add_way(way, modes, extract, findings)
        _note_relations(path, {way.id for way in extract.ways}, findings)
        # An editor gives new nodes negative ids, which osmium's index does not hold.
        if any(node < 0 for way in extract.ways for node in way.nodes):
            for node in _objects(path, osmium.osm.NODE):
                if node.id < 0 and node.location.valid():
                    extract.points[node.id] = node.lon, node.lat
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise ScenarioError(f"not readable as OpenStreetMap data: {error}") from None
    return extract


def _objects(path: Path, kind: Any, *filters: Any) -> Any:
    # An absolute path, because osmium hands a name that looks like a URL to curl.
    processor = osmium.FileProcessor(path.absolute(), kind)
    for step in filters:
        processor = processor.with_filter(step)
    return processor


def _picked(tags: Any, keys: tuple[str, ...]) -> Tags:
    return {key: value for key in keys if (value := tags.get(key)) is not None}


def _note_relations(path: Path, ways: set[int], findings: Findings) -> None:
    """List the rail routes, and the restrictions on any of ``ways``, as left out."""
    routes = [("route", kind) for kind in ("train", "railway", "tracks", *MODES)]
    wanted = osmium.filter.TagFilter(("type", "restriction"), *routes)
    for relation in _objects(path, osmium.osm.RELATION, wanted):
        members = (member.ref for member in relation.members if member.type == "w")
        if "route" in relation.tags or not ways.isdisjoint(members):
            findings.leave_out("relations (routes and turn restrictions)", f"r{relation.id}")


def _add_way(way: Any, modes: tuple[str, ...], extract: Extract, findings: Findings) -> None:
    tags = _picked(way.tags, _WAY_KEYS)
    kind = tags["railway"]
    if kind not in modes:
        why = "of a mode that was not chosen" if kind in MODES else "which trains do not run on"
        findings.leave_out(f"railway={kind} ways, {why}", f"w{way.id}")
        return
    for key, what in _UNREAD_WAY_KEYS.items():
        if key in way.tags:
            findings.leave_out(what, f"w{way.id}")
    nodes = []
    for node in way.nodes:
        nodes.append(node.ref)
        location = node.location
        if location.valid():
            extract.points[nodes[-1]] = location.lon, location.lat
    extract.ways.append(Way(way.id, nodes, tags))
