"""A booked timetable as it really runs, and whether one more train changes that."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from math import inf, isclose
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.engine.blocking import BlockLog
from fishplate.engine.studies.booking import DAY_S, Booking
from fishplate.protocol.replies import Event
from fishplate.scenarios.model import TrainSpec
from fishplate.sim import World
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.operations import entry
from fishplate.sim.studies import Claims, same_prospects
from fishplate.sim.traffic import Reservation

STEP_NS = 300 * NS
"""A run is looked at so often."""
BLOCKS_APART = 1000
"""The world is copied after so many blocking times. They take several times as long to run."""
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
        self._booking, world = booking, World(booking.scenario)
        self._events: dict[str, list[Event]] = defaultdict(list)
        self._copies: list[World] = []
        self._claims = Claims(world.rail)
        log, copied = BlockLog(world), 0
        for events in self._run(world):
            for event in events:
                self._events[event["train"]].append(event)
            if len(log) >= copied + BLOCKS_APART:
                self._copies.append(world.copy())
                copied = len(log)
        self._blocks = log.blocks()
        self._last_locked = {block.section: block.locked for block in self._blocks}

    def reservations(self) -> Iterator[Reservation]:
        """Its blocking times as plans count them: from the grant to the next one."""
        as_run = defaultdict(list)
        booking, start = self._booking, self._booking.scenario.start
        rules, sections = booking.scenario.rules, booking.rail.infrastructure.sections
        known = {name: (n, sum(sections.lags([n]))) for n, name in booking.section_names.items()}
        for block in self._blocks:
            section, lag = known[block.section]
            grant = block.locked + rules.route_setting * (block.locked > start)
            end = inf if block.released is None else block.released - rules.release
            yield (r := Reservation(grant, end + lag, section, _AS_RUN, 0, 0))
            as_run[block.train, section].append(r)
        yield from self._claims.reservations(as_run)

    def change_with(self, spec: TrainSpec) -> Change | None:
        """How a run with one more train first differs for another, or that one is first late.

        Nothing can differ before the dispatcher hears of it, or once it has gone and left no trace.
        So only what lies between is run again.
        """
        world, later = self._with(spec)
        since, heard = (
            world.now if world.time > self._booking.scenario.start else -1,
            dict[str, int](),
        )

        def so_far(train: str) -> int:
            before = bisect_right(self._events[train], since / NS, key=itemgetter("time"))
            return heard.get(train, before)

        for events in self._run(world):
            for event in events:
                if (train := event["train"]) in self._events:
                    index = so_far(train)
                    heard[train], known = index + 1, self._events[train][index : index + 1]
                    if not (known and _alike(event, *known)):
                        return Change(train, min(each["time"] for each in (event, *known)))
                elif event["kind"] == "arrive" and (event.get("delay") or 0.0) > ON_ITS_PATH_S:
                    return Change(train, event["time"])
            if later and (copy := later.get(world.now)) and not world.rail.fleet.find(spec.id):
                if same_prospects(world.rail.dispatcher, copy.rail.dispatcher):
                    if not self._switches_matter(world, copy):
                        return None
        missed = (event for train, its in self._events.items() for event in its[so_far(train) :])
        return next((Change(event["train"], event["time"]) for event in missed), None)

    def _switches_matter(self, a: World, b: World) -> bool:
        """Whether a switch that takes time lies otherwise, where trains are still to come."""
        plant, names = a.rail.infrastructure, self._booking.section_names
        ours, theirs = a.rail.interlocking.settings, b.rail.interlocking.settings
        toes = (toe for toe in ours.lies | theirs.lies if ours.leg(toe) != theirs.leg(toe))
        used = (self._last_locked.get(names[plant.switch_section(toe)], -inf) for toe in toes)
        rules = a.scenario.rules
        return bool(rules.switch_time) and max(used, default=-inf) >= a.time - rules.route_setting

    def _with(self, spec: TrainSpec) -> tuple[World, dict[int, World]]:
        """The latest world that a train can be added to unnoticed, and by time those after it."""
        scenario, copies = self._booking.scenario, self._copies
        heard_of = self._booking.rail.dispatcher.outlook.heard_of(self._booking.trial(spec))
        if first := bisect_left(copies, heard_of, key=attrgetter("now")):
            entry.add_source((world := copies[first - 1].copy()).rail, spec)
        else:
            world = World(replace(scenario, trains=(*scenario.trains, spec)))
        return world, {copy.now: copy for copy in copies[first:]}

    def _run(self, world: World) -> Iterator[list[Event]]:
        """Step by step, the events that say when trains are where.

        It ends when nothing is left to happen, or when nothing has been timed for a day.
        """
        until, timed = self._booking.until, max(world.now, world.last_departure or 0)
        while True:
            events = [event for event in world.log if event["kind"] in _TIMED]
            world.log.clear()
            timed = max(timed, world.now) if any("due" in event for event in events) else timed
            yield events
            end = nanoseconds(until) if until < inf else timed + nanoseconds(DAY_S)
            if world.now >= end or world.idle():
                return
            world.advance(min(world.now + STEP_NS, end), bool)


def _alike(a: Event, b: Event) -> bool:
    return a["kind"] == b["kind"] and isclose(a["time"], b["time"], rel_tol=0, abs_tol=UNCHANGED_S)
