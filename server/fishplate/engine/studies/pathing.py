"""Finding the quickest path for one more train, through the gaps that the others leave."""

import gc
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.engine.studies import pinning
from fishplate.engine.studies.booking import Booking, is_endless
from fishplate.engine.studies.day import SAME_S, Day, is_barred
from fishplate.engine.studies.rehearsal import Change, Rehearsal
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.text import clock_text
from fishplate.scenarios.model import Couple, Decouple, Place, TrainSpec
from fishplate.scenarios.programs.steps import Program
from fishplate.sim.studies import Slotting, Taken
from fishplate.sim.traffic import Plan
from fishplate.track import track_of

MARGIN_S = 0.1
"""Where blocking times only touch, rounding decides who is checked. Only a run can tell that."""
MOST_TRIES = 8
"""Ways that cannot be booked, and paths that a run rules out, before there is said to be none."""
STEP_S = 15.0
"""After a path that a run has ruled out, the next is so much later, and twice that each time."""
LOWEST_PRIORITY = -1_000_000


class Slot(NamedTuple):
    """A train, and what it does."""

    spec: TrainSpec
    plan: Plan

    @property
    def depart(self) -> float:
        """When it first moves."""
        return next(stage.lock for stage in self.plan.stages if stage.move.kind == "route")

    @property
    def arrive(self) -> float:
        """When it gets to its last stop."""
        return [stage.arrival for stage in self.plan.stages if stage.move.stop is not None][-1]

    @property
    def seconds(self) -> float:
        """From the one to the other."""
        return self.arrive - self.depart

    def calls(self) -> Iterator[tuple[Place, int, float, float | None]]:
        """For each stop: its place and track, and the times at which it arrives and moves off."""
        steps, stages = Program.of(self.spec.program).steps, self.plan.stages
        for index, stage in enumerate(stages):
            if stage.move.stop is not None and (place := steps[stage.move.stop].place):
                leaving = (each.lock for each in stages[index + 1 :] if each.move.kind == "route")
                track = track_of(stage.move.to.placement.body.front.way)
                yield place, track, stage.arrival, next(leaving, None)


class Outcome(NamedTuple):
    """Of a search for a path."""

    alone: Slot
    """What the train would do on an empty railway."""
    best: Slot | None
    thorough: bool
    """Whether all was tried that might have given a quicker path."""
    ruled_out: list[tuple[Slot, Change]]
    """The paths that fitted but changed a run, the quickest first."""


class Gaps:
    """What a day leaves free, both as it is booked and as it is run."""

    def __init__(self, day: Day) -> None:
        self.day, self._booking, self._rehearsal = day, day.booking, Rehearsal(day.booking)
        booked = (each for plan in day.plans.values() for each in plan.reservations)
        claimed = self._rehearsal.play()
        self._taken = Taken(chain(booked, claimed), 0.0 if self._rehearsal.repeats else MARGIN_S)
        if not self._rehearsal.repeats:
            gc.collect()  # a large world has just been dropped, and no later question should pay

    def quickest(self, like: TrainSpec, earliest: float, latest: float) -> Outcome:
        """The best path that leaves in a window, for a train like another."""
        alone = self._alone(like)
        if latest < alone.depart:
            first = clock_text(alone.depart)
            raise BadArgument(f"{like.id} cannot leave before {first}: the scenario has not begun")
        earliest, thorough = max(earliest, alone.depart), True
        ruled_out: list[tuple[Slot, Change]] = []
        while len(ruled_out) < MOST_TRIES:
            best, exact = self._search(alone, earliest, latest)
            thorough &= exact
            if not (best and (change := self._rehearsal.change_with(*best))):
                return Outcome(alone, best, thorough, ruled_out)
            ruled_out.append((best, change))
            if best.depart > latest - SAME_S:
                break
            earliest = min(best.depart + STEP_S * 2 ** (len(ruled_out) - 1), latest)
        return Outcome(alone, None, thorough, ruled_out)

    def _alone(self, like: TrainSpec) -> Slot:
        """What a train would do on an empty railway, as soon as that begins."""
        spec = replace(_pattern(like, self._booking), depart=self._booking.scenario.start)
        if (plan := self._booking.alone(spec)) is None or is_barred(plan):
            raise BadArgument(f"{like.id} cannot get through even on an empty railway")
        if all(stage.move.stop is None for stage in plan.stages):
            raise BadArgument(f"{like.id} goes nowhere: its program has no drive")
        return Slot(spec, plan)

    def _search(self, alone: Slot, earliest: float, latest: float) -> tuple[Slot | None, bool]:
        """The quickest train whose program keeps it clear of all, and whether that is sure."""
        booking, ahead = self._booking, alone.depart - alone.plan.stages[0].lock
        window, outlook = (earliest - ahead, latest - ahead), booking.study.outlook
        search = Slotting(outlook, self._taken, alone.plan, window, booking.until)
        for way in islice(search, MOST_TRIES):
            with outlook.courses.briefly():
                spec, plan = pinning.pinned(booking, alone.spec, way)
            if plan and self._taken.is_clear(plan):
                return Slot(pinning.timed(spec, plan), plan), search.is_exact
        return None, search.is_exact


def _pattern(like: TrainSpec, booking: Booking) -> TrainSpec:
    if is_endless(like) or like.auto_drive:
        raise BadArgument(f"{like.id} never arrives, so there is no path to find for it")
    if any(isinstance(order, Couple | Decouple) for order in like.program):
        raise BadArgument(f"{like.id} splits or joins, and a path is for one train")
    lowest = min([0, *(spec.priority for spec in booking.scenario.trains)]) - 1
    like = replace(like, priority=max(lowest, LOWEST_PRIORITY), short_notice=True)
    return pinning.untimed(like, booking.scenario.start)
