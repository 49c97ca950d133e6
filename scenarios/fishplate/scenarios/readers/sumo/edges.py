"""A railway as SUMO sees one: named edges, each of which is a track taken one way."""

from collections import defaultdict
from collections.abc import Mapping

from fishplate.scenarios.readers.sumo.layout import Lane
from fishplate.track import Network, is_backward, track_of

Onward = dict[int, list[tuple[int, frozenset[str], float]]]
"""By way: each way on, the classes that may use it, and the seconds in between."""


class EdgeNetwork:
    """What routes are found on, and orders are written for. ``lanes`` is by way."""

    def __init__(
        self,
        network: Network,
        way_of: Mapping[str, int],
        lanes: Mapping[int, Lane],
        connections: Onward,
    ) -> None:
        self.network, self.way_of, self.lanes = network, way_of, lanes
        self.edge_of = {way: edge for edge, way in way_of.items()}
        self.connections = connections

    def limit(self, way: int, vehicle_class: str) -> float:
        """The speed limit of a way for one class of vehicle."""
        return self.lanes[way].speed


def edges_of(network: Network, way_of: Mapping[str, int]) -> EdgeNetwork:
    """The edges of a railway that is not from SUMO's files. Its trains are all of class rail."""
    classes, lanes = frozenset({"rail"}), {}
    connections: Onward = defaultdict(list)
    for way in way_of.values():
        zones = network.tracks[track_of(way)].zones
        speed = max(z.speed_limit_back if is_backward(way) else z.speed_limit for z in zones)
        length = network.lengths[way]
        lanes[way] = Lane(length, speed, (), (), "rail", classes, None, ("", ""), None)
        connections[way] = [(after, classes, 0.0) for after in network.onward[way]]
    return EdgeNetwork(network, way_of, lanes, connections)
