"""TraCI's persons."""

from functools import partial
from typing import Any

from fishplate.client import BadArgument, UnknownPerson
from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Action, Domain
from fishplate.gateway.edges import Place
from fishplate.gateway.errors import Unsupported, unknown
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.replies import Event

STAGES = {1: "stop", 2: "walk", 3: "ride"}
PLATFORM_M = 500.0
"""How far along the track from a station a person may be added."""


class Persons:
    """The person domain.

    A person whom a script adds is held back while their stages are appended, and is sent to the
    world at the next step.
    """

    def __init__(self, sim: SteppedWorld) -> None:
        self._sim = sim
        people = sim.memory.people
        self._under_way, self._riding = people.under_way, people.riding
        self._planned = people.planned
        sim.before_step += (partial(self._send, name) for name in self._planned)
        sim.listeners.append(self._hear)

    def domain(self) -> Domain:
        person = self._person
        getters = {
            0x40: lambda name: wire.double(person(name)["speed"]),  # getSpeed
            0x42: lambda name: wire.position(*person(name)["position"]),  # getPosition
            0xC3: lambda name: wire.string(person(name)["train"] or ""),  # getVehicle
        }
        setters: dict[int, Action] = {
            0x80: ("ssdd", self._add),  # add
            0xC4: ("idss|ilddds|isss", self._append_stage),  # appendWaitingStage and the like
        }
        return Domain("person", lambda: self._under_way, getters, setters)

    def aboard(self, train: str) -> list[str]:
        """Who rides in a train."""

        def by_train() -> dict[str, list[str]]:
            riders: dict[str, list[str]] = {}
            for name in self._riding:
                riders.setdefault(self._person(name)["train"], []).append(name)
            return riders

        return self._sim.remembered("riders", by_train).get(train, [])

    def _stations(self) -> list[str]:
        return [station["id"] for station in self._sim.network["stations"]]

    def _hear(self, event: Event) -> None:
        match event["kind"]:
            case "person_depart":
                self._under_way[event["person"]] = None
            case "person_arrive":
                self._under_way.pop(event["person"], None)
            case "board":
                self._riding[event["person"]] = None
            case "alight":
                self._riding.pop(event["person"], None)

    def _person(self, name: str) -> dict[str, Any]:
        sim = self._sim
        try:
            person = sim.remembered(("person", name), lambda: sim.client.get_person(name))
        except UnknownPerson:
            raise unknown("Person", name) from None
        if person["stage"] == "arrived":
            raise unknown("Person", name)
        return person

    def _add(self, name: str, kind: str, edge: str, depart: float, position: float) -> None:
        if kind != "DEFAULT_PEDTYPE":
            raise Unsupported("types of person are not implemented")
        if name in self._planned or name in self._under_way:
            raise BadArgument(f"The person {name} to add already exists.")
        sim = self._sim
        at = self._station_near(sim.edges[edge].place(position))
        self._planned[name] = {"id": name, "at": at, "depart": max(depart, sim.time), "plan": []}
        sim.before_step.append(partial(self._send, name))

    def _send(self, name: str) -> None:
        person = self._planned.pop(name)
        if person["plan"]:
            self._sim.client.add_person(person)

    def _station_near(self, place: Place) -> str:
        metres = partial(self._sim.metres, place)
        station = min(self._stations(), key=metres, default=None)
        if station is None or metres(station) > PLATFORM_M:
            raise Unsupported("adding a person anywhere but at a station is not implemented")
        return station

    def _append_stage(self, name: str, kind: int, *values: Any) -> None:
        if name not in self._planned:
            self._person(name)
            raise Unsupported("changing a plan after the step of its add is not implemented")
        stage: dict[str, Any]
        match STAGES.get(kind), values:
            case "stop", [float(seconds), _, _]:
                stage = {"do": "stop", "seconds": seconds}
            case "walk", [_, _, duration, speed, station] if station and max(duration, speed) < 0:
                stage = {"do": "walk", "to": station}
            case "ride", [_, "ANY", station] if station:
                stage = {"do": "ride", "to": station}
            case _:
                raise Unsupported(
                    "only walks and rides to a stopID are implemented, rides with lines='ANY'"
                )
        if "to" in stage and stage["to"] not in self._stations():
            raise unknown("BusStop", stage["to"])
        self._planned[name]["plan"].append(stage)
