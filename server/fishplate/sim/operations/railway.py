"""The railway: all the parts of a world but its people, wired together."""

from typing import Any

from fishplate.scenarios.model import Scenario
from fishplate.scenarios.programs.itinerary import Itinerary, Placement
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock
from fishplate.sim.core.memo import Memo
from fishplate.sim.diagnosis.causes import Causes
from fishplate.sim.diagnosis.deadlocks import Deadlocks
from fishplate.sim.diagnosis.watch import Watch
from fishplate.sim.infrastructure import Infrastructure
from fishplate.sim.interlocking import Interlocking
from fishplate.sim.operations.books import DisruptionBook, Meeting
from fishplate.sim.operations.sign_book import SignBook
from fishplate.sim.operations.sources import Sources
from fishplate.sim.operations.tally import Tally
from fishplate.sim.traffic import Dispatcher
from fishplate.sim.train import Fleet, Train
from fishplate.track import Point


class Railway:
    """Each part owns its state. The optional arguments are for a railway from a snapshot."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        now: int,
        *,
        next_number: int = 0,
        revision: int = 0,
        sources: Sources | None = None,
        tally: Tally | None = None,
        disruptions: DisruptionBook | None = None,
        connections: dict[int, Meeting] | None = None,
    ) -> None:
        self.scenario, self.network, self.seed = scenario, scenario.network, seed
        self.infrastructure = Infrastructure.of(scenario)
        self.clock = clock = Clock(now)
        self.bus = bus = Bus(clock)
        self.fleet = fleet = Fleet(clock, next_number)
        self.interlocking = interlocking = Interlocking(self.infrastructure, clock, bus, fleet)
        self.waits, self.crossings = interlocking.waits, interlocking.crossings
        self.deadlocks = Deadlocks(bus, fleet)
        self.causes = Causes(clock, fleet, interlocking, self.deadlocks)
        self.disruptions, self.connections = disruptions or DisruptionBook(), connections or {}
        active = self.disruptions.active
        self.dispatcher = Dispatcher(clock, bus, fleet, interlocking, self.deadlocks, active)
        self.watch = Watch(clock, bus, fleet, interlocking, self.causes, self.deadlocks)
        self.signs = SignBook()
        self.sources = sources or Sources()
        self.tally = tally or Tally()
        self.tally.follow(bus)
        self.revision = revision
        """Rises whenever ``getNetwork`` would give another answer."""
        self.memo: Memo[object, Any] = Memo()

    def revise(self) -> None:
        """Note a change to what ``getNetwork`` describes."""
        self.revision += 1

    def itinerary(self, program: Program) -> Itinerary:
        """One itinerary for all trains with the same program."""
        known: Itinerary | None = self.memo.get(program)
        return known or self.memo.keep(program, Itinerary(self.scenario, program))

    def partner_of(self, train: Train) -> Train | None:
        """The train that one is to couple to, if that is there."""
        partner = train.duty.partner
        return None if partner is None else self.fleet.by_number.get(partner)

    def point(self, train: Train) -> Point:
        """Where a train is now."""
        return train.point(self.network, train.motion.state(self.clock.now)[0])

    def placement(self, train: Train) -> Placement:
        """How a train stands now."""
        return train.placement(self.network, train.motion.state(self.clock.now)[0])
