"""When a train turns out not to be in the way after all: undoing what was planned round it."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from math import inf

from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.extras import Extras
from fishplate.sim.traffic.news import Change, News
from fishplate.sim.traffic.schedule import Reservation
from fishplate.sim.traffic.timing import NOTICED_S
from fishplate.sim.traffic.tracking import SLIGHT_S

LongStands = dict[Reservation, float]
"""Reservations for where trains are to stand so long that others may go round, and since when."""


class Relief:
    """What it finds becomes news."""

    def __init__(self, control: Control, extras: Extras, news: News) -> None:
        self._extras, self._news = extras, news
        self._schedule, self._outlook = control.schedule, control.outlook

    def plan_may_go(self, number: int, meanwhile: Callable[[], object] = bool) -> None:
        """Have the trains looked at that are to wait for one, go round it, or have its switches.

        Give ``meanwhile`` only if no train is half changed, since it lets clients read them.
        """
        plans, outlook, waiting = self._schedule.plans, self._outlook, set[int]()
        if not ((plan := plans[number]) and plan.goes_on):
            return
        for section in {own.section: None for own in plan.reservations}:
            meanwhile()
            order = self._schedule.sections[section]
            for own, later in pairwise(order):
                if own.train == number != later.train:
                    if waits := later.start < own.end + NOTICED_S:
                        waiting.add(later.train)
                    preset = order[1].train == number and outlook.plant.sections.is_junction(
                        section
                    )
                    self._news.of_sections([section] if waits or preset else [])
        for other in outlook.trains.values():
            if theirs := plans[other.number]:
                if other.number in waiting or number in (theirs.avoided or ()):
                    theirs.disturbed = inf
                    self._news.of_train(other, Change.TIMES)

    def long_stands(self, numbers: Iterable[int]) -> LongStands:
        """Those of some trains. A plan made during a stand begins only at the end of that."""
        now = self._outlook.now
        return {
            own: own.start if own.start <= now else plan.made
            for plan in filter(None, map(self._schedule.peek, numbers))
            for own in plan.held_before(plan.next)
            if own.end > now + SLIGHT_S
        }

    def compare(self, before: LongStands) -> None:
        """Act on those of some stands that now end far sooner."""
        orders = self._schedule.sections
        if cut_short := [old for old in before if orders[old.section][0].end < old.end - SLIGHT_S]:
            since = min(before[old] for old in cut_short)
            self._extras.unaware(lambda control: control.think_again(since))
            self._news.of_sections([old.section for old in cut_short])
