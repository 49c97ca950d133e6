"""Each train's route, and how far along it the train has come."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice

from fishplate.client import BadState
from fishplate.gateway.memory import Log
from fishplate.gateway.source import Service, Source, Stop
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.replies import Event

TOUCH_M = 1e-3
"""A front that is this little beyond the end of an edge is still on it."""
SLACK_M = 1.0
"""How far a train may be from where its odometer or its stop says."""


class Services:
    """The services of trains. Each is fetched from the source when it is first needed."""

    def __init__(self, sim: SteppedWorld, source: Source) -> None:
        self._sim, self._source = sim, source
        self.known, self.logs = sim.memory.services, sim.memory.logs
        self.on_leave: list[Callable[[str, Event], None]] = []
        """These are told of a train that has gone, while its service is still known."""
        self.on_change: list[Callable[[str], None]] = []
        """These are told of a train that is new, or has a new route or trip."""
        self._starts: dict[str, list[float]] = {}
        sim.listeners.append(self._hear)

    def of(self, train: str) -> Service:
        """A train's service, with the stops that it has made. Raises Unknown."""
        if train not in self.known and train not in self.logs:
            self._sim.row(train)
        service = self.known.get(train) or self.known.setdefault(train, self._source.service(train))
        if (log := self.logs.get(train)) and log.calls:
            for call in log.calls:
                _note_call(service, *call)
            log.calls.clear()
        return service

    def add(self, train: str, service: Service) -> None:
        """Take in a train that a script has added."""
        self.known[train] = service
        self.changed(train)

    def reroute(self, train: str, edges: list[str]) -> None:
        """Note a train's new route, which begins with the edges that it has passed."""
        service = self.of(train)
        service.edges, service.fixed = edges, True
        service.reroutes += 1
        service.route = f"!{train}!var#{service.reroutes}"
        self.changed(train)

    def changed(self, train: str) -> None:
        self._starts.pop(train, None)
        for listener in self.on_change:
            listener(train)

    def trip(self, train: str) -> str:
        """What constraints know a train by just now."""
        return self.of(train).parameters.get("tripId", train)

    def starts(self, train: str) -> list[float]:
        """How far along a train's route each edge starts, and then the length of the whole."""
        if train not in self._starts:
            self._starts[train] = self.lengths_to(self.of(train).edges)
        return self._starts[train]

    def lengths_to(self, edges: Sequence[str]) -> list[float]:
        by_id = self._sim.edges.by_id
        return list(accumulate((by_id[edge].length for edge in edges), initial=0.0))

    def index(self, train: str, metres: float) -> int:
        """Which edge of a train's route is so far along it."""
        starts = self.starts(train)
        return bisect_left(starts, metres - TOUCH_M, 1, len(starts) - 1) - 1

    def front(self, train: str) -> tuple[int, float]:
        """The index of the edge that a train is on or will enter on, and its route metres."""
        sim, service, log = self._sim, self.of(train), self.logs.get(train)
        row = sim.row(train)
        if row is None or log is None:
            if not service.fixed:
                self._guess(train, [], service.edges[0], service.start)
            return self.index(train, service.start), service.start
        odometer = sim.field("odometer")[row]
        if not (log.located and service.fixed):
            log.lead = sim.remembered(("front", train), lambda: self._locate(train, log)) - odometer
            log.located = train not in sim.jumped  # it may miss a turning of its route
        return self.index(train, log.lead + odometer), log.lead + odometer

    def on_edge(self, train: str) -> tuple[int, float]:
        """As ``front``, but with the metres counted from the start of that edge."""
        index, metres = self.front(train)
        return index, metres - self.starts(train)[index]

    def tail(self, train: str) -> int:
        """The index in its route of the edge that the rear of a train on the network is on."""
        index, metres = self.front(train)
        length = self._sim.field("length")[self._sim.row(train)]
        return min(self.index(train, metres - length + 2 * TOUCH_M), index)

    def relocate(self, train: str) -> None:
        """Find a train anew that has just been put somewhere, before the world reports that."""
        self.logs[train].located, self.logs[train].moved = False, True
        self._sim.changed()

    def route(self, train: str) -> list[str]:
        """A train's edges, with a new guess if the dispatcher picks its path."""
        self.front(train)
        return self.of(train).edges

    def under(self, train: str) -> list[str]:
        """The edges of its route that a train on the network stands on."""
        index, _ = self.front(train)
        return self.of(train).edges[self.tail(train) : index + 1]

    def stops_ahead(self, train: str) -> Iterator[tuple[int, Stop]]:
        """The stops that are not over, each with the index of its edge in the route."""
        (index, at), service = self.on_edge(train), self.of(train)
        return along(service.edges, index, at, islice(service.stops, service.made, None))

    def _locate(self, train: str, log: Log) -> float:
        """The point of its route where a train is likeliest to be, given how far it has run."""
        sim, service = self._sim, self.of(train)
        state = sim.state(train)
        assert state is not None
        edge = sim.edges.on(state["track"], state["against"])
        position, starts = edge.along(state["offset"]), self.starts(train)
        reckoned = log.lead + state["odometer"]
        beyond = {
            index: starts[index] + position - reckoned
            for index, name in enumerate(service.edges)
            if name == edge.id
        }
        if fitting := [index for index in beyond if log.moved or beyond[index] >= -SLACK_M]:
            index = min(fitting, key=lambda index: abs(beyond[index]))
        else:  # it has gone another way than was guessed, or has been put somewhere else
            service.fixed = False
            index = self.index(train, reckoned - SLACK_M) + 1 if service.edges else 0
        log.moved = False
        if not service.fixed:
            self._guess(train, service.edges[:index], edge.id, position)
        return self.starts(train)[index] + position

    def _guess(self, train: str, passed: list[str], edge: str, position: float) -> None:
        """Give a train whose path the dispatcher picks the shortest route for its orders."""
        try:
            orders = self._sim.client.get_program(train)["orders"]
        except BadState:  # it is in the middle of a shunt
            orders = []
        self.of(train).edges = passed + self._source.way_through(edge, position, orders)
        self._starts.pop(train, None)

    def _hear(self, event: Event) -> None:
        kind, time = event["kind"], event["time"]
        train = event.get("other" if kind in ("couple", "decouple") else "train", "")
        if kind in ("enter", "decouple"):
            self.logs[train] = Log(time, [("enter", "", time)])
        elif kind in ("leave", "couple", "withdrawn"):
            self._leave(train, event)
        elif log := self.logs.get(train):
            _note_event(log, event)
        if kind in ("couple", "decouple") and (log := self.logs.get(event["train"])):
            log.located = False

    def _leave(self, train: str, event: Event) -> None:
        if log := self.logs.get(train):
            _note_event(log, event)
        for listener in self.on_leave:
            listener(train, event)
        for by_train in (self.known, self.logs, self._starts):
            by_train.pop(train, None)


def along(
    edges: Sequence[str], index: int, position: float, stops: Iterable[Stop]
) -> Iterator[tuple[int, Stop]]:
    """Those stops that a train comes to in turn from a point of a route, with their edges."""
    for stop in stops:
        first = index + (stop.end < position - SLACK_M and stop.started is None)
        try:
            index, position = edges.index(stop.edge, first), stop.end
        except ValueError:
            continue
        yield index, stop


def _note_event(log: Log, event: Event) -> None:
    kind, time = event["kind"], event["time"]
    if kind == "halt":
        log.halted, log.halts = time, log.halts + 1
    elif kind in ("resume", "arrive", "depart", "leave") and log.halted is not None:
        log.waited, log.halted = log.waited + time - log.halted, None
    if kind == "arrive":
        log.calls.append(("arrive", event["place"], time))
        log.arrived = time
    elif kind in ("depart", "leave", "moved"):
        log.calls.append(("depart", "", time))
        log.arrived = None
    if kind in ("turn", "moved", "reroute"):
        log.located = False
    if kind == "moved":
        log.moved = True


def _note_call(service: Service, kind: str, place: str, time: float) -> None:
    stops, made = service.stops, service.made
    if kind == "depart":
        while service.made < len(stops) and stops[service.made].started is not None:
            stops[service.made].ended = time
            service.made += 1
        return
    reached = next((n for n in range(made, len(stops)) if stops[n].name == place), None)
    if kind == "enter":
        reached = made if service.opens_with_stop and stops else None
    if reached is None:
        return
    del stops[made:reached]
    stop = stops[made]
    stop.started, service.line = time, stop.line or service.line
    if stop.trip:
        service.parameters["tripId"] = stop.trip
