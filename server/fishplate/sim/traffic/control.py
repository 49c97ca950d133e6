"""Keeping the schedule true and good as things happen: new trains, holds, obstacles, lateness."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import inf

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.crowds import LEAST_CROWD
from fishplate.sim.traffic.mending import MOST_WORK, Mender
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.planner import PURSE, Goal, Planner, goal_of
from fishplate.sim.traffic.reckoning import Reckoning
from fishplate.sim.traffic.rules import Rule
from fishplate.sim.traffic.schedule import Reservation, Schedule
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.traffic.untangling import Untangler
from fishplate.sim.train import Train

STANDS_S = [60.0 * 2**doublings for doublings in range(11)]
"""From a headway to most of a day."""


class Control:
    """Owns a schedule. It tells nobody: what it has changed is in ``schedule.changed``."""

    def __init__(self, outlook: Outlook, rule: Rule, schedule: Schedule) -> None:
        self.outlook, self.rule, self.schedule = outlook, rule, schedule
        self.planner = Planner(outlook)
        self.mender = Mender(self.schedule, self.planner, rule, self._sync)
        self.untangler = Untangler(self.planner)
        self.live = self.untangler.live
        self.disturbed: dict[int, None] = {}
        """The trains whose waits have changed since the dispatcher last looked."""
        self.untimed = False
        """Whether orders have been changed without times. Granting needs none, but searches do."""

    def trial(self, draft: Schedule | None = None) -> "Control":
        """A copy that works on a draft, and that can be dropped or adopted."""
        trial = Control(self.outlook, self.rule, draft or self.schedule.draft())
        trial._take_over(self)
        trial.retime()
        return trial

    def retime(self, astray: Sequence[int] = ()) -> None:
        """Have the times agree with the orders again. Some trains may be off their plans."""
        if self.untimed:
            self.untimed = False
            Reckoning(self.schedule, self.outlook, astray=astray)

    def alone(self) -> "Control":
        """One with an empty schedule, to see what a train would do with no other about."""
        return Control(self.outlook, self.rule, Schedule())

    def adopt(self, trial: "Control") -> None:
        """Be as a trial is."""
        trial.schedule.commit()
        self.disturbed.update(trial.disturbed)
        self._take_over(trial)

    def plan(self, trains: Iterable[Train], *, in_turn: bool = False, alone: bool = False) -> None:
        """Plan some trains anew: those on the track first, by rank and time or ``in_turn``.

        With ``alone``, a trial is left useless as soon as other trains would lose their plans.
        """
        self.retime()
        schedule, planner, trains = self.schedule, self.planner, list(trains)
        if not in_turn and len(trains) > 1:
            crowded = self.rule.replans_crowds and len(trains) >= LEAST_CROWD
            turn = self.mender.crowd.turn if crowded else self.outlook.ready
            trains.sort(key=lambda train: (-self.rule.rank(train), turn(train), train.number))
        standing = [train for train in trains if train.on_track]
        entering = [train for train in trains if not train.on_track]
        for train in trains:
            self.live.pop(train.number, None)
        for train in standing:
            planner.stand(schedule, train)
        for train in entering:
            schedule.drop(train.number)
        planned = self._to_time(standing)
        planned |= self._one_by_one([train for train in standing if train not in planned])
        for train in standing:
            if train not in planned and not self._ahead_of_followers(train):
                if alone:
                    return
                stopped = self.untangler.clear_the_way(schedule, train)
                standing += [other for other in stopped if other not in standing]
                for other in stopped:
                    self.live.pop(other.number, None)
        self._one_by_one([train for train in standing if not schedule.plan(train.number).goes_on])
        for train in standing:
            if train.on_track and not schedule.plan(train.number).goes_on:
                self.renew(train)
        self._mend(standing, replan=False)
        lowest = min(map(self.rule.rank, entering), default=0)
        for left, train in enumerate(filter(self._finite, entering), -len(entering)):
            with planner.working_for(train):
                planner.plan(schedule, train, None, None)
            affordable = planner.share_left * PURSE >= -left * MOST_WORK
            affordable |= planner.is_booked_ahead(train)
            if affordable or self.rule.rank(train) > lowest or self.mender.outranks(train):
                self._mend([train], replan=False)
        if self.outlook.precedences.by_gate:
            self._close_up(trains)

    def plan_in_turn(self, trains: Sequence[Train]) -> None:
        """Give new plans to some trains that have one. They may hold each other up, and others."""
        if all((plan := self.schedule.peek(train.number)) and plan.complete for train in trains):
            for train in trains:
                self._sync(train)
            if draft := self.mender.reinsert(trains, 1.0, afresh=True):
                draft.commit()
                self._close_up(trains)

    def shortened(self, train: Train) -> bool:
        """Plan a train that has lost authority to where its plan ended, if that can be done."""
        old, draft = self.schedule.plans[train.number], self.schedule.draft()
        if old and self.planner.plan(draft, train, goal_of(old), old.origin.course):
            draft.commit()
            return True
        return False

    def renew(self, train: Train) -> None:
        """Extend a plan that does not finish its course, and is running out or is not there."""
        self.retime()
        schedule, planner = self.schedule, self.planner
        plan = schedule.plans[train.number]
        if plan is None or not plan.stages:
            planner.stand(schedule, train)
            plan = schedule.plan(train.number)
        course = plan.origin.course
        endless, extended = course.is_endless(plan.end.index), False
        if not endless or train.number in self.live:
            extended = planner.extend(schedule, train, (plan.end, course.lap) if endless else None)
        elif train.on_track and self.untangler.has_many(schedule):
            berth = partial(self.untangler.is_berth, schedule)
            extended = not berth(plan.end) and planner.extend(schedule, train, berth)
        if extended:
            self._mend([train], replan=False)
        else:
            self._mend(self.untangler.move_on(schedule, train))

    def get_round(self, train: Train) -> None:
        """Keep an endless program running, if it can do without what its plan waits for."""
        self.retime()
        draft = self.schedule.draft()
        shortened = self.untangler.drop_the_far_future(draft)
        if moved := self.untangler.move_on(draft, train, at_once=True):
            draft.commit()
            for number in shortened if self.untangler.has_many(self.schedule) else ():
                self.live.pop(number, None)  # where they now end is no place to come back to
            self._mend(moved)

    def review(self, train: Train, *others: Train) -> None:
        """Take in where some trains are, and mend the plans of the first and of those delayed."""
        if self.untimed and self.rule.keeps_order:
            return
        self.retime()
        retiming = Retiming(self.schedule, self.outlook)
        for each in (train, *others):
            if self.schedule.plans[each.number]:
                tracking.sync(self.outlook, self.schedule, retiming, each)
        retiming.run()
        self.disturbed.update(retiming.disturbed)
        causes = {each.number for each in (train, *others)}
        delayed = [number for number, cause in retiming.delayed.items() if cause in causes]
        if self.rule.replans_crowds:
            self.mender.crowd.begin(retiming.disturbed, train)
        self._mend_upset([train.number, *delayed])

    def revise(self, sections: Sequence[int]) -> None:
        """Take in that something has come on to some sections, or has gone unexpectedly."""
        schedule, is_far = self.schedule, self.outlook.is_far
        self.mender.go_round(self.due_on(sections))
        retiming = self._retime(due := self.due_on(sections))
        barred = (old for old in due if is_far(old.start))
        if not all(is_far(schedule.plan(old.train).stages[old.stage].lock) for old in barred):
            self.think_again(0.0)
        if self.rule.replans_crowds:
            self.mender.crowd.begin(retiming.disturbed)
        self.mender.consider(self.mender.straighten(set(sections)))
        self._mend_upset(dict.fromkeys(each.train for each in due))

    def think_again(self, since: float) -> None:
        """Plan anew the trains yet to enter whose plans were made since some time.

        Others have turned out to go far sooner than those allowed for, and would wait for them.
        """
        self.retime()
        schedule, trains = self.schedule, self.outlook.trains
        plans = [plan for plan in map(schedule.peek, trains) if plan and plan.complete]
        plans = [p for p in plans if p.made >= since and not (p.next or p.origin.course.gates)]
        behind = [r for p in plans for r in schedule.close_behind(p, p.reservations, NOTICED_S)]
        for plan in plans:
            schedule.drop(plan.train)
        self._retime(later for later in behind if schedule.peek(later.train))
        again, now = (trains[plan.train] for plan in plans), self.outlook.now
        self.plan(train for train in again if not self.outlook.was_far_off(train, now))

    def go_on_mending(self) -> None:
        """Do what an earlier instant had no time for."""
        self.retime()
        self.mender.work()

    def due_on(self, sections: Sequence[int]) -> list[Reservation]:
        """The reservations of some sections that are still to be granted."""
        orders = self.schedule.sections
        return [each for section in dict.fromkeys(sections) for each in orders[section][1:]]

    def _retime(self, reservations: Iterable[Reservation]) -> Retiming:
        retiming = Retiming(self.schedule, self.outlook)
        for reservation in reservations:
            retiming.touch(self.schedule.plan(reservation.train), reservation.stage)
        retiming.run()
        self.disturbed.update(retiming.disturbed)
        return retiming

    def _mend_upset(self, numbers: Iterable[int]) -> None:
        """Look for better plans for those of some trains that are far enough off their own."""
        upset = []
        for number in numbers:
            if plan := self.schedule.plans[number]:
                if self.mender.is_upset(plan):
                    train = self.outlook.trains[number]
                    if self.outlook.was_far_off(train, self.outlook.now):
                        self.schedule.drop(number)
                    else:
                        upset.append(train)
                plan.disturbed = 0.0
        self._mend(upset)

    def _mend(self, trains: list[Train], *, replan: bool = True) -> None:
        self.mender.consider(trains, replan=replan)
        self.mender.work()

    def _close_up(self, trains: Iterable[Train]) -> None:
        """Retime the trains that were planned to wait at a gate for one that had no plan yet."""
        gates = {gate.number for t in trains for gate in self.outlook.precedences.gates(t.number)}
        self._retime(r for gate in sorted(gates) for r in self.schedule.sections[gate][1:])

    def _take_over(self, other: "Control") -> None:
        for own, theirs in (
            (self.live, other.live),
            (self.untangler.given_up, other.untangler.given_up),
            (self.untangler.blockers, other.untangler.blockers),
        ):
            own.clear()
            own.update(theirs)  # type: ignore[arg-type]
        self.planner.full_at, self.untimed = other.planner.full_at, other.untimed
        self.mender.queue, self.mender.instant = dict(other.mender.queue), other.mender.instant
        self.mender.crowd.left = other.mender.crowd.left[:]
        self.mender.unhurried = other.mender.unhurried

    def _sync(self, train: Train) -> None:
        retiming = Retiming(self.schedule, self.outlook)
        tracking.sync(self.outlook, self.schedule, retiming, train)
        retiming.run()
        self.disturbed.update(retiming.disturbed)

    def _finite(self, train: Train) -> bool:
        plan = self.schedule.plans[train.number]
        node = plan.origin if plan else tracking.start(self.outlook, train)[0]
        return not node.course.is_endless(node.index)

    def _has_booked_times(self, train: Train) -> bool:
        return train.duty.itinerary.program.is_timed and self._finite(train)

    def _goes_by_itself(self, train: Train) -> bool:
        """Among many, an endless program is first planned to a berth, which disturbs no other."""
        return self._finite(train) or self.untangler.has_many(self.schedule)

    def _goal(self, schedule: Schedule, train: Train) -> Goal:
        return None if self._finite(train) else partial(self.untangler.is_berth, schedule)

    def _to_time(self, trains: list[Train]) -> set[Train]:
        """Plan together those of some standing trains that have booked times, or else none.

        Each counts on the others to move off. One at a time, it would be sent round them all day.
        """
        timed = [*filter(self._has_booked_times, trains)]
        if len(timed) < 2:
            return set()
        draft, planner = self.schedule.draft(), self.planner
        for train in timed:
            planner.stand(draft, train, until=self.outlook.ready(train))
        for train in timed:
            if not planner.plan(draft, train, None, None):
                planner.stand(draft, train, until=self.outlook.ready(train))
                if not planner.push(draft, train, None, lambda _: 1.0, PURSE):
                    return set()
        draft.commit()
        return set(timed)

    def _one_by_one(self, trains: list[Train]) -> set[Train]:
        """Plan what can be planned of some standing trains, each after those in its way."""
        planned: set[Train] = set()
        waiting_for: dict[int, list[Train]] = {}
        queue = [train for train in trains if self._goes_by_itself(train)]
        for train in queue:
            if train not in planned:
                draft = self.schedule.draft()
                if self.planner.plan(draft, train, self._goal(draft, train), None):
                    draft.commit()
                    planned.add(train)
                    queue += waiting_for.pop(train.number, ())
                for number in self.planner.met if train not in planned else ():
                    waiting_for.setdefault(number, []).append(train)
        return planned

    def _ahead_of_followers(self, train: Train) -> bool:
        """Plan a standing train, and have those that are due where it stands wait for it.

        It may go before any that it puts off, all day. So a timed train puts them off no longer
        than it must, to within a factor of two.
        """
        followed = any(map(self.schedule.after, self.schedule.plan(train.number).reservations))
        if train.on_track and self._goes_by_itself(train) and followed:
            timed = self._has_booked_times(train)
            for until in (*(self.outlook.ready(train) + s for s in STANDS_S if timed), inf):
                draft = self.schedule.draft()
                goal = self._goal(draft, train)
                if self.untangler.plan_ahead_of_followers(draft, train, goal, until):
                    draft.commit()
                    return True
        return False
