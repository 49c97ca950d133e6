"""The track that an extra must keep off, besides that which other trains use, to go unnoticed.

Others are planned without an extra for as long as none of their plans overlaps its own. So it must
be clear of every plan that they ever have.

It can still cut short what a train is granted in advance. That train then asks more often, which
matters on a leg where asking has it reviewed, or where its plan is worked on. There the extra must
keep off a section from the moment that it is granted in advance.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from fishplate.sim.core.clock import NS
from fishplate.sim.core.events import Arrived
from fishplate.sim.interlocking.lock_reports import Granted, LockReport
from fishplate.sim.operations import Railway
from fishplate.sim.traffic.schedule import Reservation, Schedule, Stage
from fishplate.sim.traffic.tracking import is_on_time

AsRun = Mapping[tuple[str, int], Sequence[Reservation]]
"""By train and section, blocking times in order."""


@dataclass
class _Leg:
    """A train's run from one stop to the next."""

    train: str
    in_advance: dict[int, float] = field(default_factory=dict)
    """By section, when it was first granted so."""
    worked_on: bool = False
    stages: list[Stage] | None = None
    """Once it has arrived, what it was planned to do. None if that plan was disturbed."""


class Claims:
    """Watches a run from now on, while its locks are reported. It changes nothing."""

    def __init__(self, rail: Railway) -> None:
        self._rail, self._planned = rail, set[Reservation]()
        self._legs, self._under_way = list[_Leg](), dict[str, _Leg]()
        self._note_plans(rail.dispatcher.schedule)
        rail.dispatcher.extras.witness = self._worked_on
        rail.bus.subscribe(LockReport, self._granted)
        rail.bus.subscribe(Arrived, self._arrived)

    def reservations(self, as_run: AsRun) -> Iterator[Reservation]:
        """All of them so far, in no order."""
        yield from self._planned
        for leg in self._legs:
            ahead = {}
            for section, since in leg.in_advance.items():
                used = (each for each in as_run.get((leg.train, section), ()) if each.end > since)
                if own := next(used, None):
                    ahead[section] = Reservation(since, own.start, section, own.train, 0, 0)
            if leg.worked_on or leg.stages is None or not _keeps_to(leg.stages, ahead):
                yield from (each for each in ahead.values() if each.start < each.end)

    def _leg(self, train: str) -> _Leg:
        if train not in self._under_way:
            self._legs.append(leg := _Leg(train))
            self._under_way[train] = leg
        return self._under_way[train]

    def _note_plans(self, schedule: Schedule) -> None:
        for plan in filter(None, schedule.plans.values()):
            self._planned.update(plan.reservations)

    def _worked_on(self, draft: Schedule) -> None:
        self._note_plans(draft)
        for number in draft.plans:
            if (train := self._rail.fleet.by_number.get(number)) and train.on_track:
                self._leg(train.id).worked_on = True

    def _granted(self, report: LockReport) -> None:
        train, grant = report.train, report.change
        if isinstance(grant, Granted) and grant.asked < grant.until:
            known, now = self._leg(train.id).in_advance, self._rail.clock.now / NS
            for _, section, _ in train.path.locks(grant.asked, grant.until, 0.0):
                known.setdefault(section, now)

    def _arrived(self, event: Arrived) -> None:
        leg, train = self._under_way.pop(event.train, None), self._rail.fleet.on_track[event.train]
        plan = self._rail.dispatcher.schedule.peek(train.number)
        if leg and plan and not plan.disturbed:
            back = (plan.stages[index] for index in reversed(range(plan.next)))
            leg.stages = [next(back), *takewhile(lambda stage: stage.move.stop is None, back)]


def _keeps_to(stages: list[Stage], ahead: Mapping[int, Reservation]) -> bool:
    """Whether a train would have asked on time for each junction that it had in advance."""
    for stage in stages:
        if stage.move.at_junction and all(section in ahead for section in stage.move.sections):
            if not is_on_time(stage, max(ahead[section].end for section in stage.move.sections)):
                return False
    return True
