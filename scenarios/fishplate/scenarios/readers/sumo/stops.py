"""Stopping places, and the stops that routes and vehicles make."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import Station
from fishplate.scenarios.readers.imported import Names
from fishplate.scenarios.readers.sumo import unread, values
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.track import Pose

SHORTEST_M = 0.2
"""How long SUMO takes a stop to be that states only where it ends."""
PLATFORMS = ("trainStop", "busStop", "containerStop")
"""The stopping places that become stations."""
PLACES = (*PLATFORMS, "chargingStation", "parkingArea")


class Stop(NamedTuple):
    """A ``<stop>``. One with a ``speed`` is a waypoint, which a train passes no faster."""

    at: Pose
    begins: float
    """How far along the same edge its stretch begins."""
    station: str | None
    seconds: float = 0.0
    until: float | None = None
    due: float | None = None
    speed: float | None = None
    trip: str = ""
    line: str = ""
    """These two are what the train is known by from this stop on, if they are stated."""

    def later(self, seconds: float) -> "Stop":
        """The same stop, so much later by the clock."""
        until, due = (None if time is None else time + seconds for time in (self.until, self.due))
        return self._replace(until=until, due=due)


class Stops:
    """The stopping places that have been defined so far. Each kind has ids of its own."""

    def __init__(self, net: SumoNetwork, findings: Findings) -> None:
        self.stations: dict[str, Station] = {}
        self.platforms: dict[str, Stop] = {}
        """Both are by the id of the station."""
        self._net, self._findings = net, findings
        self._places: dict[str, dict[str, Stop | None]] = {tag: {} for tag in PLACES}
        """By kind and id. One that is not on track is None."""
        self._places["trainStop"] = self._places["busStop"]
        self._names = Names(pattern="{}#{}")

    def define(self, element: Element) -> None:
        """Read a stopping place."""
        name, known = values.text(element, "id"), self._places[element.tag]
        if name in known:
            return self._findings.leave_out("stopping places whose id is in use already", name)
        place = known[name] = self._on_lane(element, begins=0.0)
        if place is None:
            self._findings.leave_out("stopping places that are not on track", name, matters=False)
        elif element.tag in PLATFORMS:
            station = self._names.take(name)
            known[name] = self.platforms[station] = place._replace(station=station)
            spot = self._net.network.geometry.spot(place.at)
            self.stations[station] = Station(station, (spot,), name=element.get("name") or None)
            self._findings.count("stopping places")
        return None

    def of(self, element: Element, owner: str) -> tuple[Stop, ...] | None:
        """The stops in a route or a vehicle, or None if one of them is not on track."""
        stops = []
        for child in element.findall("stop"):
            unread.note_parts(child, owner, self._findings)
            key = next((key for key in PLACES if key in child.attrib), None)
            if not key and child.attrib.keys() & {"lane", "edge", "lon"} == {"lon"}:
                return None
            place = values.lookup(self._places[key], child, key) if key else self._on_lane(child)
            if place is None:
                return None
            seconds, until, due = (values.time(child, k) for k in ("duration", "until", "arrival"))
            speed = values.number(child, "speed", 0.0) or None
            on_demand = values.flag(child, "onDemand", default=False)
            if until is not None and (speed or on_demand):
                why = "passing a waypoint or a stop on demand that has an until, so trains stop"
                self._findings.leave_out(why, owner)
                speed = None
            elif on_demand:
                self._findings.guess("trains with stops on demand, which they pass", owner)
                speed = values.LARGEST
            elif speed is None and seconds is None and until is None:
                self._findings.guess("trains with stops of no stated time, left at once", owner)
            if key == "parkingArea":
                self._findings.guess("trains that stop in parking areas, kept on the line", owner)
            place = place._replace(trip=child.get("tripId", ""), line=child.get("line", ""))
            stops.append(place._replace(seconds=seconds or 0.0, until=until, due=due, speed=speed))
        return tuple(stops)

    def _on_lane(self, element: Element, begins: float | None = None) -> Stop | None:
        """The stretch that an element names. ``begins`` is where, if it does not say."""
        edge = element.get("edge") or values.text(element, "lane").rpartition("_")[0]
        ways = self._net.ways(element, [edge])
        if ways is None:
            return None
        length = self._net.network.lengths[ways[0]]
        end = values.position(element, "endPos", length, length)
        begins = max(end - SHORTEST_M, 0.0) if begins is None else begins
        start = values.position(element, "startPos", length, begins)
        return Stop(Pose(ways[0], end), min(start, end), None)
