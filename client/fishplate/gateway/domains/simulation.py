"""TraCI's simulation domain: the clock, and what has happened since a client last stepped."""

from collections import defaultdict
from collections.abc import Mapping

from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Action, Domain, Getter
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.replies import Event

_LISTS = {
    "departed": (0x73, 0x74),
    "arrived": (0x79, 0x7A),
    "stop starting": (0x68, 0x69),
    "stop ending": (0x6A, 0x6B),
    "departed persons": (0x24, 0x25),
    "arrived persons": (0x26, 0x27),
    # Scripts look out for these three, which are always empty here.
    "teleport starting": (0x75, 0x76),
    "teleport ending": (0x77, 0x78),
    "colliding": (0x80, 0x81),
}
"""For each list, the variable numbers that give its length and its ids."""
_ENTRIES = {
    "enter": ("departed", "train"),
    "decouple": ("departed", "other"),
    "leave": ("arrived", "train"),
    "couple": ("arrived", "other"),
    "person_depart": ("departed persons", "person"),
    "person_arrive": ("arrived persons", "person"),
}
"""By kind of event, the list that it adds to, and the event's field that holds the id."""


class SimulationDomain:
    """One client's lists of who has departed, arrived or stopped. ``clear`` empties them."""

    def __init__(self, sim: SteppedWorld) -> None:
        self._sim = sim
        self._lists: dict[str, list[str]] = defaultdict(list)
        self.clear = self._lists.clear
        logs = sim.memory.logs.items()
        self._stopped = {train: log.arrived for train, log in logs if log.arrived is not None}
        """By train, when it came to the stop that it stands at."""
        sim.listeners.append(self.hear)

    def domain(self, setters: Mapping[int, Action]) -> Domain:
        sim = self._sim
        getters: dict[int, Getter] = {
            0x66: lambda _: wire.double(sim.time),  # getTime
            0x7B: lambda _: wire.double(sim.step_length),  # getDeltaT
            0x1D: lambda _: wire.double(-1.0 if sim.end is None else sim.end),  # getEndTime
            0x7D: lambda _: wire.integer(sim.expected()),  # getMinExpectedNumber
            0x94: lambda _: wire.strings(self._pending()),  # getPendingVehicles
            0x7C: lambda _: self._boundary(),  # getNetBoundary
        }
        for name, (number, ids) in _LISTS.items():
            getters[number], getters[ids] = self._getters(name)
        return Domain("simulation", None, getters, setters)

    def hear(self, event: Event) -> None:
        kind, lists = event["kind"], self._lists
        if kind in _ENTRIES:
            name, field = _ENTRIES[kind]
            lists[name].append(event[field])
        if kind == "arrive":
            self._stopped[event["train"]] = event["time"]
            lists["stop starting"].append(event["train"])
        elif kind in ("depart", "leave", "moved") and event["train"] in self._stopped:
            train, starting = event["train"], lists["stop starting"]
            if self._stopped.pop(train) == event["time"] and train in starting:
                starting.remove(train)  # the end of a drive, but no stop
            else:
                lists["stop ending"].append(train)

    def _getters(self, name: str) -> tuple[Getter, Getter]:
        lists = self._lists
        return lambda _: wire.integer(len(lists[name])), lambda _: wire.strings(lists[name])

    def _pending(self) -> list[str]:
        """The trains that were due in some step that has been taken, and could not enter."""
        booked = self._sim.client.get_timetable(until=self._sim.now) if self._sim.steps else []
        return [train["id"] for train in booked if train["state"] == "due"]

    def _boundary(self) -> bytes:
        points = (point for track in self._sim.network["tracks"] for point in track["points"])
        xs, ys = zip(*points, strict=True)
        return wire.box(min(xs), min(ys), max(xs), max(ys))
