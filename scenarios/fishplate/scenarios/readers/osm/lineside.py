"""What stands beside the track: signals, stations and level crossings."""

from collections import defaultdict

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import Footpath, SignalSpec, Station
from fishplate.scenarios.readers.crossings import level_crossing
from fishplate.scenarios.readers.imported import Names
from fishplate.scenarios.readers.nearby import NearbyPoints
from fishplate.scenarios.readers.osm.extract import STATIONS, Extract, Tags
from fishplate.scenarios.readers.osm.lifecycle import STAGES
from fishplate.scenarios.readers.osm.stations import Stations, is_for_other_vehicles, vehicles_of
from fishplate.scenarios.readers.osm.tracks import Tracks
from fishplate.track import Geometry, Layout, Spot

CROSSING_M = 12.0
"""Crossing nodes this close belong to one level crossing."""

_STOPS = {"stop", "tram_stop"}
_CROSSINGS = {"level_crossing", "crossing", "tram_level_crossing", "tram_crossing"}
_PART_OF_TRACK = {"switch", "railway_crossing", "buffer_stop"}
_SIGNAL_DETAILS = {"direction", "position", "catenary_mast", "regime"}
"""Keys ``railway:signal:*`` that name no kind of signal."""
_FORMER_SIGNALS = tuple(f"{stage}:railway:signal:" for stage in STAGES)
_SENSES = {"forward": (1,), "backward": (-1,), "both": (1, -1)}


class Lineside:
    """The tagged nodes of an extract. Each is either used here or reported."""

    def __init__(
        self, extract: Extract, tracks: Tracks, layout: Layout, findings: Findings
    ) -> None:
        self._extract, self._tracks = extract, tracks
        self._layout, self._findings = layout, findings
        self._geometry = Geometry(layout)
        self._nodes: dict[str, list[int]] = defaultdict(list)
        for node, tags in extract.tags.items():
            self._sort(node, tags)

    def _sort(self, node: int, tags: Tags) -> None:
        """Put a node with others of its kind, or list it as left out."""
        kind, on_track = tags.get("railway"), node in self._tracks.located

        def leave_out(why: str) -> None:
            self._findings.leave_out(why, self._extract.name(node), matters=False)

        if on_track and (kind in _STOPS or tags.get("public_transport") == "stop_position"):
            if kind not in _STOPS and is_for_other_vehicles(tags):
                leave_out("stop positions on the track that are not for trains")
            else:
                self._nodes["stop"].append(node)
            if kind not in _CROSSINGS and kind != "signal":
                return
        if kind is None and not vehicles_of(tags):
            return  # a bus stop, say
        if kind in STATIONS or (kind is None and tags["public_transport"] == "station"):
            self._nodes["station"].append(node)
        elif kind is None:
            if tags["public_transport"] == "stop_position":
                leave_out("stop positions off the track that was read")
        elif not on_track:
            leave_out(f"railway={kind} nodes off the track that was read")
        elif kind in _CROSSINGS:
            self._nodes["crossing"].append(node)
        elif kind == "signal":
            self._nodes["signal"].append(node)
        elif kind not in _PART_OF_TRACK:
            leave_out(f"railway={kind} nodes, which are not modelled")
        elif kind == "buffer_stop":
            self._findings.count("buffer stops")
        elif len(self._tracks.ends.get(node, ())) < 3:
            leave_out(f"railway={kind} nodes where no track branches")

    def signals(self) -> tuple[SignalSpec, ...]:
        """The signals at which a train can be stopped."""
        signals: list[SignalSpec] = []
        names = Names(pattern="{}.{}")
        for node in self._nodes["signal"]:
            tags, name = self._extract.tags[node], self._extract.name(node)
            if not self._ends_a_block(name, tags):
                continue
            if len(self._tracks.ends.get(node, ())) > 2:
                self._findings.leave_out("signals on the very node of a junction", name)
                continue
            direction = tags.get("railway:signal:direction", tags.get("direction", ""))
            if direction not in _SENSES:
                self._findings.guess("signals of no stated direction, facing both ways", name)
            self._findings.count("signals")
            signals += [
                SignalSpec(self._geometry.poses(spot)[facing != sense], names.take(name))
                for spot, sense in self._tracks.located[node]
                for facing in _SENSES.get(direction, (1, -1))
            ]
        return tuple(signals)

    def _ends_a_block(self, name: str, tags: Tags) -> bool:
        """Whether a node is a main signal or a block marker that is in use."""
        kinds = {key.split(":")[2] for key in tags if key.startswith("railway:signal:")}
        kinds -= _SIGNAL_DETAILS
        if not kinds and any(key.startswith(_FORMER_SIGNALS) for key in tags):
            self._findings.leave_out("deactivated signals", name, matters=False)
            return False
        if not kinds:
            self._findings.guess("signals of no stated kind, taken as main signals", name)
            return True
        stopping = {
            k for k in kinds & {"main", "combined"} if tags.get(f"railway:signal:{k}") != "no"
        }
        if tags.get("railway:signal:train_protection:type") == "block_marker":
            stopping.add("train_protection")
        if any(tags.get(f"railway:signal:{kind}:deactivated") != "yes" for kind in stopping):
            return True
        why = "deactivated signals" if stopping else "distant signals, shunting signals and boards"
        self._findings.leave_out(why, name, matters=False)
        return False

    def stations(self) -> tuple[Station, ...]:
        """Stop positions grouped by name, and the stations that have none."""
        stations = Stations(self._extract, self._tracks, self._layout, self._findings)
        return stations.build(self._nodes["stop"], self._nodes["station"])

    def crossings(self) -> tuple[Footpath, ...]:
        """A footpath for each level crossing, over however many tracks."""
        groups: dict[int, list[Spot]] = defaultdict(list)
        points = {node: self._extract.points[node] for node in self._nodes["crossing"]}
        nearby, firsts = NearbyPoints(points), dict[int, int]()
        for node, point in points.items():
            earlier = (firsts[n] for n in nearby.within(point, CROSSING_M) if n in firsts)
            first = firsts[node] = next(earlier, node)
            groups[first] += [each.spot for each in self._tracks.located[node]]
        self._findings.count("level crossings", len(groups))
        names = Names(pattern="{}.{}")
        return tuple(
            level_crossing(self._geometry, names.take(self._extract.name(n)), spots)
            for n, spots in groups.items()
        )
