"""The gateway's ``Source`` for SUMO's own files, which are read again when a script needs that."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from xml.etree.ElementTree import Element

from fishplate.cli.shared.traci.source import ScenarioSource, refusing
from fishplate.gateway.edges import Place
from fishplate.gateway.source import YELLOW, Approach, Constraint, Link, Service, Stop, TrainType
from fishplate.scenarios import Findings, Scenario
from fishplate.scenarios.readers.sumo import colors, constraints, journeys, train_types, values
from fishplate.scenarios.readers.sumo.demand import Demand
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.trains import Departure, member

_MIN_GAPS = {"tram": 2.5}
_MIN_GAP = 5.0
"""SUMO's defaults, by class and for the other rail classes."""


class SumoSource(ScenarioSource):
    """A distribution of types or routes stands for its likeliest member."""

    def __init__(
        self, scenario: Scenario, read: Callable[[], tuple[SumoNetwork, Demand]], constrained: bool
    ) -> None:
        super().__init__(scenario)
        self._read, self._constrained = read, constrained

    @cached_property
    def _files(self) -> tuple[SumoNetwork, Demand]:
        with refusing():
            net, demand = self._read()
        kinds = (each.kind for each in demand.departures.values())
        net.allow_for({(kind.vehicle_class, kind.speed_factor) for kind in kinds})
        return net, demand

    @cached_property
    def _net(self) -> SumoNetwork:
        return self._files[0]

    @cached_property
    def _departures(self) -> dict[str, Departure]:
        return {
            name: each for name, each in self._files[1].departures.items() if name in self._specs
        }

    @cached_property
    def _kinds(self) -> dict[str, tuple[train_types.TrainType, Element]]:
        demand = self._files[1]
        elements = ((name, each.likeliest) for name, each in demand.types.known.items())
        with refusing():
            return {name: (kind, e) for name, e in elements if (kind := demand.train_type(e))}

    @cached_property
    def types(self) -> Mapping[str, TrainType]:
        with refusing():
            return {name: _described(*each) for name, each in self._kinds.items()}

    @cached_property
    def _routes(self) -> dict[str, journeys.Route]:
        demand = self._files[1]
        elements = ((name, each.likeliest) for name, each in demand.routes.known.items())
        with refusing():
            return {name: route for name, e in elements if (route := demand.route(e, e))}

    @cached_property
    def routes(self) -> Mapping[str, Sequence[str]]:
        edge_of = self._net.edge_of
        return {name: [edge_of[way] for way in each.ways] for name, each in self._routes.items()}

    @cached_property
    def platforms(self) -> Mapping[str, Stop]:
        return {name: self._stop(each) for name, each in self._files[1].stops.platforms.items()}

    @cached_property
    def links(self) -> Mapping[str, Sequence[Link]]:
        net = self._net
        return {
            name: [
                Link(net.signalled[net.way_of[c.before]], c.before, c.after, c.inner_lane or "")
                for c in connections
            ]
            for name, connections in net.links.items()
        }

    @cached_property
    def trips(self) -> Mapping[str, str]:
        return constraints.trains_by_trip(self._departures)

    def constraints(self) -> list[Constraint]:
        if not self._constrained:
            return []
        stated = self._files[1].constraints
        made = [Constraint(*each, serial) for serial, each in enumerate(stated)]
        for order in constraints.orders_of(stated, self._net, self._departures, Findings()):
            if order.time <= self._scenario.start:
                made[order.serial].order = order.place, *order.trains
        return made

    def order_place(self, own: Approach, foe: Approach, serial: int) -> Place | None:
        mine, theirs = (constraints.Approach(self._ways(a.edges), *a[1:]) for a in (own, foe))
        return constraints.order_place(self._net, mine, theirs, serial)

    @refusing()
    def service(self, train: str) -> Service:
        departure = member(self._departures, train)
        if departure is None:
            return super().service(train)
        labels, kind = departure.labels, departure.kind
        route = (
            labels.route or f"!{train if train in self._departures else train.rpartition('.')[0]}"
        )
        service = Service(labels.type, kind.vehicle.length, departure.timing.depart, route, [], 0.0)
        service.speed_factor, service.line = kind.speed_factor, labels.line
        service.color = colors.rgba(labels.color or "") or YELLOW
        service.parameters = dict(labels.parameters)
        self._describe(service, departure.journey, departure.delay)
        return service

    def _kind(self, service: Service) -> train_types.TrainType:
        if service.type not in self._kinds:
            return super()._kind(service)
        return self._kinds[service.type][0]._replace(speed_factor=service.speed_factor)

    def _route(self, service: Service, edges: Sequence[str]) -> journeys.Route:
        return self._routes.get(service.route) or super()._route(service, edges)


def _described(kind: train_types.TrainType, element: Element) -> TrainType:
    rates = {"accel": kind.accel, "decel": kind.decel}
    keys = {
        "length": kind.vehicle.length,
        "max_speed": kind.top_speed,
        "capacity": kind.capacity,
        **({"consist": [kind.vehicle.name]} if kind.vehicle.mass else rates),
    }
    gap = values.number(element, "minGap", _MIN_GAPS.get(kind.vehicle_class, _MIN_GAP))
    return TrainType(kind.vehicle.length, keys, kind.vehicle_class, gap, kind.speed_factor)
