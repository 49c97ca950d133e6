"""Plans for studying a timetable, of trains that never run. They may overlap."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from math import inf
from operator import attrgetter

from msgspec.structs import replace

from fishplate.sim.core.clock import NS
from fishplate.sim.dynamics.running import brake
from fishplate.sim.studies.keeping_time import Limits
from fishplate.sim.studies.regardless import Regardless
from fishplate.sim.traffic import Dispatcher
from fishplate.sim.traffic.mending import MOST_WORK
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import (
    FREE,
    SAME_S,
    Orders,
    Plan,
    Reservation,
    Schedule,
)
from fishplate.sim.traffic.search import EXACT_WORK, NOBODY, Label, Search
from fishplate.sim.traffic.timing import perform
from fishplate.sim.traffic.tracking import start
from fishplate.sim.train import Train

MENDING_WORK = 100_000
"""It is shared equally among the trains. In a large timetable that is one try for each, and a train
that the first does not bring to time is seldom helped by more."""
_start = attrgetter("start")


class Study:
    """Blocking times by section, and plans that avoid them. No train that it plans is endless."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._control, self.outlook = dispatcher.control, dispatcher.outlook
        self._booked: dict[int, list[Reservation]] = defaultdict(list)
        self._longest: dict[int, float] = defaultdict(float)
        self._gaps, self._empty = _Gaps(self._booked), Schedule()

    def book(self, reservations: Iterable[Reservation]) -> None:
        """Add some blocking times, whatever they overlap."""
        for each in reservations:
            insort(self._booked[each.section], each, key=_start)
            self._longest[each.section] = max(self._longest[each.section], each.end - each.start)
            self._gaps.pop(each.section, None)

    def lift(self, reservations: Iterable[Reservation]) -> None:
        """Take some away again."""
        for each in reservations:
            order = self._booked[each.section]
            del order[order.index(each, bisect_left(order, each.start, key=_start))]
            self._gaps.pop(each.section, None)

    def during(self, section: int, start: float, end: float) -> list[Reservation]:
        """Those of a section that overlap a time."""
        order, start, end = self._booked[section], start + 2 * SAME_S, end - 2 * SAME_S
        last, since = bisect_left(order, end, key=_start), start - self._longest[section]
        if not last or order[last - 1].start < since:
            return []
        return [
            r for r in order[bisect_left(order, since, 0, last, key=_start) : last] if r.end > start
        ]

    def overlaps(self, plan: Plan) -> Iterator[tuple[Reservation, Reservation]]:
        """Each reservation of a plan, with each of another train that it overlaps."""
        for own in plan.reservations:
            for other in self.during(own.section, own.start, own.end):
                if other.train != own.train:
                    yield own, other

    def alone(self, train: Train) -> Plan | None:
        """What a train would do with no other about, if it can run at all."""
        return self._quickest(train, Search(self._empty, self.outlook, train.number))

    def dispatched(self, alone: Mapping[int, Plan]) -> dict[int, Plan]:
        """The dispatcher's plans for some trains, each given as what it would do alone.

        They are taken in turn, as in a run: each when the dispatcher would hear of it, and by rank
        if that is at once. One is left out if with it not all would keep time.
        """
        control, trains = self._control.alone(), self.outlook.trains
        limits = cache(lambda number: Limits(trains[number], alone[number]))
        time = self.outlook.now
        turns = {number: self.outlook.heard_of(trains[number]) / NS for number in alone}
        for number in sorted(alone, key=lambda n: (turns[n], -control.rule.rank(trains[n]))):
            control.planner.full_at -= turns[number] - time  # as if the clock had moved
            time, trial = turns[number], control.trial()
            trial.mender.instant = self.outlook.clock.now, MOST_WORK - MENDING_WORK // len(alone)
            trial.plan([trains[number]])
            trial.mender.queue.clear()
            changed = trial.schedule.plans.items()
            if trial.schedule.peek(number) and all(p and limits(n).are_kept(p) for n, p in changed):
                control.adopt(trial)
            control.planner.full_at = trial.planner.full_at
        return {n: own for n in alone if (own := control.schedule.peek(n))}

    def clear_and_on_time(self, train: Train, alone: Plan) -> Plan | None:
        """A train's quickest way that is clear of all that is booked, if it keeps time."""
        limits = Limits(train, alone)
        search = _InGaps(self._gaps, self.outlook, train, limits)
        plan = self._quickest(train, search, len(alone.stages) + 2 * EXACT_WORK)
        return plan if plan and limits.are_kept(plan) and not any(self.overlaps(plan)) else None

    def least_overlap(self, train: Train, alone: Plan) -> Plan | None:
        """Of the ways on which a train keeps time and waits for nobody, that of least overlap."""
        limits = Limits(train, alone)
        found = Regardless(self.outlook, train, self.during).run(self._first(train), limits)
        return next(filter(limits.are_kept, (_plan(train, alone.origin, f) for f in found)), None)

    def times(self, plan: Plan, marks: Sequence[float]) -> list[tuple[float, float]]:
        """Times and odometer readings: as a train passes some marks, and wherever it moves off."""
        driving, found = self.outlook.driving(plan.train), list[tuple[float, float]]()
        run, passed = 0.0, 0
        for stage in plan.stages:
            move, pace = stage.move, stage.pace
            if not (pace.v or pace.s) or stage.lock > stage.ask + brake(pace).seconds:
                found += [(stage.lock, run)] if move.kind != "park" else []
            if move.kind == "route":
                ahead = marks[passed : bisect_left(marks, run + move.run.length + 1e-3)]
                pace = replace(pace, clears=tuple([at - run for at in ahead]), lags=())
                move = replace(move, run=replace(move.run, clears=(), lags=()))
                times = perform(move, stage.step, pace, stage.ask, stage.lock, driving)[2]
                found += zip(times, ahead, strict=False)
                run, passed = run + move.run.length, passed + len(times)
        return sorted(found)

    def _first(self, train: Train) -> Label:
        node, pace, _ = start(self.outlook, train)
        return Label(node, pace, self.outlook.ready(train), [])

    def _quickest(self, train: Train, search: Search, most_work: float = inf) -> Plan | None:
        found = search.run(first := self._first(train), most_work=most_work)
        return _plan(train, first.node, found) if found else None


class _Gaps(Orders):
    """By section, some reservations cut down so that none overlap, as a search needs them."""

    def __init__(self, booked: Mapping[int, list[Reservation]]) -> None:
        super().__init__(None)
        self._booked = booked

    def __missing__(self, section: int) -> list[Reservation]:
        order = self[section] = [FREE]
        for each in self._booked[section]:
            if each.end > (free := order[-1].end):
                order.append(each if each.start >= free else replace(each, start=free))
        return order


class _InGaps(Search):
    """Keeps clear of what is booked, and drops what would not keep time."""

    def __init__(self, gaps: _Gaps, outlook: Outlook, train: Train, limits: Limits) -> None:
        super().__init__(Schedule(orders=gaps), outlook, train.number)
        self._rule_out = limits.rule_out

    def _try(
        self, label: Label, move: Move, after: Reservation | None
    ) -> tuple[Label | None, Reservation]:
        return (None, NOBODY) if self._rule_out(label, move) else super()._try(label, move, after)

    def _run_free(self, label: Label) -> tuple[Label | None, float]:
        return (None, 0.0) if self._rule_out(label, None) else super()._run_free(label)


def _plan(train: Train, origin: Node, found: Label) -> Plan:
    plan = (schedule := Schedule()).open(train.number, origin)
    schedule.book(plan, found.parts(), found.pace, found.ask)
    return plan
