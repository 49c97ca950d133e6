"""Stations: from stop positions, stop areas, and the nodes that mark a station or a halt."""

from functools import cached_property

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import Station
from fishplate.scenarios.readers.imported import Names
from fishplate.scenarios.readers.modes import MODES
from fishplate.scenarios.readers.nearby import NearbyPoints, NearbyTracks
from fishplate.scenarios.readers.osm.extract import Extract, Tags
from fishplate.scenarios.readers.osm.tracks import Tracks
from fishplate.track import Layout, Spot

STATION_M = 600.0
"""Stop positions of one name that are this close belong to one station."""
PLATFORM_M = 50.0
"""A station with no stop positions gets a platform on each running line this close."""

_RUNS_ON = {
    "train": ("rail", "narrow_gauge"),
    "subway": ("subway", "light_rail"),
    "light_rail": ("light_rail", "subway", "tram", "rail"),
    "tram": ("tram", "light_rail"),
    "monorail": ("monorail",),
    "funicular": ("funicular",),
    "miniature": (),
}
"""By the vehicle that a station is tagged for, the kinds of track it may have, likeliest first."""
_NOT_TRAINS = ("bus", "trolleybus", "share_taxi", "ferry", "aerialway")


def is_for_other_vehicles(tags: Tags) -> bool:
    """Whether a stop position is only for buses or the like, as on a street with a tramway."""
    others = tags.get("highway") == "bus_stop" or any(tags.get(key) == "yes" for key in _NOT_TRAINS)
    return others and not vehicles_of(tags)


def vehicles_of(tags: Tags) -> set[str]:
    """The kinds of railway vehicle that a node says it is for."""
    kinds = {kind for kind in _RUNS_ON if tags.get(kind) == "yes" or tags.get("station") == kind}
    return kinds | {"tram"} if tags.get("railway") == "tram_stop" else kinds


class Stations:
    """Makes stations of stop positions, and of marks: the nodes that say a station is there."""

    def __init__(
        self, extract: Extract, tracks: Tracks, layout: Layout, findings: Findings
    ) -> None:
        self._extract, self._tracks = extract, tracks
        self._layout, self._findings = layout, findings
        self._area_of = {node: area for area in extract.stop_areas for node in area.nodes}

    def build(self, stops: list[int], marks: list[int]) -> tuple[Station, ...]:
        """A station for each name and neighbourhood, with its name as its id."""
        points, located = self._extract.points, self._tracks.located
        marked = NearbyPoints({node: points[node] for node in marks})
        everything = NearbyPoints({node: points[node] for node in (*stops, *marks)})
        stations: dict[int, tuple[str, list[Spot]]] = {}  # by the first node of each
        is_stop = set(stops)
        for node in (*stops, *marks):
            name = self._name(node, marked)
            near = (
                stations[n] for n in everything.within(points[node], STATION_M) if n in stations
            )
            platforms = next((spots for other, spots in near if other == name), None)
            own = [each.spot for each in located.get(node, ())]
            if node in is_stop:
                self._findings.count("stop positions")
            elif platforms is None:
                area = self._area_of.get(node)
                in_area = is_stop.intersection(area.nodes if area else ())
                own = [each.spot for stop in sorted(in_area) for each in located[stop]] or (
                    self._platforms_near(node, own)
                )
            else:
                own = [spot for spot in own if all(spot.track != p.track for p in platforms)]
            if platforms is not None:
                platforms += own
            elif own:
                stations[node] = name, own
        names = Names()
        self._findings.count("stations", len(stations))
        return tuple(Station(names.take(name), tuple(spots)) for name, spots in stations.values())

    def _name(self, node: int, marked: NearbyPoints) -> str:
        """A node's own name, or else its stop area's, or else that of a station mark close by."""
        tags, area = self._extract.tags, self._area_of.get(node)
        if name := tags[node].get("name", "").strip() or (area and area.name):
            return name
        near = marked.within(self._extract.points[node], STATION_M / 2)
        names = (tags[mark].get("name", "").strip() for mark in near)
        return next(filter(None, names), self._extract.name(node))

    def _platforms_near(self, node: int, own: list[Spot]) -> list[Spot]:
        """The spots that a mark lies on, and one on each running line of its kind beside it."""
        ways, name = self._tracks.ways, self._extract.name(node)
        near = [
            (spot, ways[spot.track].tags["railway"])
            for _, spot in self._nearby.within(self._extract.points[node], PLATFORM_M)
            if ways[spot.track].tags.get("service") in (None, "siding")
        ]
        present = {mode for _, mode in near}
        if own:
            modes = {ways[spot.track].tags["railway"] for spot in own}
        else:
            choices = [_RUNS_ON[kind] for kind in vehicles_of(self._extract.tags[node])] or [
                (*MODES,)
            ]
            modes = {next((mode for mode in each if mode in present), "") for each in choices}
        spots = [s for s, mode in near if mode in modes and all(s.track != o.track for o in own)]
        abreast = [s for s in spots if 0 < s.offset < self._layout.tracks[s.track].length]
        added = abreast if own else abreast or spots
        if added:
            self._findings.guess("stations with no stop positions, put on nearby track", name)
        elif not own:
            self._findings.leave_out("stations with no track nearby of their own mode", name)
        return own + added

    @cached_property
    def _nearby(self) -> NearbyTracks:
        return NearbyTracks(self._layout)
