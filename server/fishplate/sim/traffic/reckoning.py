"""Timing all plans afresh from their orders alone, in one pass, as far as some time."""

from bisect import bisect_right
from collections.abc import Container
from math import inf

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import Plan, Reservation, Schedule, standing_releases
from fishplate.sim.traffic.timing import Retiming, earliest
from fishplate.track import TOUCH_M


def freed(plan: Plan, stages: int) -> int:
    """How many of a plan's reservations will end if only its first stages are granted."""
    if stages < len(plan.stages):
        made, clears = plan.stages[stages].first, plan.stages[stages].pace.clears
    else:
        made, clears = len(plan.reservations), plan.pace.clears if plan.pace else ()
    return made - len(clears) + bisect_right(clears, TOUCH_M)


class Reckoning(Retiming):
    """Making one times each stage that is asked for by ``until``, after all that it waits for."""

    def __init__(
        self, schedule: Schedule, outlook: Outlook, until: float = inf, astray: Container[int] = ()
    ) -> None:
        super().__init__(schedule, outlook, only=())
        self.until = until
        self.timed: dict[int, int] = {}
        """By train, how many of its stages have their times."""
        self._ended: dict[int, int] = {}
        """The same for the ends of its reservations."""
        queue, behind = list[int](), dict[int, list[int]]()
        for number, train in outlook.trains.items():
            if plan := schedule.peek(number):
                self.timed[number] = self._ended[number] = 0
                if plan.next:
                    if number not in astray:
                        tracking.sync(outlook, schedule, self, train)
                    self._stop(plan := schedule.plan(number), plan.next)
                if plan.stages and (plan.next or plan.stages[0].ask <= until):
                    queue.append(number)
        for number in queue:
            index, plan = self.timed[number], schedule.peek(number)
            assert plan is not None
            stages = plan.stages
            while index < len(stages) and stages[index].ask <= until:
                if (other := self._untimed_before(plan, index)) is not None:
                    behind.setdefault(other, []).append(number)
                    break
                if not index:  # only now is it worth a copy, and asking when it is due
                    stages = (plan := schedule.plan(number)).stages
                    if number not in astray:
                        tracking.sync(outlook, schedule, self, outlook.trains[number])
                self._retime(plan, index)
                index += 1
            if index > self.timed[number]:
                self._stop(plan, index)
                queue += behind.pop(number, ())

    def touch(self, plan: Plan, stage: int) -> None:
        """Nothing, since every stage has its turn anyway."""

    def start(self, reservation: Reservation) -> float:
        """When a reservation begins. Beyond ``until`` that is a guess."""
        known = reservation.stage < self.timed[reservation.train]
        return reservation.start if known else self._guess(reservation.train, reservation.start)

    def end(self, reservation: Reservation) -> float:
        """The same for its end."""
        known = reservation.train < 0 or reservation.index < self._ended[reservation.train]
        return reservation.end if known else self._guess(reservation.train, reservation.end)

    def _guess(self, train: int, old: float) -> float:
        """From its first stage that is not timed, a train is taken to run as it was planned to."""
        plan = self._schedule.peek(train)
        assert plan is not None
        stage = plan.stages[self.timed[train]]
        return max(earliest(stage.move, stage.ask), self.until) + max(old - stage.lock, 0.0)

    def _untimed_before(self, plan: Plan, index: int) -> int | None:
        for own in plan.of_stage(index):
            order = self._schedule.sections[own.section]
            ahead = order[order.index(own) - 1]
            if 0 <= ahead.train != plan.train and ahead.index >= self._ended[ahead.train]:
                return ahead.train
        return None

    def _stop(self, plan: Plan, index: int) -> None:
        """Until a stage is timed, its train is taken to brake for it. It can only do better."""
        self.timed[plan.train], ended = index, len(plan.reservations)
        if index < len(plan.stages):
            stage, ended = plan.stages[index], freed(plan, index)
            if (first := stage.first - len(stage.pace.clears)) < ended:
                ends = standing_releases(stage.pace, stage.ask, stage.ask)
                self.release(plan, plan.reservations[first:ended], ends)
        self._ended[plan.train] = ended
