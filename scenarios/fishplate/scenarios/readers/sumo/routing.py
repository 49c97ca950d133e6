"""The route that SUMO finds for a trip: the quickest on an empty network that its class may use."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element

from fishplate.scenarios.readers.sumo import values
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.stops import Stop
from fishplate.scenarios.readers.sumo.train_types import TrainType
from fishplate.track import Network, nearest_first, path_to, reverse

REVERSAL_S = 60.0
"""What SUMO's router counts for a change of direction."""

_Ways = tuple[int, ...]
_Node = tuple[int, int]
"""A way, and how many of a trip's places a route has taken in once it is on that way."""


class TripRouter:
    """Finds routes between edges, junctions, points and districts."""

    def __init__(self, net: SumoNetwork) -> None:
        self._net = net
        self._districts: dict[str, tuple[_Ways, _Ways]] = {}
        self._routes: dict[tuple[tuple[_Ways, ...], TrainType], _Ways | None] = {}

    def define_district(self, taz: Element) -> None:
        """Read a ``<taz>``: the edges by which a trip may start in it, and end in it."""

        def ways(tag: str) -> _Ways:
            edges = [*taz.get("edges", "").split(), *(e.get("id", "") for e in taz.iterfind(tag))]
            return tuple(self._net.way_of[edge] for edge in edges if edge in self._net.way_of)

        self._districts[values.text(taz, "id")] = ways("tazSource"), ways("tazSink")

    def route(self, trip: Element, stops: tuple[Stop, ...], kind: TrainType) -> _Ways | None:
        """The ways of a trip, or None if one of its places is not on track."""
        via = self._places(trip, "via") or [(stop.at.way,) for stop in stops]
        places = (*self._places(trip, "from"), *via, *self._places(trip, "to"))
        if not places:
            raise values.fault(trip, "it has neither a route nor from and to")
        if not all(places):
            return None
        if (places, kind) not in self._routes:
            self._routes[places, kind] = quickest(self._net, places, kind)
        if self._routes[places, kind] is None:
            cause = f"no track that is open to class {kind.vehicle_class} joins its edges"
            raise values.fault(trip, cause)
        return self._routes[places, kind]

    def _places(self, trip: Element, key: str) -> list[_Ways]:
        """For each place that ``from``, ``via`` or ``to`` names, the ways that will do."""
        side = key != "from"
        if edges := trip.get(key, "").split():
            return [tuple(self._net.ways(trip, [edge]) or ()) for edge in edges]
        if nodes := trip.get("viaJunctions" if key == "via" else f"{key}Junction", "").split():
            return [tuple(self._at_junction[node, side]) for node in nodes]
        if district := trip.get(f"{key}Taz"):
            if district not in self._districts:  # as with SUMO's --junction-taz
                return [tuple(self._at_junction[district, side])]
            return [self._districts[district][side]]
        if f"{key}XY" in trip.attrib:
            geometry = self._net.network.geometry
            found = (geometry.nearest(at)[1] for at, _ in values.points(trip, f"{key}XY"))
            poses = ([pose for spot in spots for pose in geometry.poses(spot)] for spots in found)
            return [tuple(p.way for p in each if p.way in self._net.lanes) for each in poses]
        return [()] if f"{key}LonLat" in trip.attrib else []

    @cached_property
    def _at_junction(self) -> dict[tuple[str, bool], list[int]]:
        """The ways that leave a junction (False), and those that arrive at it (True)."""
        ways = defaultdict(list)
        for way, lane in self._net.lanes.items():
            ways[lane.nodes[0], False].append(way)
            ways[lane.nodes[1], True].append(way)
        return ways


def quickest(net: EdgeNetwork, places: tuple[_Ways, ...], kind: TrainType) -> _Ways | None:
    """The route that takes in one of the ways of each place in turn, if there is any."""
    vehicle_class = kind.vehicle_class

    def entered(way: int, taken: int, seconds: float) -> tuple[_Node, float]:
        while taken < len(places) and way in places[taken]:
            taken += 1
        own = net.limit(way, vehicle_class) * kind.speed_factor
        speed = min(own, kind.top_speed, net.lanes[way].speed)  # SUMO counts on no more
        return (way, taken), seconds + net.network.lengths[way] / speed

    def onward(node: _Node) -> Iterator[tuple[_Node, float]]:
        way, taken = node
        for after, classes, seconds in net.connections[way]:
            if vehicle_class in classes:
                if after != reverse(way):
                    yield entered(after, taken, seconds)
                elif _room_to_turn(net.network, way, kind.vehicle.length):
                    yield entered(after, taken, REVERSAL_S)

    starts = [entered(w, 0, 0.0) for w in places[0] if vehicle_class in net.lanes[w].classes]
    came_from: dict[_Node, _Node] = {}
    for node, _ in nearest_first(starts, onward, came_from=came_from):
        if node[1] == len(places):
            return tuple(way for way, _ in path_to(node, came_from))
    return None


def _room_to_turn(network: Network, way: int, length: float) -> bool:
    """Whether a train at the end of a way stands clear of the last switch behind it."""
    while length > network.lengths[way] and len(network.joined[reverse(way)]) == 1:
        length, way = length - network.lengths[way], reverse(network.joined[reverse(way)][0])
    return length <= network.lengths[way]
