"""Looking for better plans: a few trains are lifted out, the rest close up, and those go back in.

All is tried on drafts, so failing is harmless.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from math import inf
from operator import attrgetter
from random import Random

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.crowds import Crowd
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.planner import Planner, goal_of
from fishplate.sim.traffic.rules import ROUNDING_S, Rule, late_calls
from fishplate.sim.traffic.schedule import FAR_S, Plan, Reservation, Schedule
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.train import Train

MOST_WORK = 3000
"""For one search, and for one instant: some 30 ms, which is as long as clients should wait."""
TRIES = 8
"""In how many groups a train is tried since it last changed. More gain under 1 %."""
VAIN_WORK = 750
"""Nor is it tried again once so much has been spent on it in vain, as behind a breakdown. The purse
does more for a timetable when it goes on the first tries of other trains."""
WORK_A_SECOND = 5
"""In place of that for a train that is booked ahead, so much for each second at stake."""
GROUP = 4
"""The most trains that are lifted together, but for those that a higher priority sweeps aside."""
NEAR_S = 900.0
"""Trains that are met longer than this before or after a wait have no part in it."""
WEIGHTS = (1.0, 0.5, 2.0)
"""What a search takes another's second to cost. Slack makes it less, and knock-on delay more."""
LEAST_PRICE_S = 0.1
"""For each move of a plan. A day's working is not planned again for the sake of a few seconds."""
UPSET_S = 600.0
"""A train that is this far off its plan is always planned again, whatever mending costs now."""
VERY_LATE_S = 300.0
"""A timed train is tried ahead of one that would make it this late, whatever mending costs now."""

Try = tuple[list[int], float, int]
"""A group in order, a weight, and the work that it took."""
_lock = attrgetter("lock")


class Mender:
    """Improves a schedule by a rule. ``sync`` brings a train's times up to date."""

    def __init__(
        self, schedule: Schedule, planner: Planner, rule: Rule, sync: Callable[[Train], None]
    ) -> None:
        self._schedule, self._planner, self._rule, self._sync = schedule, planner, rule, sync
        self._outlook, self._trains = planner.outlook, planner.outlook.trains
        self.queue: dict[int, list[Try] | None] = {}
        """The trains to be looked at, each with what has been tried since its plan last changed."""
        self.crowd = Crowd(schedule, planner)
        self.instant = 0, 0
        """When it last worked, and how much."""
        self.unhurried = False
        """Whether nobody is waiting for the world, so that one instant may take any time."""

    @property
    def is_busy(self) -> bool:
        """Whether there is work to do."""
        return bool(self.queue or self.crowd.left)

    def price(self, plan: Plan) -> float:
        """The seconds that a change to a plan must promise.

        That grows with its moves, and more so as the purse empties. So a small railway is mended in
        full, and a crowd hardly. For a train that is booked ahead it grows faster with its moves.
        """
        left, moves = self._planner.share_left, len(plan.stages) - plan.next
        if self._planner.is_booked_ahead(self._trains[plan.train]):
            least = moves * LEAST_PRICE_S
            return least + min(least * least, ROUNDING_S) + NOTICED_S
        return (moves * (LEAST_PRICE_S + 1 - left * left) + NOTICED_S) / left if left > 0 else inf

    def is_upset(self, plan: Plan) -> bool:
        """Whether a train is so far off its plan that another should be looked for."""
        error = len(plan.stages) - plan.next  # a plan may be a second out for each move
        return plan.disturbed >= min(max(self.price(plan), error), UPSET_S)

    def outranks(self, train: Train) -> bool:
        """Whether a train loses time to one of lower rank. That is mended whatever it costs."""
        planned = self._outlook.fleet.has_priorities and self._schedule.peek(train.number)
        return bool(planned and self._rivals(train)[0])

    def consider(self, trains: Iterable[Train], *, replan: bool = False) -> None:
        """Have some trains tried ahead of those that they wait for, perhaps after a ``replan``."""
        self.queue = {train.number: None if replan else [] for train in trains} | self.queue

    def work(self) -> None:
        """Go through the queue, as far as one instant has time for."""
        planner, now = self._planner, self._outlook.clock.now
        if self.instant[0] != now:
            self.instant = now, 0
        while self.is_busy and (self.unhurried or self.instant[1] < MOST_WORK):
            before = planner.spent
            if self.crowd.left:
                self.crowd.go_on()
            else:
                self._look_at(next(iter(self.queue)))
            self.instant = now, self.instant[1] + planner.spent - before

    def straighten(self, sections: Collection[int]) -> list[Train]:
        """Plan again the trains that go round sections which may be free, and return them.

        It is done whatever mending costs, since a needless detour is more than a poor order.
        """
        plans = filter(None, map(self._schedule.peek, self._trains))
        found = [self._trains[plan.train] for plan in plans if plan.goes_round(sections)]
        for train in sorted(found, key=lambda t: (-self._rule.rank(t), self._outlook.ready(t))):
            self._sync(train)
            self._fit_in_again(train)
        return found

    def go_round(self, due: Iterable[Reservation]) -> None:
        """Send the timed trains of some reservations round what bars them, if that beats waiting.

        It comes before any retiming. After that, the trains that are stuck behind them would seem
        to leave their booked times free, and would lose those to the first that was planned again.
        """
        schedule, outlook, barred = self._schedule, self._outlook, dict[int, float]()
        for each in due:
            train, stage = self._trains[each.train], schedule.plan(each.train).stages[each.stage]
            if train.duty.itinerary.program.is_timed and outlook.has_obstacles(each.train):
                if outlook.clear_from(each.train, stage.move) >= stage.ask + VERY_LATE_S:
                    barred[each.train] = min(stage.ask, barred.get(each.train, inf))
        for number in sorted(barred, key=barred.__getitem__):
            self._sync(train := self._trains[number])
            old, waiting, draft = schedule.plan(number), schedule.draft(), schedule.draft()
            retiming = Retiming(waiting, outlook, only=())
            for index in range(old.next, len(old.stages)):
                retiming.touch(waiting.plan(number), index)
            retiming.run()
            if self._planner.plan(draft, train, goal_of(old), old.origin.course):
                cost = partial(self._rule.cost, train=train, now=outlook.now)
                if not self._barred_for(draft.plan(number)) and cost(draft) < cost(waiting):
                    draft.commit()

    def reinsert(
        self, group: Sequence[Train], weight: float, since: float = -inf, *, afresh: bool = False
    ) -> Schedule | None:
        """A draft in which some trains have been planned again, in turn, if they all could be.

        Each keeps what it was to do before ``since``, or else with ``afresh`` not even its course.
        """
        planner, draft = self._planner, self._schedule.draft()
        old = [self._schedule.plan(train.number) for train in group]
        for train, plan in zip(group, old, strict=True):
            kept = min(bisect_left(plan.stages, since, key=_lock), len(plan.stages) - 1)
            if kept > plan.next and plan.complete:
                draft.shorten(draft.plan(train.number), kept, stays=False)
            else:
                course = None if afresh else plan.origin.course
                planner.stand(draft, train, course, self._outlook.ready(train))
        self._close_up(draft, group, since)
        for train, plan in zip(group, old, strict=True):
            weights = partial(self._weight, train, weight)
            if not planner.push(draft, train, goal_of(plan), weights, MOST_WORK):
                return None
        retiming = Retiming(draft, self._outlook)
        for train in group:
            # As the old plan was. Else any difference between the two would be gained for ever.
            tracking.sync(self._outlook, draft, retiming, train)
            for index, _ in draft.waits(plan := draft.plan(train.number)):
                retiming.touch(plan, index)  # some were for trains that have been moved since
        planner.spend(retiming.run())
        return draft

    def _look_at(self, number: int) -> None:
        tried = self.queue.pop(number)
        if (plan := self._schedule.peek(number)) and plan.goes_on:
            with self._planner.working_for(train := self._trains[number]):
                if tried is None:
                    self._sync(train)
                    self._replan(train)
                if tried is not None or not self._rule.keeps_order:
                    self._try(train, tried or [])

    def _replan(self, train: Train) -> None:
        """``_fit_in_again``, if the rule allows that and it promises enough."""
        old = self._schedule.plan(train.number)
        lost = sum(
            [s.lock - s.ask + s.move.detour for s in old.stages[old.next :] if s.move.sections]
        )
        slowed = self._slowed_for(old)
        worth = lost + slowed >= min(self.price(old), UPSET_S)
        if worth and (not self._rule.keeps_order or slowed or self._barred_for(old)):
            self._fit_in_again(train)

    def _fit_in_again(self, train: Train) -> None:
        """Give a train a better plan that holds up no other, unless that only changes its turn."""
        old, draft = self._schedule.plan(train.number), self._schedule.draft()
        if old.goes_on and self._planner.plan(draft, train, goal_of(old), old.origin.course):
            barred = self._barred_for(new := draft.plan(train.number))
            in_vain = barred > FAR_S / 2
            if self._rule.keeps_order:
                in_vain = barred > 0 or _moves(new) == _moves(old)
            if not in_vain and self._gain(draft, [train]) >= 0:
                self._close_up(draft, [train])
                self._adopt(draft)

    def _try(self, train: Train, tried: list[Try]) -> None:
        """Lift a train alone, or with the lower ranks in its way, or else with some at random."""
        lower, rivals = self._rivals(train)
        attempt, known = ([train.number, *lower], 1.0), [each[:2] for each in tried]
        if attempt in known or not lower:
            if not rivals or self._has_had_enough(train, tried, max(rivals.values())):
                return
            chance = Random(
                f"{train.id} {len(tried)} {self._schedule.plan(train.number).ready:.0f}"
            )
            attempt = (
                (self._group(train, [*rivals], chance), chance.choice(WEIGHTS))
                if tried
                else attempt
            )
        group = [self._trains[number] for number in attempt[0] if attempt not in known]
        for member in group:
            self._sync(member)
        since = self._first_hindered(train, attempt[0][1:] or [*rivals]) - NEAR_S * 2 ** len(tried)
        before = self._planner.spent
        draft = self.reinsert(group, attempt[1], since) if group else None
        self.queue[train.number] = [*tried, (*attempt, self._planner.spent - before)]
        if draft:
            touched = [self._trains[n] for n, plan in draft.plans.items() if plan]
            if (gain := self._gain(draft, touched)) > 0:
                self._adopt(draft)
            if gain > NOTICED_S:  # less is within a plan's accuracy, and could be gained for ever
                self.queue.update({number: [] for number in attempt[0]})

    def _has_had_enough(self, train: Train, tried: list[Try], stake: float) -> bool:
        """Whether a train that could gain so many seconds has been tried in vain too much."""
        worth = WORK_A_SECOND * stake if self._planner.is_booked_ahead(train) else VAIN_WORK
        return len(tried) >= TRIES or sum(work for _, _, work in tried) >= worth

    def _adopt(self, draft: Schedule) -> None:
        """Look now at the trains that a draft upsets, so that plans rest until there is news."""
        for number, plan in draft.plans.items():
            if plan and (old := self._schedule.peek(number)) and plan.disturbed > old.disturbed:
                if plan.disturbed >= self.price(plan):
                    self.queue.setdefault(number, [])
                plan.disturbed = old.disturbed
        draft.commit()

    def _rivals(self, train: Train) -> tuple[list[int], dict[int, float]]:
        """Whom a train waits for: those of lower rank, and those worth passing, with the gain."""
        plan, rank = self._schedule.plan(train.number), self._rule.rank
        price, stakes = self.price(plan), dict[int, float]()
        if price > VERY_LATE_S and late_calls(train, plan):
            price = VERY_LATE_S
        if price < inf or self._outlook.fleet.has_priorities:
            stakes = self._rule.at_stake(self._schedule, train, plan)
        if not self._rule.keeps_order and (barred := self._barred_for(plan)):
            for number in self._schedule.neighbours(plan):  # any may have the way round
                stakes[number] = max(stakes.get(number, 0.0), barred)
        others = [self._trains[n] for n in stakes if (p := self._schedule.peek(n)) and p.goes_on]
        lower = [
            o.number for o in others if rank(o) < rank(train) and stakes[o.number] >= NOTICED_S
        ]
        numbers = [other.number for other in others if rank(other) <= rank(train)]
        return lower, {number: stakes[number] for number in numbers if stakes[number] >= price}

    def _first_hindered(self, train: Train, others: list[int]) -> float:
        """When a train first waits for one of some others, or makes a detour round one."""
        plan = self._schedule.plan(train.number)
        waits = self._schedule.waits(plan)
        times = [plan.stages[i].ask for i, ahead in waits if ahead and ahead.train in others]
        if any(number in others for number in plan.avoided or ()):
            times += [s.ask for s in plan.stages[plan.next :] if s.move.detour > NOTICED_S]
        return -inf if self._barred_for(plan) else min(times, default=-inf)

    def _barred_for(self, plan: Plan) -> float:
        """The longest that a plan waits for something outside the schedule."""
        outlook, train = self._outlook, plan.train
        stages = plan.stages[plan.next :] if outlook.has_obstacles(train) else []
        return max([0.0, *(outlook.clear_from(train, stage.move) - stage.ask for stage in stages)])

    def _slowed_for(self, plan: Plan) -> float:
        """About how long a plan loses on routes that have temporary speed limits."""
        driving = self._outlook.driving(plan.train)
        if not (driving and driving.limits):
            return 0.0
        slowed = (s for s in plan.stages[plan.next :] if driving.is_limited(s.move))
        return sum([max(s.arrival - s.lock - s.move.least, 0.0) for s in slowed])

    def _group(self, train: Train, rivals: list[int], chance: Random) -> list[int]:
        """A train and then one of its rivals, among some that are next to those about then.

        One that is booked ahead has nothing to do with whichever train happens to have passed last.
        """
        group, schedule = [train.number, chance.choice(rivals)], self._schedule
        plan = schedule.plan(train.number)
        met = (r.end for _, r in schedule.waits(plan) if r and r.train == group[1])
        time = next(met, None)
        when = (-inf, inf) if time is None else (time - NEAR_S, time + NEAR_S)
        gone = self._outlook.now if self._planner.is_booked_ahead(train) else -inf
        for _ in range(chance.randrange(GROUP - 1)):
            near = schedule.neighbours(schedule.plan(chance.choice(group)), when, gone)
            other = chance.choice(near or group)
            if other not in group and (own := schedule.peek(other)) and own.goes_on:
                group.insert(chance.randint(0, len(group)), other)
        return group

    def _weight(self, train: Train, weight: float, number: int) -> float:
        ahead = self._rule.rank(self._trains[number]) - self._rule.rank(train)
        return weight if not ahead else 1e3 if ahead > 0 else 1e-3

    def _close_up(self, draft: Schedule, lifted: Sequence[Train], since: float = -inf) -> None:
        """Retime the trains that waited for some others' old plans."""
        retiming, numbers = Retiming(draft, self._outlook), {train.number for train in lifted}
        since = max(since, self._outlook.now)
        for train in lifted:
            old = self._schedule.plan(train.number)
            to_come = (own for own in old.reservations if own.end > since)
            for later in self._schedule.close_behind(old, to_come, NOTICED_S):
                if later.train not in numbers:
                    retiming.touch(draft.plan(later.train), later.stage)
        self._planner.spend(retiming.run())

    def _gain(self, draft: Schedule, trains: Sequence[Train]) -> float:
        """The seconds that a draft gains, in the highest rank that differs by a tenth of one."""
        rule, now, gains = self._rule, self._outlook.now, defaultdict[int, float](float)
        for train in trains:
            gain = rule.cost(self._schedule, train, now) - rule.cost(draft, train, now)
            gains[rule.rank(train)] += gain
        ranked = (gains[rank] for rank in sorted(gains, reverse=True))
        return next((gain for gain in ranked if abs(gain) > 0.1), 0.0)


def _moves(plan: Plan) -> list[Move]:
    return [stage.move for stage in plan.stages[plan.next :]]
