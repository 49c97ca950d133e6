"""The part of TraCI's vehicle domain that is about routes, stops, and what a train is known by."""

from collections.abc import Callable

from fishplate.gateway import wire
from fishplate.gateway.domains.catalogue import Catalogue
from fishplate.gateway.domains.domain import Action, Getter
from fishplate.gateway.errors import Unsupported
from fishplate.gateway.source import Color, Service, Stop
from fishplate.gateway.wire import NO_VALUE
from fishplate.gateway.working.railway import Railway
from fishplate.gateway.working.stops import AT_STATION, UNTIL_RESUMED_S

_MODELS = ("device.", "has.", "laneChangeModel.", "carFollowModel.", "junctionModel.", "parking.")
"""How the parameters begin that SUMO passes on to its own models."""
_NO_INDEX, _NO_DURATION = int(NO_VALUE), -0.001


class Journeys:
    def __init__(self, rail: Railway, catalogue: Catalogue) -> None:
        self._rail, self._sim, self._services = rail, rail.sim, rail.services
        self._catalogue = catalogue

    def getters(self) -> dict[int, Getter]:
        of, type_of, stops = self._of_service, self._catalogue.type_of, self._rail.stops
        return {
            0x4F: of(lambda service: wire.string(service.type)),  # getTypeID
            0x53: of(lambda service: wire.string(service.route)),  # getRouteID
            0x45: of(lambda service: wire.color(service.color)),  # getColor
            0xBD: of(lambda service: wire.string(service.line)),  # getLine
            0x49: lambda train: wire.string(type_of(train).vehicle_class),  # getVehicleClass
            0x4C: lambda train: wire.double(type_of(train).min_gap),  # getMinGap
            0x54: lambda train: wire.strings(self._services.route(train)),  # getRoute
            0x69: self._route_index,  # getRouteIndex
            0x3A: self._departure,  # getDeparture
            0x3B: self._depart_delay,  # getDepartDelay
            0x5E: of(lambda service: wire.double(service.speed_factor)),  # getSpeedFactor
            0x7A: self._waiting_time,  # getWaitingTime
            0x70: self._signals_ahead,  # getNextTLS
            0xB5: lambda train: wire.integer(stops.state(train)),  # getStopState
        }

    def queries(self) -> dict[int, Action]:
        return {
            0x74: ("i", self._stops),  # getStops
            0x7E: ("s", self._parameter),  # getParameter
            0x83: ("e", self._driving_distance),  # getDrivingDistance
        }

    def setters(self) -> dict[int, Action]:
        rerouting, stops, named = self._rail.rerouting, self._rail.stops, self._catalogue.route
        return {
            0x85: ("s" * 12 + "ii", self._catalogue.add_train),  # add
            0x12: ("sdididd", stops.set),  # setStop, setBusStop
            0x19: ("", stops.resume),  # resume
            0x57: ("l", rerouting.set_route),  # setRoute
            0x53: ("s", lambda train, route: self._set_route_id(train, route, [*named(route)])),
            0x31: ("s", rerouting.change_target),  # changeTarget
            0x45: ("c", self._set_color),  # setColor
            0xBD: ("s", self._set_line),  # setLine
            0x7E: ("ss", self._set_parameter),  # setParameter
        }

    def _of_service(self, read: Callable[[Service], bytes]) -> Getter:
        return lambda train: read(self._services.of(train))

    def _route_index(self, train: str) -> bytes:
        index, _ = self._services.front(train)
        return wire.integer(index if train in self._services.logs else _NO_INDEX)

    def _departure(self, train: str) -> bytes:
        self._sim.row(train)
        log = self._services.logs.get(train)
        return wire.double(log.entered if log else NO_VALUE)

    def _depart_delay(self, train: str) -> bytes:
        service, log = self._services.of(train), self._services.logs.get(train)
        return wire.double((log.entered if log else self._sim.time) - service.depart)

    def _driving_distance(self, train: str, place: tuple[str, float, int]) -> bytes:
        """Along the route, to where that next passes a place."""
        services, edge = self._services, self._sim.edges[place[0]]
        index, metres = services.front(train)
        starts, edges = services.starts(train), services.of(train).edges
        steps = range(index, len(edges) if train in services.logs else index)
        ahead = (starts[step] + place[1] - metres for step in steps if edges[step] == edge.id)
        return wire.double(next((distance for distance in ahead if distance >= 0), NO_VALUE))

    def _waiting_time(self, train: str) -> bytes:
        self._sim.row(train)
        log = self._services.logs.get(train)
        return wire.double(self._sim.now - log.halted if log and log.halted is not None else 0.0)

    def _signals_ahead(self, train: str) -> bytes:
        """SUMO's signals on the rest of the route, or in another scenario those in sight."""
        rail, services = self._rail, self._services
        state, found = self._sim.state(train), []
        if state and rail.source.links is None:
            signals = (each for each in state["ahead"] if each["kind"] == "signal")
            found = [(each["id"], 0, each["distance"]) for each in signals]
        elif state:
            index, metres = services.front(train)
            edges, starts = services.of(train).edges, services.starts(train)
            for step in range(index, len(edges) - 1):
                if at := rail.blocks.at.get((edges[step], edges[step + 1])):
                    number = rail.lights.links(at[0]).index(at[1])
                    found.append((at[0], number, max(starts[step + 1] - metres, 0.0)))
        return wire.records(
            [
                (
                    wire.string(signal),
                    wire.integer(number),
                    wire.double(distance),
                    wire.byte(ord(rail.lights.letter(signal, number))),
                )
                for signal, number, distance in found
            ]
        )

    def _stops(self, train: str, limit: int) -> bytes:
        """The next so many, all for 0, or below 0 the last so many that are over."""
        service = self._services.of(train)
        if limit < 0:
            stops = service.stops[: service.made][limit:]
        else:
            stops = self._rail.stops.to_come(train)[: limit or None]
        return wire.records([_row(stop, self._sim.now) for stop in stops])

    def _parameter(self, train: str, key: str) -> bytes:
        return wire.string(self._services.of(train).parameters.get(_own(key), ""))

    def _set_parameter(self, train: str, key: str, value: str) -> None:
        self._services.of(train).parameters[_own(key)] = value
        if key == "tripId":
            self._services.changed(train)

    def _set_route_id(self, train: str, route: str, edges: list[str]) -> None:
        self._rail.rerouting.set_route(train, edges)
        self._services.of(train).route = route

    def _set_color(self, train: str, color: Color) -> None:
        self._services.of(train).color = color

    def _set_line(self, train: str, line: str) -> None:
        self._services.of(train).line = line


def _own(key: str) -> str:
    if key.startswith(_MODELS):
        raise Unsupported(f"the parameter {key} is not implemented")
    return key


def _row(stop: Stop, now: float) -> list[bytes]:
    def time(value: float | None) -> bytes:
        return wire.double(NO_VALUE if value is None else value)

    seconds = stop.seconds
    if stop.started is not None and stop.ended is None and stop.until is not None:
        seconds = stop.until - now
    return [
        wire.string(f"{stop.edge}_0"),
        wire.double(stop.end),
        wire.string(stop.station or ""),
        wire.integer(AT_STATION if stop.station else 0),
        wire.double(seconds if 0 < seconds < UNTIL_RESUMED_S / 2 else _NO_DURATION),
        time(stop.booked),
        wire.double(stop.start),
        *map(time, (stop.due, stop.started, stop.ended)),
        *map(wire.string, ("", "", "", stop.trip, stop.line)),  # after split, join and actType
        wire.double(0.0),  # the speed at which it is passed
    ]
