"""The gateway's ``Source`` for any scenario: its edges, and orders for routes over them.

Nothing is worked out until a script needs it.
"""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from msgspec import msgpack

from fishplate.gateway.edges import Edges, Place
from fishplate.gateway.source import Approach, Constraint, Link, Order, Service, Stop, TrainType
from fishplate.protocol.errors import BadArgument, error_for
from fishplate.scenarios import Findings, Scenario, ScenarioError, model, parse_place
from fishplate.scenarios.readers.sumo import journeys, stops, train_types
from fishplate.scenarios.readers.sumo.course import Course
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork, edges_of
from fishplate.scenarios.readers.sumo.orders import Orders, TooLong, orders_for, place_name
from fishplate.scenarios.readers.sumo.routing import quickest
from fishplate.scenarios.writing.scenario import program_tables
from fishplate.track import TOUCH_M, Pose, find_path, is_backward, reverse, track_of

USUAL_ACCEL = 0.5
"""For judging where a train turns, if its scenario states no rate."""


@contextmanager
def refusing() -> Iterator[None]:
    """Turn what is wrong with a file or an argument into an error for the script."""
    try:
        yield
    except ScenarioError as error:
        raise error_for(error.code, str(error)) from None
    except TooLong as lengths:
        raise BadArgument(f"the train is too long for its route: {lengths}") from None
    except OSError as error:
        raise BadArgument(str(error)) from None


class ScenarioSource:
    """A scenario that is not SUMO's has no routes, and no links.

    Its types are its stock, and its trains that state ``accel``.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario

    @cached_property
    def _net(self) -> EdgeNetwork:
        network = self._scenario.network
        keys = ("id", "length", "one_way", "reverse_id")
        tracks: Any = [{key: getattr(track, key) for key in keys} for track in network.tracks]
        return edges_of(network, Edges(tracks, network.joined).ways)

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(msgpack.encode((self._scenario.layout, self._scenario.trains)))

    @cached_property
    def types(self) -> Mapping[str, TrainType]:
        layout, types = self._scenario.layout, {}
        drawn = layout.kind == "drawing"
        for train in self._scenario.trains:
            if train.accel is not None:
                length = sum(vehicle.length for vehicle in train.vehicles)
                keys = {k: getattr(train, k) for k in ("accel", "decel", "max_speed", "capacity")}
                keys |= {"wagons": len(train.vehicles) - 1, "length": None if drawn else length}
                types[train.id] = TrainType(length, keys)
        for name, vehicles in self._scenario.stock.items():
            length = sum(layout.cell if drawn else vehicle.length for vehicle in vehicles)
            types[name] = TrainType(length, {"consist": [name]})
        return types

    @cached_property
    def routes(self) -> Mapping[str, Sequence[str]]:
        return {}

    @cached_property
    def platforms(self) -> Mapping[str, Stop]:
        return {}

    @cached_property
    def links(self) -> Mapping[str, Sequence[Link]] | None:
        return None

    @cached_property
    def trips(self) -> Mapping[str, str]:
        return {}

    @cached_property
    def junctions(self) -> Mapping[str, int]:
        net = self._net
        ends = (
            (n, end) for n, each in enumerate(net.network.layout.junctions) for end in each.ends
        )
        return {net.edge_of[reverse(end)]: n for n, end in ends if reverse(end) in net.edge_of}

    def constraints(self) -> list[Constraint]:
        return []

    def order_place(self, own: Approach, foe: Approach, serial: int) -> Place | None:
        return None

    def service(self, train: str) -> Service:
        flow, _, digits = train.rpartition(".")
        spec = self._specs.get(train) or (self._specs.get(flow) if digits.isdecimal() else None)
        if spec is None:  # the rear part of a train, which is on the network
            return Service(train, 0.0, self._scenario.start, f"!{train}", [], 0.0, fixed=False)
        later = 0.0 if spec.id == train else int(digits) * (spec.every or 0.0)
        return Service(
            spec.id,
            sum(vehicle.length for vehicle in spec.vehicles),
            (self._scenario.start if spec.depart is None else spec.depart) + later,
            f"!{train}",
            [self._net.edge_of[spec.starts[0].way]],
            spec.starts[0].along,
            fixed=False,
            line=spec.category or "",
        )

    @cached_property
    def _specs(self) -> dict[str, model.TrainSpec]:
        return {spec.id: spec for spec in self._scenario.trains}

    @refusing()
    def new_train(
        self, name: str, kind: str, route: str, edges: Sequence[str], keys: Mapping[str, str]
    ) -> tuple[dict[str, Any], Service]:
        depart = float(keys["depart"])
        service = Service(kind, self.types[kind].length, depart, route, [], 0.0, line=keys["line"])
        service.speed_factor = self.types[kind].speed_factor
        stated = self._route(service, edges)
        stated = stated._replace(stops=tuple(stop.later(depart) for stop in stated.stops))
        vehicle = Element("vehicle", dict(keys), id=name)
        journey = journeys.journey_of(vehicle, stated, (), self._net, Findings())
        orders = self._describe(service, journey)
        network, start = self._net.network, orders.start
        # The very start of a way would be taken for the end of any way that leads to it.
        spot = network.geometry.spot(Pose(start.way, max(start.along, 2 * TOUCH_M)))
        at = {"track": network.tracks[spot.track].id, "offset": spot.offset}
        return {
            **self.types[kind].keys,
            "id": name,
            "at": at | {"station": orders.station},
            "facing": "backward" if is_backward(start.way) else "forward",
            "depart": depart,
            "depart_speed": orders.speed,
            "program": program_tables(orders.program, self._scenario),
            "repeat": journey.endless,
        }, service

    @refusing()
    def orders(
        self, service: Service, edges: Sequence[str], start: float, calls: Sequence[Stop]
    ) -> list[Order]:
        way_of, ways = self._net.way_of, self._ways(edges)
        own = tuple(
            stops.Stop(Pose(way_of[s.edge], s.end), s.start, s.station, s.seconds, s.until, s.due)
            for s in calls
        )
        end = min(self._net.network.lengths[ways[-1]], service.end or math.inf)
        journey = journeys.Journey(ways, (), own, start, end, 0.0, service.arrival_speed, False)
        program = orders_for(self._net, journey, self._kind(service)).program
        return program_tables(program, self._scenario)

    def quickest(self, service: Service, edges: Sequence[str]) -> list[str] | None:
        places = tuple((way,) for way in self._ways(edges))
        ways = quickest(self._net, places, self._kind(service))
        return None if ways is None else [self._net.edge_of[way] for way in ways]

    @refusing()
    def way_through(self, edge: str, position: float, orders: Sequence[Order]) -> list[str]:
        network, ways = self._net.network, [self._net.way_of[edge]]
        for order in orders:
            if order["do"] == "turn" and reverse(ways[-1]) in self._net.edge_of:
                ways, position = [*ways, reverse(ways[-1])], network.lengths[ways[-1]] - position
            elif order["do"] not in ("drive", "wait"):
                break
            for place in (*order["via"], order["to"]) if order["do"] == "drive" else ():
                goals = network.fronts(parse_place(place, self._scenario).spots)
                if path := find_path(network, [Pose(ways[-1], position)], goals):
                    ways, position = [*ways, *path.ways[1:]], path.end
        return [self._net.edge_of[way] for way in ways]

    def limit(self, edge: str, service: Service | None = None) -> float:
        way = self._net.way_of[edge]
        if service is None:
            return self._net.lanes[way].speed
        kind = self._kind(service)
        return min(self._net.limit(way, kind.vehicle_class) * kind.speed_factor, kind.top_speed)

    def stopping_loss(self, edge: str, service: Service) -> float:
        kind, speed = self._kind(service), self.limit(edge, service)
        accel = max(kind.speed_after(0.0, 1000.0) ** 2 / 2000.0, 1e-3)
        return kind.braking_distance(speed) / speed + speed / (2 * accel)

    def gradient(self, edge: str, position: float) -> float:
        network, way = self._net.network, self._net.way_of[edge]
        zones = network.tracks[track_of(way)].zones
        offset = network.lengths[way] - position if is_backward(way) else position
        zone = next((zone for zone in zones if offset <= zone.end), zones[-1])
        return 0.0 - zone.gradient if is_backward(way) else zone.gradient

    def _ways(self, edges: Sequence[str]) -> tuple[int, ...]:
        return tuple(self._net.way_of[edge] for edge in edges)

    def _kind(self, service: Service) -> train_types.TrainType:
        keys = self.types[service.type].keys if service.type in self.types else {}
        accel, top = keys.get("accel") or USUAL_ACCEL, keys.get("max_speed") or math.inf
        vehicle = model.Vehicle(service.type, service.length)
        decel = keys.get("decel") or accel
        return train_types.TrainType("rail", vehicle, accel, decel, top, math.inf, 1.0, 0)

    def _route(self, service: Service, edges: Sequence[str]) -> journeys.Route:
        """As in SUMO, a route of just two edges that do not meet is a trip between them."""
        ways, onward = self._ways(edges), self._net.network.onward
        if len(ways) == 2 and ways[1] not in (*onward[ways[0]], reverse(ways[0])):
            ways = self._ways(self.quickest(service, edges) or edges)
        return journeys.Route(ways)

    def _describe(self, service: Service, journey: journeys.Journey, delay: float = 0.0) -> Orders:
        """Give a service the route and stops of a journey, and return the orders for that."""
        net, kind = self._net, self._kind(service)
        orders, course = orders_for(net, journey, kind), Course(net, journey, kind)
        first = journey.ways.index(orders.start.way)
        service.edges = [net.edge_of[way] for way in journey.ways]
        service.start = sum(course.lengths[:first]) + orders.start.along
        service.fixed, service.arrival_speed = not journey.endless, journey.arrival_speed
        service.end = journey.end if journey.end < course.lengths[-1] else None
        service.stops = [self._stop(stop.later(delay)) for _, stop in course.stops]
        service.opens_with_stop = isinstance(orders.program[0], model.Wait)
        return orders

    def _stop(self, stop: stops.Stop) -> Stop:
        at, station = stop.at, stop.station
        where = place_name(self._net, at, station), self._net.edge_of[at.way], stop.begins, at.along
        times = stop.seconds, stop.until, stop.due
        return Stop(*where, station, *times, stop.trip, stop.line, booked=stop.until)
