"""A booked timetable as it really runs, and whether one more train changes that."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from math import inf, isclose
from operator import sub
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.engine.blocking import BlockLog
from fishplate.engine.studies.booking import DAY_S, Booking
from fishplate.engine.studies.day import SAME_S
from fishplate.protocol.replies import Event
from fishplate.scenarios.model import TrainSpec
from fishplate.sim import World
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.operations import entry
from fishplate.sim.studies import Claims
from fishplate.sim.traffic import Plan, Reservation

STEP_NS = 300 * NS
"""A run is looked at so often."""
FEW_BLOCKS = 2000
"""So many blocking times are run in about a fifth of a second."""
UNCHANGED_S = 1e-3
"""Only times count. Another train may be given another platform."""
ON_ITS_PATH_S = 2.0
"""A plan is this accurate."""
_TIMED = ("enter", "depart", "arrive", "pass", "halt", "resume", "leave")
_AS_RUN = -2
"""The train of a reservation that is taken from a run."""


class Change(NamedTuple):
    """A train does not do what it should at some time."""

    train: str
    time: float


class Rehearsal:
    """A run in which nothing goes wrong."""

    def __init__(self, booking: Booking) -> None:
        self._booking = booking
        self._events: dict[str, list[Event]] = defaultdict(list)
        self.repeats = True
        """Whether every path is tried in a run: if that is quick, or plans cannot tell."""

    def play(self) -> Iterator[Reservation]:
        """Make the run, and give all that an extra must keep clear of to leave it as it is."""
        booking = self._booking
        world, as_run = World(booking.scenario), defaultdict(list)
        claims, log = Claims(world.rail), BlockLog(world)
        for event in self._run(world):
            self._events[event["train"]].append(event)
        self.repeats = len(log) <= FEW_BLOCKS or not booking.is_all_planned
        rules, sections = booking.scenario.rules, booking.rail.infrastructure.sections
        known = {name: (n, sum(sections.lags([n]))) for n, name in booking.section_names.items()}
        for block in log.blocks():  # as plans count them: from one grant to the next
            section, lag = known[block.section]
            grant = block.locked + rules.route_setting * (block.locked > booking.scenario.start)
            end = inf if block.released is None else block.released - rules.release + lag
            as_run[block.train, section].append(Reservation(grant, end, section, _AS_RUN, 0, 0))
        return chain(*as_run.values(), claims.reservations(as_run))

    def change_with(self, spec: TrainSpec, plan: Plan) -> Change | None:
        """How a run with one more train first differs for another, or that one is first late.

        That train has a plan which is clear of all that ``play`` gave. If it stays on the track it
        becomes an obstacle, and then no train is granted a switch in advance.
        """
        leaves = plan.stages[-1].move.kind == "leave"
        if not self.repeats and leaves and self._keeps_alone_to(spec, plan):
            return None
        scenario, due = self._booking.scenario, {k: iter(v) for k, v in self._events.items()}
        for event in self._run(World(replace(scenario, trains=(*scenario.trains, spec)))):
            if (train := event["train"]) in due:
                if not ((known := next(due[train], None)) and _alike(event, known)):
                    return Change(train, min(event["time"], (known or event)["time"]))
            elif event["kind"] == "arrive" and (event.get("delay") or 0.0) > ON_ITS_PATH_S:
                return Change(train, event["time"])
        return next((Change(each["train"], each["time"]) for each in chain(*due.values())), None)

    def _keeps_alone_to(self, spec: TrainSpec, plan: Plan) -> bool:
        world = World.empty(self._booking.scenario)
        stops = [stage.arrival for stage in plan.stages if stage.move.stop is not None]
        entry.add_source(world.rail, spec)
        with world.rail.dispatcher.outlook.courses.briefly():
            world.advance(nanoseconds(stops[-1] + 1), bool)
        times = [event["time"] for event in world.log if event["kind"] == "arrive"]
        return len(times) == len(stops) and max(map(abs, map(sub, times, stops))) < SAME_S

    def _run(self, world: World) -> Iterator[Event]:
        """The events that say when trains are where.

        It ends when nothing is left to happen, or when nothing has been timed for a day.
        """
        until, timed = self._booking.until, max(world.now, world.last_departure or 0)
        while True:
            events = [event for event in world.log if event["kind"] in _TIMED]
            world.log.clear()
            timed = max(timed, world.now) if any("due" in event for event in events) else timed
            yield from events
            end = nanoseconds(until) if until < inf else timed + nanoseconds(DAY_S)
            if world.now >= end or world.idle():
                return
            world.advance(min(world.now + STEP_NS, end), bool)


def _alike(a: Event, b: Event) -> bool:
    return a["kind"] == b["kind"] and isclose(a["time"], b["time"], rel_tol=0, abs_tol=UNCHANGED_S)
