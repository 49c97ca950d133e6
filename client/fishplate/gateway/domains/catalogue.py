"""The types and routes that scripts name, and the trains that ``vehicle.add`` makes of them."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress

from fishplate.client import BadArgument
from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Domain
from fishplate.gateway.errors import Unknown, Unsupported, unknown
from fishplate.gateway.source import Source, TrainType
from fishplate.gateway.working.services import Services
from fishplate.gateway.world import SteppedWorld


class Catalogue:
    """Serves the route and vehicle type domains, and makes trains of them for ``vehicle.add``."""

    def __init__(self, sim: SteppedWorld, source: Source, services: Services) -> None:
        self._sim, self._source, self._services = sim, source, services

    def routes(self) -> Domain:
        return Domain(
            "route",
            self._routes,
            {0x54: lambda name: wire.strings(self.route(name))},  # getEdges
            {0x80: ("l", self._add_route)},  # add
        )

    def types(self) -> Domain:
        getters = {
            0x44: lambda name: wire.double(self._type(name).length),  # getLength
            0x49: lambda name: wire.string(self._type(name).vehicle_class),  # getVehicleClass
            0x4C: lambda name: wire.double(self._type(name).min_gap),  # getMinGap
        }
        return Domain("vehicle type", lambda: self._source.types, getters)

    def type_of(self, train: str) -> TrainType:
        """A train's type. One that no type describes has only its length."""
        service = self._services.of(train)
        return self._source.types.get(service.type, TrainType(service.length, {}))

    def route(self, name: str) -> Sequence[str]:
        """The edges of a named route, or of a train's own, which is ``!`` and its id."""
        if name in self._routes():
            return self._routes()[name]
        services = self._services
        for train in (name.removeprefix("!"), *services.known):
            with suppress(Unknown):
                if services.of(train).route == name:
                    return services.route(train)
        raise unknown("Route", name)

    def add_train(
        self,
        name: str,
        route: str,
        kind: str,
        depart: str,
        _depart_lane: str,
        depart_position: str,
        depart_speed: str,
        _arrival_lane: str,
        arrival_position: str,
        arrival_speed: str,
        from_district: str,
        to_district: str,
        line: str,
        capacity: int,
        persons: int,
    ) -> None:
        """Carry out ``vehicle.add``, whose parameters these are."""
        if not route or from_district or to_district or persons:
            raise Unsupported("a train with no route, a TAZ or people aboard is not implemented")
        sim, edges = self._sim, self.route(route)
        self._type(kind)
        try:
            time = sim.time if depart == "now" else max(float(depart), sim.time)
        except ValueError:
            raise Unsupported(f"depart={depart!r} is not implemented") from None
        keys = {"depart": str(time), "departPos": depart_position, "departSpeed": depart_speed}
        keys |= {"arrivalPos": arrival_position, "arrivalSpeed": arrival_speed, "line": line}
        table, service = self._source.new_train(name, kind, route, edges, keys)
        sim.client.add_train(table | ({"capacity": capacity} if capacity else {}))
        sim.changed()
        self._services.add(name, service)

    def _routes(self) -> Mapping[str, Sequence[str]]:
        return ChainMap(self._sim.memory.routes, self._source.routes)  # type: ignore[arg-type]

    def _add_route(self, name: str, edges: list[str]) -> None:
        if name in self._routes() or not edges:
            raise BadArgument(f"Could not add route '{name}'.")
        self._sim.memory.routes[name] = [self._sim.edges[edge].id for edge in edges]

    def _type(self, name: str) -> TrainType:
        if name not in self._source.types:
            raise unknown("Train type", name)
        return self._source.types[name]
