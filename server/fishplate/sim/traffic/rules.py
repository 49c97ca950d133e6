"""The dispatching rules: which waits are worth trying to shorten, and which schedule is better.

A rule can only choose among schedules that are all free of deadlock. To add one, subclass ``Rule``,
and name it in ``RULES``; docs/architecture.md lists the other places that need its name.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from fishplate.scenarios.model import Drive
from fishplate.sim.core.clock import NS
from fishplate.sim.traffic.schedule import FAR_S, Plan, Schedule
from fishplate.sim.train import Train

EARLY_WEIGHT = 0.01
"""What a second is worth to a train that is on time anyway. It only breaks ties."""
ROUNDING_S = 60.0
"""Timetables give times to the minute, so ``late_calls`` overlooks this much lateness."""
PATIENCE_S = 1800.0
"""A train's time counts double once it has waited this long, so that none waits for ever."""
LAP_PATIENCE_S = 120.0
"""The same for an endless program as it stands. On a model railway, half an hour is ten laps."""


class Rule:
    """``timetable``: trains keep the order in which their booked times put them."""

    keeps_order = True
    """Whether a train is planned again only to get round closed track, or the like."""
    replans_crowds = False
    """Whether any order will do that gets a crowd of trains through sooner."""

    def rank(self, train: Train) -> int:
        """No train is made worse off for the sake of any of lower rank."""
        return 0

    def cost(self, schedule: Schedule, train: Train, now: float) -> float:
        """What is to be made least, for all the trains of a rank together."""
        plan = schedule.plan(train.number)
        unknown = now + FAR_S / 2  # all times that nobody knows are as bad as each other
        late, weight, last = _lateness(train, plan, unknown)
        return late + (weight * last if plan.complete else min(plan.ready, unknown))

    def at_stake(self, schedule: Schedule, train: Train, plan: Plan) -> dict[int, float]:
        """By number, the trains that it may pay to go before, with the seconds to be gained.

        Here that only finds the booked order: a timed train that is new to the schedule overtakes
        where its times need it to.
        """
        new = not (train.on_track or train.waiting.refusal)
        return _waits_for(schedule, train, plan) if new and late_calls(train, plan) else {}


class LeastDelay(Rule):
    """The least total delay, first for the trains of the highest priority, then for the next."""

    keeps_order, replans_crowds = False, True

    def rank(self, train: Train) -> int:
        return train.controls.priority

    def cost(self, schedule: Schedule, train: Train, now: float) -> float:
        waiting, duty = train.waiting, train.duty
        stood = now - waiting.since_ns / NS if waiting.refusal else 0.0
        more = stood / PATIENCE_S
        if not schedule.plan(train.number).complete:  # it could be put off for ever without a halt
            on_its_way = max(now - max(duty.steps_begun[0], duty.booked_ns) / NS, 0.0)
            more = on_its_way / PATIENCE_S + stood / LAP_PATIENCE_S
        return super().cost(schedule, train, now) * (1 + more)

    def at_stake(self, schedule: Schedule, train: Train, plan: Plan) -> dict[int, float]:
        return _waits_for(schedule, train, plan)


class FirstCome(Rule):
    """Whichever train asks for a stretch of track first has it first, if that can be."""

    keeps_order = False

    def cost(self, schedule: Schedule, train: Train, now: float) -> float:
        plan = schedule.plan(train.number)
        return sum(ahead for _, ahead in _passed(schedule, plan)) + EARLY_WEIGHT * plan.ready

    def at_stake(self, schedule: Schedule, train: Train, plan: Plan) -> dict[int, float]:
        return {number: PATIENCE_S for number, _ in _passed(schedule, plan)}


RULES = {"least_delay": LeastDelay(), "timetable": Rule(), "first_come": FirstCome()}


def late_calls(train: Train, plan: Plan) -> int:
    """At how many stops a train is planned to be late by more than a timetable's rounding."""
    steps, allowed, count = train.duty.itinerary.program.steps, train.duty.shift_s + ROUNDING_S, 0
    for stage in plan.stages:
        if (stop := stage.move.stop) is not None and isinstance(order := steps[stop].order, Drive):
            count += order.due is not None and stage.arrival > order.due + allowed
    return count


def _waits_for(schedule: Schedule, train: Train, plan: Plan) -> dict[int, float]:
    """The seconds that a train loses to each other train, but for those that it has to spare."""
    stakes = defaultdict[int, float](float)
    for index, ahead in schedule.waits(plan):
        if ahead:
            stakes[ahead.train] += plan.stages[index].lock - plan.stages[index].ask
    for number in plan.avoided or ():
        stakes[number] += sum(stage.move.detour for stage in plan.stages[plan.next :])
    late, weight, _ = _lateness(train, plan) if stakes else (0.0, 1.0, 0.0)
    most = inf if weight == 1 else late
    return {number: min(seconds, most) for number, seconds in stakes.items()}


def _lateness(train: Train, plan: Plan, latest: float = inf) -> tuple[float, float, float]:
    """Seconds late in all at the timed stops to come; the weight of the last stop; its time."""
    steps, shift = train.duty.itinerary.program.steps, train.duty.shift_s
    late, weight, last = 0.0, 1.0, 0.0
    for stage in plan.stages[plan.asked :]:
        if (stop := stage.move.stop) is not None:
            order, last, weight = steps[stop].order, min(stage.arrival, latest), 1.0
            if isinstance(order, Drive) and order.due is not None:
                late, weight = late + max(last - order.due - shift, 0.0), EARLY_WEIGHT
    return late, weight, last


def _passed(schedule: Schedule, plan: Plan) -> Iterator[tuple[int, float]]:
    """The trains that one waits for though they ask later, each with how much later.

    To be passed before it has entered counts for far more, or it would be traded for any gain.
    """
    for index, ahead in schedule.waits(plan):
        if ahead and (other := schedule.peek(ahead.train)) and ahead.stage >= other.asked:
            if (later := other.stages[ahead.stage].ask - plan.stages[index].ask) > 0:
                yield ahead.train, later if index else later + PATIENCE_S
