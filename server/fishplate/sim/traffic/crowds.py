"""Planning a crowd of trains with no booked times, which mending in small groups cannot improve.

After a delay that has spread through it, the trains that have yet to enter give up their plans.
Those on the track close up and look for better ways, in the order in which they would finish. Then
the others are planned behind them, short journeys first. The schedule is sound after every train,
so this may take many instants.
"""

from collections.abc import Collection
from functools import partial

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.planner import Planner
from fishplate.sim.traffic.schedule import Plan, Schedule, Stage
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.train import Train

LEAST_CROWD, LEAST_SHARE = 8, 0.05
"""So many trains, and such a share of all, must be far off their plans. Else mending copes."""
SHORT_FIRST = 2.0
"""What a second of running to its first stop counts, against one of being due later. Letting short
journeys go first cuts a crowd's mean journey by about a tenth."""
FAR_OFF_S = 120.0
"""Less than this gains no more than the luck of a new plan."""
QUEUEING = 0.25
"""A train that is to wait for less of its time than this has little to gain from a new order."""
WAITED_OUTSIDE = 1.0, 0.5
"""The shares of its waiting that a train is tried with before it enters. More gain nothing."""
EXACT_WORK = 300
"""As in ``search``. Here nothing is mended afterwards, and this shortens journeys by about 2 %."""


class Crowd:
    """Trains with booked times are left out, since one plan after another would not keep those."""

    def __init__(self, schedule: Schedule, planner: Planner) -> None:
        self._schedule, self._planner, self._outlook = schedule, planner, planner.outlook
        self.left: list[int] = []
        """The trains that are still to be planned, the next last."""

    def turn(self, train: Train) -> float:
        """Sorts a crowd that has yet to enter into the order in which to plan it."""
        ready = self._outlook.ready(train)
        if train.on_track or train.duty.itinerary.program.is_timed:
            return ready
        entered = tracking.start(self._outlook, train)[0].move(0).to
        entered.explore()
        return ready + SHORT_FIRST * (entered.twin or entered).to_go

    def begin(self, disturbed: Collection[int], asking: Train | None = None) -> None:
        """Start, if enough of some trains are far off their plans. One that is asking keeps its."""
        schedule, trains = self._schedule, self._outlook.trains
        upset = (p for p in map(schedule.peek, disturbed) if p and p.disturbed >= FAR_OFF_S)
        far_off = sum(self._is_free(plan) and _is_queueing(plan) for plan in upset)
        if far_off < max(LEAST_CROWD, LEAST_SHARE * len(trains)):
            return
        plans = [plan for plan in map(schedule.peek, trains) if plan and self._is_free(plan)]
        lowest = min((trains[plan.train].controls.priority for plan in plans), default=0)
        retiming = Retiming(schedule, self._outlook)
        entering = [trains[n] for n in self.left if n in trains and not schedule.peek(n)]
        under_way = sorted((plan for plan in plans if plan.next), key=_end, reverse=True)
        for train in (trains[plan.train] for plan in plans if not plan.next):
            if train is not asking and train.controls.priority == lowest:
                schedule.drop(train.number)
                entering.append(train)
        for plan in under_way:
            tracking.sync(self._outlook, schedule, retiming, trains[plan.train])
        entering.sort(key=self.turn, reverse=True)
        self.left = [train.number for train in entering] + [plan.train for plan in under_way]
        self._close_up(retiming)

    def go_on(self) -> None:
        """Plan the next train."""
        schedule, draft, planner = self._schedule, self._schedule.draft(), self._planner
        if (train := self._outlook.trains.get(self.left.pop())) is None:
            return
        if (old := schedule.peek(train.number)) is None:
            if not train.on_track and self._outlook.needs_plan(train):
                self._enter_late(train)
            return
        if self._is_free(old) and planner.plan(draft, train, None, old.origin.course):
            if _end(draft.plan(train.number)) < _end(old) - NOTICED_S:
                draft.commit()
        if not (self.left and schedule.peek(self.left[-1])):
            self._close_up(Retiming(schedule, self._outlook))

    def _enter_late(self, train: Train) -> None:
        """Plan a train to do its waiting before it enters, as far as that gets it through as soon.

        There it is in nobody's way, and can give up its turn again after the next delay.
        """
        schedule, number = self._schedule, train.number
        plan_on = partial(self._planner.plan, train=train, goal=None, exact_work=EXACT_WORK)
        if plan_on(best := schedule.draft(), course=None):
            plan = best.plan(number)
            waits = _waits(plan.stages[1:])
            for share in WAITED_OUTSIDE if waits >= FAR_OFF_S else ():
                later, since = schedule.draft(), plan.stages[0].lock + share * waits
                if plan_on(later, course=plan.origin.course, since=since):
                    if _end(later.plan(number)) <= _end(plan) + NOTICED_S:
                        best = later
                        break
            best.commit()

    def _is_free(self, plan: Plan) -> bool:
        timed = self._outlook.trains[plan.train].duty.itinerary.program.is_timed
        return plan.complete and plan.goes_on and not (timed or plan.origin.course.gates)

    def _close_up(self, retiming: Retiming) -> None:
        schedule = self._schedule
        plans = [schedule.plan(n) for n in self._outlook.trains if schedule.peek(n)]
        for plan in plans:
            for index, _ in schedule.waits(plan):
                retiming.touch(plan, index)
        self._planner.spend(retiming.run())
        for plan in filter(self._is_free, plans):
            plan.disturbed = 0.0


def _is_queueing(plan: Plan) -> bool:
    stages = [stage for stage in plan.stages[plan.next :] if stage.move.sections]
    return bool(stages) and _waits(stages) >= QUEUEING * (stages[-1].arrival - stages[0].ask)


def _waits(stages: list[Stage]) -> float:
    return sum([stage.lock - stage.ask for stage in stages if stage.move.sections])


def _end(plan: Plan) -> float:
    return plan.stages[-1].ask
