"""TraCI's bus stops, which are stations."""

from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Domain, Getter
from fishplate.gateway.errors import Unsupported, unknown
from fishplate.gateway.source import Stop
from fishplate.gateway.working.railway import Railway


class Platforms:
    def __init__(self, rail: Railway) -> None:
        self._rail, self._sim = rail, rail.sim

    def domain(self) -> Domain:
        platform = self._platform
        getters: dict[int, Getter] = {
            0x67: self._people,  # getPersonCount
            0x68: lambda name: wire.integer(len(self._trains(name))),  # getVehicleCount
            0x69: lambda name: wire.strings(self._trains(name)),  # getVehicleIDs
            0x51: lambda name: wire.string(f"{platform(name).edge}_0"),  # getLaneID
            0x42: lambda name: wire.double(platform(name).start),  # getStartPos
            0x56: lambda name: wire.double(platform(name).end),  # getEndPos
        }
        return Domain("stopping place", self._ids, getters)

    def _ids(self) -> list[str]:
        return [station["id"] for station in self._sim.network["stations"]]

    def _known(self, name: str) -> str:
        if name not in self._ids():
            raise unknown("BusStop", name)
        return name

    def _people(self, name: str) -> bytes:
        return wire.integer(self._sim.field("platforms").get(self._known(name), 0))

    def _trains(self, name: str) -> list[str]:
        self._known(name)
        calling = (train for train, station in self._sim.stations.items() if station == name)
        return [train for train in calling if self._rail.stops.state(train)]

    def _platform(self, name: str) -> Stop:
        if self._known(name) not in self._rail.source.platforms:
            raise Unsupported("the lane of a station is implemented only for SUMO's files")
        return self._rail.source.platforms[name]
