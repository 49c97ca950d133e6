"""SUMO's route and additional files: what they define, and the vehicles that they set off."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers import xml_files
from fishplate.scenarios.readers.sumo import unread, values
from fishplate.scenarios.readers.sumo.catalogue import Catalogue, Choice
from fishplate.scenarios.readers.sumo.constraints import Constraint, constraints_in
from fishplate.scenarios.readers.sumo.journeys import Route, journey_of
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.options import Options
from fishplate.scenarios.readers.sumo.routing import TripRouter
from fishplate.scenarios.readers.sumo.stops import PLACES, Stops
from fishplate.scenarios.readers.sumo.timing import Timing, timing_of
from fishplate.scenarios.readers.sumo.train_types import (
    TrainType,
    seems_a_train,
    speed_factor,
    train_type,
)
from fishplate.scenarios.readers.sumo.trains import Departure, Labels

MOST_DRAWS = 10_000
"""A flow of more trains than this takes the likeliest member of a distribution."""
MOST_INCLUDES = 100
_JUMPS = ("jump", "jumpUntil")
NOT_TRAINS = "vehicles that are not trains"
_OTHER_FILES = ("net", "osm", "configuration", "sumoConfiguration")
"""Roots that show a file to be of another kind. SUMO does not mind what a root is called."""


class Demand:
    """Reads files in SUMO's order, in which a thing is defined before it is used."""

    def __init__(self, net: SumoNetwork, options: Options, findings: Findings) -> None:
        self.departures: dict[str, Departure] = {}
        self.constraints: list[Constraint] = []
        self.stops = Stops(net, findings)
        self.types, self.routes = Catalogue("vType"), Catalogue("route")
        self._net, self._options, self._findings = net, options, findings
        self._begin, self._end = options.number("begin") or 0.0, options.number("end")
        self._router = TripRouter(net)
        self._chance = random.Random(int(options.number("seed") or 0))
        self._train_types: dict[Element, TrainType | None] = {}
        self._named_routes: dict[Element, Route | None] = {}
        self._includes = 0
        self.types.define(Element("vType", id="DEFAULT_VEHTYPE"))
        self.types.define(Element("vType", id="DEFAULT_RAILTYPE", vClass="rail"))

    def read(self, path: Path) -> None:
        """Add a route or additional file."""
        with xml_files.elements(path, "routes", any_but=_OTHER_FILES) as elements:
            for element in elements:
                self._add(element, path)

    def train_type(self, kind: Element) -> TrainType | None:
        """The trains of a ``vType``, or None if it is for other vehicles."""
        if kind not in self._train_types:
            model = self._options.text("default.carfollowmodel", "Krauss")
            self._train_types[kind] = train_type(kind, model, self._findings)
        return self._train_types[kind]

    def route(self, route: Element, user: Element) -> Route | None:
        """A ``<route>``, or None if it leaves the track. Faults in its edges are ``user``'s."""
        if route in self._named_routes:
            return self._named_routes[route]
        ways = self._net.ways(user, values.text(route, "edges").split())
        owner = route.get("id") or user.get("id", "")
        if ways:
            unread.note_parts(route, owner, self._findings)
        stops = self.stops.of(route, owner)
        if ways == []:
            raise values.fault(user, "its route has no edges")
        found = None
        if ways and stops is not None:
            repeats, cycle_time = (values.number(route, key, 0) for key in ("repeat", "cycleTime"))
            found = Route(tuple(ways), stops, int(repeats), cycle_time)
        if "id" in route.attrib:
            self._named_routes[route] = found
        return found

    def _add(self, element: Element, path: Path) -> None:
        if element.tag in PLACES:
            self.stops.define(element)
        elif element.tag in ("vType", "vTypeDistribution"):
            self._define(self.types, element)
        elif element.tag in ("route", "routeDistribution"):
            self._define(self.routes, element)
        elif element.tag in ("vehicle", "trip", "flow"):
            self._add_vehicle(element, path)
        elif element.tag == "interval":
            for flow in element.iterfind("flow"):
                flow.attrib = element.attrib | flow.attrib
            for child in element:
                if child.tag == "interval":
                    unread.note_element(child, self._findings)
                else:
                    self._add(child, path)
        elif element.tag == "railSignalConstraints":
            self.constraints += constraints_in(element, self._net)
        elif element.tag == "taz":
            self._router.define_district(element)
        elif element.tag == "type":
            self._net.define_edge_type(element)
        elif element.tag == "include":
            self._includes += 1
            if self._includes > MOST_INCLUDES:
                raise values.fault(element, f"the limit is {MOST_INCLUDES} included files")
            self.read(path.parent / values.text(element, "href"))
        else:
            unread.note_element(element, self._findings)

    def _define(self, catalogue: Catalogue, element: Element) -> None:
        name = values.text(element, "id")
        if name in catalogue.known and not name.startswith("DEFAULT_"):
            self._findings.guess("types and routes defined twice, of which the later counts", name)
        catalogue.define(element)

    def _leave_out_vehicle(self, name: str, kinds: Iterable[Element]) -> None:
        if any(map(seems_a_train, kinds)):
            self._findings.leave_out(
                "vehicles that seem to be trains, but have no rail vClass", name
            )
        else:
            self._findings.leave_out(NOT_TRAINS, name, matters=False)

    def _add_vehicle(self, element: Element, path: Path) -> None:
        name, leave_out = values.text(element, "id"), self._findings.leave_out
        types = values.lookup(self.types.known, element, "type", "DEFAULT_VEHTYPE")
        if not any(map(self.train_type, types.members)):
            return self._leave_out_vehicle(name, types.members)
        if element.get("depart", element.get("begin")) in (
            "triggered",
            "containerTriggered",
            "split",
        ):
            return leave_out("trains that depart only when triggered or split off", name)
        timing = timing_of(element, self._begin, self._end, self._findings)
        if timing is None:
            why = "trains that depart before the begin time, and empty flows"
            return leave_out(why, name, matters=False)
        unread.note_parts(element, name, self._findings)
        own = next(
            (child for child in element if child.tag in ("route", "routeDistribution")), None
        )
        routes = None if own is None else self.routes.define(own)
        if routes is None and "route" in element.attrib:
            routes = values.lookup(self.routes.known, element, "route")
        for each, when, kind, route in self._drawn(name, timing, types, routes):
            if each in self.departures:
                raise values.fault(element, "its id is used twice")
            self._add_departure(element, path, each, when, kind, route, named=own is None)
        return None

    def _drawn(
        self, name: str, timing: Timing, types: Choice, routes: Choice | None
    ) -> Iterator[tuple[str, Timing, Element, Element | None]]:
        """The id, timing, type and route of a train or a flow, or of each train of a mixed flow."""

        def draw(choice: Choice) -> Element:
            return self._chance.choices(choice.members, choice.weights)[0]

        if len(types.members) == 1 and (routes is None or len(routes.members) == 1):
            yield name, timing, types.likeliest, routes.likeliest if routes else None
        elif (timing.trains or 1) > MOST_DRAWS:
            self._findings.guess("long flows, given the likeliest member of a distribution", name)
            yield name, timing, types.likeliest, routes.likeliest if routes else None
        else:
            self._findings.guess("types and routes drawn from a distribution, once for all", name)
            for i in range(timing.trains or 1):
                later = i * (timing.every or 0.0)
                when = Timing(timing.depart + later, shift=timing.shift + later)
                each = f"{name}.{i}" if timing.every else name
                yield each, when, draw(types), draw(routes) if routes else None

    def _add_departure(
        self,
        element: Element,
        path: Path,
        name: str,
        timing: Timing,
        vehicle_type: Element,
        stated: Element | None,
        *,
        named: bool,
    ) -> None:
        """The times of a ``named`` route's stops count from the departure, and others from 0."""
        findings, kind = self._findings, self.train_type(vehicle_type)
        if kind is None:
            return self._leave_out_vehicle(name, [vehicle_type])
        stops = (*element.iterfind("stop"), *(() if stated is None else stated.iterfind("stop")))
        if any(values.time(stop, key) is not None for stop in stops for key in _JUMPS):
            return findings.leave_out("trains that jump from one stop to another edge", name)
        kind = kind._replace(speed_factor=speed_factor(element, kind.speed_factor, findings))
        own, route = self.stops.of(element, name), None
        if stated is not None:
            route = self.route(stated, element)
        elif own is not None and (ways := self._router.route(element, own, kind)):
            route = Route(ways)
        if route is None or own is None:
            why = "trains whose route leaves the track that was read, or is in lon and lat"
            return findings.leave_out(why, name)
        delay = timing.depart if named and route.stops else timing.shift
        own = tuple(stop.later(timing.shift - delay) for stop in own)
        element.attrib.setdefault("departSpeed", self._options.text("default.departspeed", "avg"))
        journey = journey_of(element, route, own, self._net, findings)
        labels = Labels(
            vehicle_type.get("id", ""),
            stated.get("id") if named and stated is not None else None,
            element.get("line", ""),
            element.get("color"),
            values.parameters(element),
        )
        self.departures[name] = Departure(path, element.tag, kind, journey, delay, timing, labels)
        return None
