"""Finding the quickest path for one more train, through the gaps that the others leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil
from operator import attrgetter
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
from fishplate.sim.studies import Study
from fishplate.sim.traffic import Plan, Reservation, Stage
from fishplate.track import track_of

AS_QUICK_S = 0.5
"""A later path must be quicker by more than this."""
AT_A_STOP_S = 2.0
"""A train waits at a stop that it makes anyway, unless another place saves it this much."""
MOST_EDITS = 40
"""Of a program, to book what a plan has its train do. Each may call for another."""
MOST_WORK = 30_000
"""Moves tried, after which a search gives up being exact. That is under half a second."""
HASTE_S = 0.05
"""For each move tried after that, an edit makes up for so much more time lost."""
MARGIN_S = 0.1
MOST_RUNS = 8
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
        return self.plan.stages[_first_route(self.plan, 0)].lock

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
    """Whether every departure was tried that might have given a quicker path."""
    ruled_out: list[tuple[Slot, Change]]
    """The paths that fitted but changed a run, the quickest first."""


@dataclass
class _Queue:
    """Paths that might be the best, each with how often its program has been edited."""

    slots: list[tuple[Slot, int]]
    thorough: bool
    most_work: float


class Gaps:
    """What a day leaves free, both as it is booked and as it is run."""

    def __init__(self, day: Day) -> None:
        self.day, self._booking = day, day.booking
        self._study = Study(day.booking.rail.dispatcher)
        booked = (each for plan in day.plans.values() for each in plan.reservations)
        self._rehearsal = Rehearsal(day.booking)
        self._study.book(_merged(chain(booked, self._rehearsal.reservations())))

    def quickest(self, like: TrainSpec, earliest: float, latest: float, check: bool) -> Outcome:
        """The best path that leaves in a window, for a train like another.

        With ``check``, it is one with which the timetable has been run and has not changed.
        """
        spec, start = _pattern(like, self._booking), self._booking.scenario.start
        plan = self._booking.alone(spec := replace(spec, depart=start))
        if plan is None or is_barred(plan):
            raise BadArgument(f"{like.id} cannot get through even on an empty railway")
        if all(stage.move.stop is None for stage in plan.stages):
            raise BadArgument(f"{like.id} goes nowhere: its program has no drive")
        alone = Slot(spec, plan)
        if latest < alone.depart:
            first = clock_text(alone.depart)
            raise BadArgument(f"{like.id} cannot leave before {first}: the scenario has not begun")
        queue = self._queue(alone, max(earliest, alone.depart), latest)
        ruled_out: list[tuple[Slot, Change]] = []
        while best := self._booked(queue, alone):
            if not (check and (change := self._rehearsal.change_with(best.spec))):
                return Outcome(alone, best, queue.thorough, ruled_out)
            ruled_out.append((best, change))
            if (runs := len(ruled_out)) == MOST_RUNS:
                break
            queue.slots = [each for each in queue.slots if each[0].depart < best.depart - SAME_S]
            if best.depart < latest - SAME_S:
                later = min(best.depart + STEP_S * 2 ** (runs - 1), latest)
                queue.slots += self._queue(alone, later, latest).slots
        return Outcome(alone, None, queue.thorough, ruled_out)

    def _booked(self, queue: _Queue, alone: Slot) -> Slot | None:
        """The quickest train whose own program keeps it clear of all others, so no signal need.

        The quickest so far is edited next. As work mounts, one that is further on is preferred.
        """
        while slots := queue.slots:
            haste = HASTE_S * max(self._study.work - queue.most_work, 0)
            queue.thorough &= not haste
            lost = [slot.seconds - alone.seconds - haste * edits for slot, edits in slots]
            ranks = [round(seconds / (2 * AS_QUICK_S)) for seconds in lost]
            slot, edits = slots.pop(ranks.index(min(ranks)))
            if slot.arrive > self._booking.until or edits > MOST_EDITS:
                continue
            own = self._booking.alone(slot.spec) if _first_wait(slot.plan) is None else None
            if own and not any(self._study.overlaps(own)):
                return Slot(pinning.timed(slot.spec, own), own)
            slots[:0] = [(each, edits + 1) for each in self._edited(slot, own)]
        return None

    def _queue(self, alone: Slot, time: float, latest: float) -> _Queue:
        """The quickest path from each departure at which that can change, until none is quicker.

        If there are too many, they are spread over the window.
        """
        ahead, begun = alone.depart - alone.plan.stages[0].lock, self._study.work
        found, thorough = list[Slot](), True
        while slot := self._fitted(replace(alone.spec, depart=time - ahead), latest):
            later = slot.depart - time
            if later <= SAME_S:
                found.append(slot)
                index = _first_wait(slot.plan)
                if (slot.seconds < alone.seconds + AS_QUICK_S and index is None) or time >= latest:
                    break
                later = self._until_clear(alone, time)
                if index is not None:
                    stage = slot.plan.stages[index]
                    to_spare = self._to_spare(slot.plan, _first_route(slot.plan, 0))
                    later = min(later, to_spare if to_spare >= 1 else stage.lock - stage.ask)
                spent, later = self._study.work - begun, max(later, 1)
                if spent > MOST_WORK * 2 / 3:
                    tries_left = max((MOST_WORK - spent) * len(found) / spent, 1)
                    if (latest - time) / tries_left > later:
                        later, thorough = (latest - time) / tries_left, False
            time = min(float(ceil(min(time + later, latest) - SAME_S)), latest)
        return _Queue([(slot, 0) for slot in found], thorough, begun + MOST_WORK)

    def _until_clear(self, alone: Slot, depart: float) -> float:
        """How much later a train must leave, at the least, for its best way to be clear."""
        shift = depart - alone.depart
        return max(
            (
                other.end - own.start - shift
                for own in alone.plan.reservations
                for other in self._study.during(own.section, own.start + shift, own.end + shift)
            ),
            default=0.0,
        )

    def _to_spare(self, plan: Plan, index: int) -> float:
        """How much of its later waiting a train could do before a stage, and keep its turn."""
        since = plan.stages[index].lock
        waits = [(s.lock, s.lock - s.ask) for s in plan.stages[index + 1 :] if _waits(s)]
        seconds = sum(wait for _, wait in waits)
        for own in (each for each in plan.reservations if each.end > since):
            end = own.end - sum(wait for until, wait in waits if until < own.end)
            for other in self._study.during(own.section, own.start, end + seconds + 1):
                seconds = min(seconds, other.start - end - 1)
        return max(seconds, 0.0)

    def _waiting(self, slot: Slot, index: int) -> Iterator[TrainSpec]:
        """The ways to book the wait before a stage: at the last stop, or where the plan has it."""
        stages = slot.plan.stages
        stop = next((i for i in range(index)[::-1] if stages[i].move.stop is not None), None)
        if stop is not None:
            leaves = _first_route(slot.plan, stop + 1)
            if (seconds := self._to_spare(slot.plan, leaves)) or leaves >= index:
                yield pinning.standing(slot.spec, stages[stop].move, stages[leaves].lock + seconds)
        if (move := stages[index - 1].move).kind == "route" and move.stop is None:
            until = stages[index].lock + self._to_spare(slot.plan, index)
            yield pinning.stopping(
                self._booking.scenario, slot.spec, slot.plan.after(index - 1), until
            )

    def _edited(self, slot: Slot, alone: Plan | None) -> list[Slot]:
        """A path with one more thing booked that only signals had its train do, if that can be.

        That is its first wait or, if it has none, the tracks that it would not take ``alone``.
        """
        if (index := _first_wait(slot.plan)) is not None:
            specs = list(self._waiting(slot, index))
        else:
            specs = [pinning.routed(self._booking.scenario, *slot, alone)] if alone else []
        best: list[Slot] = []
        for spec in specs:
            if best and best[0].arrive < slot.arrive + AT_A_STOP_S:
                break
            new = self._fitted(spec, slot.depart) if spec != slot.spec else None
            if new and not (best and best[0].arrive < new.arrive + AT_A_STOP_S):
                best = [new]
        return best

    def _fitted(self, spec: TrainSpec, leave_by: float) -> Slot | None:
        plan = self._study.in_gaps(self._booking.trial(spec), leave_by)
        slot = Slot(spec, plan) if plan and not is_barred(plan) else None
        return slot if slot and slot.depart <= leave_by + SAME_S else None


def _merged(reservations: Iterable[Reservation]) -> Iterator[Reservation]:
    """For each section, one for each time that it is taken without a break."""
    by_section = defaultdict(list)
    for each in reservations:
        by_section[each.section].append(each)
    for section, taken in sorted(by_section.items()):
        taken.sort(key=attrgetter("start"))
        start, end = taken[0].start, taken[0].end
        for each in taken:
            if each.start > end + 2 * MARGIN_S:
                yield Reservation(start - MARGIN_S, end + MARGIN_S, section, -2, 0, 0)
                start = each.start
            end = max(end, each.end)
        yield Reservation(start - MARGIN_S, end + MARGIN_S, section, -2, 0, 0)


def _pattern(like: TrainSpec, booking: Booking) -> TrainSpec:
    if is_endless(like) or like.auto_drive:
        raise BadArgument(f"{like.id} never arrives, so there is no path to find for it")
    if any(isinstance(order, Couple | Decouple) for order in like.program):
        raise BadArgument(f"{like.id} splits or joins, and a path is for one train")
    lowest = min([0, *(spec.priority for spec in booking.scenario.trains)]) - 1
    like = replace(like, priority=max(lowest, LOWEST_PRIORITY), short_notice=True)
    return pinning.untimed(like, booking.scenario.start)


def _waits(stage: Stage) -> bool:
    return bool(stage.move.sections) and stage.lock > stage.ask + SAME_S


def _first_wait(plan: Plan) -> int | None:
    return next((index for index, stage in enumerate(plan.stages) if _waits(stage)), None)


def _first_route(plan: Plan, index: int) -> int:
    """The stage by which a train moves off, from an index on. If it never does, its last."""
    stages = plan.stages
    return next(
        (i for i in range(index, len(stages)) if stages[i].move.kind == "route"), len(stages) - 1
    )
