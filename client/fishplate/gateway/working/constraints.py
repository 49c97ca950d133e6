"""Keeping SUMO's rail signal constraints.

A train is held at its signal until its foe has passed. If the two go on to share some track, their
order there is given with ``setOrder`` too, so that the dispatcher plans all else around it.
"""

from collections import defaultdict
from math import inf

from fishplate.client import BadArgument, BadState, FishplateError, LimitExceeded, WouldDeadlock
from fishplate.gateway.errors import Unknown, note
from fishplate.gateway.source import Approach, Constraint, Source
from fishplate.gateway.working.blocks import Blocks
from fishplate.gateway.working.services import Services
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.replies import Event

PREDECESSOR, INSERTION_PREDECESSOR, FOE_INSERTION, INSERTION_ORDER, BIDI_PREDECESSOR = range(5)
_REFUSALS: tuple[type[FishplateError], ...] = (BadArgument, BadState, LimitExceeded)


class Constraints:
    """All the constraints, and which trips have passed the signals that they name."""

    def __init__(
        self, sim: SteppedWorld, source: Source, services: Services, blocks: Blocks
    ) -> None:
        self._sim, self._source, self._services, self._blocks = sim, source, services, blocks
        if sim.memory.constraints is None:
            sim.memory.constraints = source.constraints()
        self.all = sim.memory.constraints
        self._passings = sim.memory.passings
        self._waiting: dict[tuple[str, str], list[Constraint]] = defaultdict(list)
        self._waited_for: dict[str, list[Constraint]] = defaultdict(list)
        self._kept: dict[str, int] = {}
        """By foe signal, how many passings are remembered."""
        self._coming: list[tuple[float, Constraint]] | None = None
        """Those whose trains are not yet due, the soonest last. None after any change."""
        self._open: dict[Constraint, object] = {}
        """Those due and not met, with where their trains were at the last try for an order."""
        self._noted: set[str] = set()
        self._serial = 0
        for each in self.all:
            self._enter(each)
        services.on_change.append(self._reconsider)
        services.on_leave.append(self._left)

    # Changing

    def add(self, constraint: Constraint) -> None:
        """Take in a constraint, and give it a serial."""
        if not self._passings:
            for train in self._sim.trains():
                self._services.logs[train].passed = self._services.front(train)[0]
        constraint.serial = self._serial
        self.all.append(constraint)
        self._enter(constraint)
        constraint.met = not self.must_wait(constraint)
        self._sim.changed()

    def deactivate(self, constraint: Constraint) -> None:
        self._lift(constraint)
        constraint.active = False

    def remove(self, constraint: Constraint) -> None:
        self.deactivate(constraint)
        self.all.remove(constraint)
        self._waiting[constraint.signal, constraint.trip].remove(constraint)
        self._waited_for[constraint.foe_signal].remove(constraint)

    def _enter(self, each: Constraint) -> None:
        self._waiting[each.signal, each.trip].append(each)
        self._waited_for[each.foe_signal].append(each)
        self._passings.setdefault(each.foe_signal, {})
        self._kept[each.foe_signal] = max(self._kept.get(each.foe_signal, 1), each.limit)
        self._serial, self._coming = max(self._serial, each.serial + 1), None

    def _lift(self, constraint: Constraint) -> None:
        if constraint.order:
            self._sim.client.set_order(constraint.order[0], [])
            self._sim.changed()
        constraint.order = self._coming = None

    def _reconsider(self, train: str) -> None:
        for each in self.all:
            if each.order and train in each.order[1:] and not each.met:
                self._lift(each)
        self._coming = None

    # Reading

    def must_wait(self, constraint: Constraint) -> bool:
        """As SUMO has it: whether the foe is not among the last trips to have passed its signal."""
        passed = self._passings[constraint.foe_signal].values()
        recent = (trips[-max(constraint.limit, 1) :] for trips in passed)
        return constraint.active and all(constraint.foe not in trips for trips in recent)

    def binding(self, signal: str, train: str) -> list[Constraint]:
        """Those that a train still has to wait for at a signal."""
        if not self.all:
            return []
        own = self._waiting.get((signal, self._services.trip(train)), ())
        return [each for each in own if each.active and not each.met]

    def signals(self) -> set[str]:
        """The signals at which a train that is due may have to wait."""
        return {each.signal for each in self._open}

    def train_of(self, trip: str) -> str | None:
        """The train that runs a trip, unless there is none or it has gone."""
        services = self._services
        train = self._source.trips.get(trip, trip)
        if train not in services.known or trip not in self.trips_of(train):
            renamed = (t for t, s in services.known.items() if s.parameters.get("tripId") == trip)
            train = next(renamed, train)
        try:
            return train if trip in self.trips_of(train) else None
        except Unknown:
            return None

    def trips_of(self, train: str) -> set[str]:
        """A train's present trip, and those to come."""
        service = self._services.of(train)
        later = (stop.trip for stop in service.stops[service.made :] if stop.trip)
        return {self._services.trip(train), *later}

    def approach(self, train: str, trip: str, signal: str) -> Approach | None:
        """The rest of a train's route, if on that it passes a signal as some trip."""
        services = self._services
        index, start = services.on_edge(train)
        service, current = services.of(train), services.trip(train)
        changes = {step: stop.trip for step, stop in services.stops_ahead(train) if stop.trip}
        edges = service.edges
        for step in range(index, len(edges) - 1):
            current = changes.get(step, current)
            if current == trip and self._signal(edges, step) == signal:
                end = self._sim.edges[edges[-1]].length if service.end is None else service.end
                return Approach(edges[index:], start, end, step - index)
        return None

    def _signal(self, edges: list[str], step: int) -> str | None:
        found = self._blocks.at.get((edges[step], edges[step + 1]))
        return found and found[0]

    # In each step

    @property
    def busy(self) -> bool:
        return bool(self._passings)

    def before_step(self) -> None:
        """Give an order to each constraint that has none, once one of its trains is due."""
        if self._coming is None:
            pending = (c for c in self.all if c.active and not c.met)
            self._coming, self._open = [(self._due(each), each) for each in pending], {}
            self._coming.sort(key=lambda pair: (-pair[0], -pair[1].serial))
        while self._coming and self._coming[-1][0] <= self._sim.time:
            self._open[self._coming.pop()[1]] = None
        for each, tried in list(self._open.items()):
            own, foe = self.train_of(each.trip), self.train_of(each.foe)
            if each.met or own is None:
                del self._open[each]
            elif foe is None:
                self._note(each, f"there is no train that runs {each.foe}")
            elif not each.order:
                self._open[each] = [self._services.front(train)[0] for train in (own, foe)]
                if self._open[each] != tried:
                    self._order(each, own, foe)

    def _due(self, each: Constraint) -> float:
        own, foe = self.train_of(each.trip), self.train_of(each.foe)
        return min(self._services.of(train).depart for train in (own, foe or own)) if own else inf

    def _order(self, each: Constraint, own: str, foe: str) -> None:
        mine = self.approach(own, each.trip, each.signal)
        theirs = self.approach(foe, each.foe, each.foe_signal)
        if mine and not theirs:
            self._note(each, f"{each.foe} is not going to pass {each.foe_signal}")
        if mine and theirs and (place := self._source.order_place(mine, theirs, each.serial)):
            try:
                self._sim.client.set_order(place, [foe, own])
            except WouldDeadlock as error:
                self._note(each, str(error))
            except _REFUSALS:  # one of them has been cleared past the place already
                pass
            else:
                each.order = place, foe, own
                self._sim.changed()

    def _note(self, each: Constraint, cause: str) -> None:
        text = f"a constraint may hold {each.trip} at {each.signal} for good: {cause}"
        if text not in self._noted:
            self._noted.add(text)
            note(text)

    def after_step(self) -> None:
        """Note who has passed a signal."""
        for train in self._sim.trains():
            self._pass(train, self._services.front(train)[0])

    def _left(self, train: str, event: Event) -> None:
        if self._passings:
            if event["kind"] == "leave" and not event.get("removed"):
                self._pass(train, len(self._services.of(train).edges) - 1)
            for each in self.all:
                if each.order and train in each.order[1:]:
                    each.order = None
                    self._coming = self._coming if each.met else None

    def _pass(self, train: str, index: int) -> None:
        services = self._services
        log = services.logs[train]
        for step in range(log.passed, index):
            edges = services.of(train).edges
            if (signal := self._signal(edges, step)) in self._passings:
                trips = self._passings[signal].setdefault(edges[step + 1], [])
                trips.append(services.trip(train))
                del trips[: -self._kept.get(signal, 1)]
                for each in self._waited_for[signal]:
                    each.met |= each.foe == trips[-1]
        log.passed = index
