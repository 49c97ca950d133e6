"""People as the rest of the world sees them."""

from functools import cached_property
from typing import Any

from fishplate.scenarios.model import PersonSpec
from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import NS
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.events import DeadlockCleared, Deadlocked
from fishplate.sim.operations import Railway
from fishplate.sim.operations.notices import (
    AboutToLeave,
    CallBegins,
    CallEnds,
    ReadyToDepart,
    ServiceChanged,
)
from fishplate.sim.people.footways import Footways
from fishplate.sim.people.journeys import Journeys
from fishplate.sim.people.register import Register
from fishplate.sim.people.state import State, StoredPeople, pack, unpack
from fishplate.sim.people.trains import Trains

TRAIN_WIDTH_M = 3.0
MOST_AT_ONCE = 10_000
"""A command adds no larger a crowd in one instant, so as not to hold up a server."""


class People:
    """Everyone in a world. Given a saved ``state`` it sets no alarms: the clock restores those."""

    def __init__(self, rail: Railway, state: StoredPeople | None = None) -> None:
        scenario, clock, trains = rail.scenario, rail.clock, Trains(rail)
        kept = rail.infrastructure.kept
        footways = kept.get(Footways) or kept.setdefault(Footways, Footways(scenario))
        self.crossings = footways.crossings
        saved = State() if state is None else unpack(state)
        self._journeys = Journeys(footways, scenario.people, clock, trains, rail.seed, saved)
        self._streets, self._platforms = self._journeys.streets, self._journeys.platforms
        self._register = Register(self._journeys, footways, clock, trains)
        self._subscribe(rail.bus)
        rail.crossings.connect(self)
        if state is None:
            for spec in scenario.persons:
                self._add(spec)
            for train in rail.fleet.on_track.values():
                if train.duty.station is not None:
                    self._platforms.open_doors(train.id, train.duty.station)

    @cached_property
    def _crossing_numbers(self) -> dict[str, int]:
        return {crossing.id: n for n, crossing in enumerate(self.crossings)}

    def save(self) -> StoredPeople:
        """All that a snapshot needs, but for what is on the clock."""
        return pack(self._journeys.save())

    def rearm(self) -> None:
        """Set its alarms again, for a clock that has been restored with only its reminders."""
        self._journeys.rearm()

    def add(self, spec: PersonSpec) -> str:
        """Add a person or a flow, and return its id."""
        if spec.every is None and (spec.count or 1) > MOST_AT_ONCE:
            raise Refused("limit", f"more than {MOST_AT_ONCE:,} people need 'every' between them")
        self._register.check_new(spec)
        self._add(spec)
        return spec.id

    @property
    def last_departure(self) -> int | None:
        """When the last person sets out; 0 with nobody, and None with an endless flow."""
        return self._register.last_departure

    # The barriers of level crossings

    def request_crossing(self, crossing: int, train: str) -> bool:
        """Close a crossing for a train, and say whether it is clear."""
        self._streets.close(crossing, train)
        return not self._streets.occupied(crossing)

    def release_crossing(self, crossing: int, train: str) -> None:
        """A train has passed a crossing, or no longer wants it."""
        self._streets.open(crossing, train)

    def stands_on(self, crossing: int) -> None:
        """A train that a crossing is closed for is at rest, perhaps for good."""
        self._streets.reconsider(crossing)

    def first_on(self, crossing: int) -> str | None:
        """The id of the first person between a crossing's barriers."""
        persons = self._journeys.state.persons
        return next((persons[number].id for _, number in self._streets.on_crossing(crossing)), None)

    # Reads

    def has_pedestrians(self, crossing: str) -> bool:
        """Whether anyone is between a crossing's barriers."""
        return self._streets.occupied(self._crossing(crossing))

    def blocked_at_dist(self, crossing: str, distance: float, width: float = TRAIN_WIDTH_M) -> bool:
        """Whether anyone on a crossing is in the way of something ``width`` wide.

        That is centred ``distance`` metres along the crossing's footpath.
        """
        persons = self._streets.on_crossing(self._crossing(crossing))
        return any(abs(at - distance) <= width / 2 for at, _ in persons)

    def next_blocking(self, crossing: str, distance: float = 0.0) -> dict[str, Any] | None:
        """The first person on a crossing at or beyond a distance along its footpath."""
        for at, number in self._streets.on_crossing(self._crossing(crossing)):
            if at >= distance:
                return {"person": self._journeys.state.persons[number].id, "distance": at}
        return None

    def describe(self, person: str) -> dict[str, Any]:
        """Everything about one person."""
        return self._register.describe(person)

    def frame(self) -> dict[str, list[Any]]:
        """Columns for everyone who is under way and not on a train."""
        return self._register.frame()

    def passengers(self, train: str) -> int:
        """How many are on board a train."""
        return self._platforms.passengers(train)

    def platforms(self) -> dict[str, int]:
        """How many wait at each station."""
        return self._register.platforms()

    def barriers(self) -> dict[str, bool]:
        """Whether each crossing is closed to people."""
        return {name: self._streets.closed(n) for name, n in self._crossing_numbers.items()}

    def summary(self) -> dict[str, float]:
        """The figures of the run so far. Times are seconds."""
        tally, persons = self._journeys.state.tally, self._journeys.state.persons.values()
        return {
            "departed": tally.departed,
            "arrived": tally.arrived,
            "under_way": len(persons),
            "waiting": sum(self.platforms().values()),
            "on_board": sum(self._platforms.state.loads.values()),
            "stranded": sum(person.stranded is not None for person in persons),
            "boardings": tally.boardings,
            "left_behind": tally.left_behind,
            "mean_journey": tally.journey_ns / (tally.arrived or 1) / NS,
            "max_journey": tally.max_journey_ns / NS,
            "mean_wait": tally.wait_ns / (tally.boardings or 1) / NS,
            "max_wait": tally.max_wait_ns / NS,
        }

    def _subscribe(self, bus: Bus) -> None:
        journeys, platforms = self._journeys, self._platforms
        bus.subscribe(CallBegins, lambda call: platforms.open_doors(call.train.id, call.station))
        bus.subscribe(ReadyToDepart, self._finish_boarding)
        bus.subscribe(CallEnds, lambda call: journeys.train_departed(call.train.id))
        bus.subscribe(AboutToLeave, lambda notice: journeys.train_removed(notice.train.id))
        for change in (ServiceChanged, Deadlocked, DeadlockCleared):
            bus.subscribe(change, lambda _: journeys.services_changed())

    def _finish_boarding(self, notice: ReadyToDepart) -> None:
        notice.train.duty.keep_standing("boarding", self._platforms.ready_at(notice.train.id))

    def _add(self, spec: PersonSpec) -> None:
        self._register.note(self._journeys.add(spec))

    def _crossing(self, name: str) -> int:
        if name not in self._crossing_numbers:
            raise Refused("unknown_crossing", f"there is no level crossing {name!r}")
        return self._crossing_numbers[name]
