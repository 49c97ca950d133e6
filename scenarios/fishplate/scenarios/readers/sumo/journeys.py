"""A vehicle's journey as SUMO gives it: its route and stops, and how it starts and ends."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers.sumo import values
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork
from fishplate.scenarios.readers.sumo.stops import Stop

MOST_EDGES = 200_000
"""Of a route, with its repeats."""
ENDLESS = 100
"""A ring that is to be repeated this often, from a stop and with no times, is run for ever."""
_RANDOM = ("random", "random_free", "random_location")
_WORDS = {
    "departPos": ("base", "free", "last", "stop", "splitFront", *_RANDOM),
    "departSpeed": ("max", "desired", "speedLimit", "last", "avg", "random"),
    "arrivalPos": ("max", "center", "random"),
}
"""What may stand in place of a number."""


class Route(NamedTuple):
    """A ``<route>``, whose stops are made again on each repeat, ``cycle_time`` later."""

    ways: tuple[int, ...]
    stops: tuple[Stop, ...] = ()
    repeats: int = 0
    cycle_time: float = 0.0


class Journey(NamedTuple):
    """All that a train runs over, with the repeats of its route written out."""

    ways: tuple[int, ...]
    route_stops: tuple[Stop, ...]
    own_stops: tuple[Stop, ...]
    """Each of these two lists is in order by itself."""
    start: float | None
    """Where its front is on the first way. None puts its rear at the start of that."""
    end: float
    depart_speed: float
    """The most that it may enter at. The limit for its type may be less."""
    arrival_speed: float | None
    endless: bool
    """If so, its last stop is its first again, and it goes on from there as it did before."""


def journey_of(
    vehicle: Element, route: Route, own: tuple[Stop, ...], net: EdgeNetwork, findings: Findings
) -> Journey:
    """The journey of a vehicle that has a route, and stops of its ``own``."""
    name = vehicle.attrib["id"]
    keys = ("departEdge", "departPos", "departSpeed", "arrivalEdge", "arrivalPos")
    if any(vehicle.get(key) in _RANDOM for key in keys):
        findings.guess("trains that start or end at random, given SUMO's default instead", name)
    first_stops = [stops[0] for stops in (route.stops, own) if stops]
    untimed = all(stop.until is None and stop.due is None for stop in route.stops)
    ring = route.repeats >= ENDLESS and bool(route.stops) and untimed and not own
    endless = ring and vehicle.get("departPos") == "stop" and "arrivalEdge" not in vehicle.attrib
    laps = 2 if endless else route.repeats + 1
    if laps * (len(route.ways) + len(route.stops)) > MOST_EDGES:
        raise values.fault(vehicle, f"with its repeats, its route has over {MOST_EDGES:,} edges")
    if endless:
        findings.guess(f"routes with {ENDLESS} repeats or more, run for ever", name)
    stops = [stop.later(lap * route.cycle_time) for lap in range(laps) for stop in route.stops]
    ways = route.ways * laps
    first, last = _index(vehicle, "departEdge", ways, 0), _index(vehicle, "arrivalEdge", ways, -1)
    if last < first:
        raise values.fault(vehicle, "its arrivalEdge is before its departEdge")
    if last < len(ways) - 1:  # SUMO drops the stops beyond the last edge
        driven = set(ways[: last + 1])
        stops = [stop for stop in stops if stop.at.way in driven]
        own = tuple(stop for stop in own if stop.at.way in driven)

    length = net.network.lengths[ways[first]]
    at_stop = (stop.at.along for stop in first_stops if stop.at.way == ways[first])
    starts = {"stop": min(at_stop, default=None), "last": length, "free": 0.0}
    final = net.network.lengths[ways[last]]
    end = _position(vehicle, "arrivalPos", final, {"center": final / 2})
    stated = vehicle.get("arrivalSpeed", "current") != "current"
    return Journey(
        ways[first : last + 1],
        tuple(stops[: len(route.stops) + 1] if endless else stops),
        own,
        _position(vehicle, "departPos", length, starts),
        final if end is None else end,
        _depart_speed(vehicle, net.lanes[ways[first]].speed),
        values.number(vehicle, "arrivalSpeed") if stated else None,
        endless,
    )


def _depart_speed(vehicle: Element, lane_speed: float) -> float:
    """On an empty line, each of SUMO's words means either the driver's own limit or the lane's."""
    word = values.word(vehicle, "departSpeed", _WORDS["departSpeed"])
    if word in ("max", "desired"):
        return math.inf
    return lane_speed if word else values.number(vehicle, "departSpeed")


def _index(vehicle: Element, key: str, ways: tuple[int, ...], default: int) -> int:
    if vehicle.get(key, "random") == "random":
        return default % len(ways)
    index = int(values.number(vehicle, key))
    if index >= len(ways):
        raise values.fault(vehicle, f"{key} is {index}, but its route has {len(ways)} edges")
    return index


def _position(
    vehicle: Element, key: str, length: float, words: dict[str, float | None]
) -> float | None:
    """A position on an edge. For a word that is not among ``words``, None means the default."""
    if key not in vehicle.attrib:
        return None
    word = values.word(vehicle, key, _WORDS[key])
    return words.get(word) if word else values.position(vehicle, key, length, length)
