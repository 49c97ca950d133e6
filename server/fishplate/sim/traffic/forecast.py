"""Bringing the times of plans up to date for a reader. All is done on a draft."""

from collections.abc import Collection

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.schedule import SAME_S, Plan, Schedule
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.train import Train

MOST_AHEAD = 30
"""How many of the trains before one are looked at. Those further ahead seldom bear on it."""


def next_grant(control: Control, train: Train, after: Train) -> Plan | None:
    """A train's plan, brought up to date only by where it and one other are."""
    draft, both = control.schedule.draft(), {after.number: after, train.number: train}
    retiming = Retiming(draft, control.outlook, NOTICED_S, both)
    for each in both.values():
        if draft.peek(each.number):
            tracking.sync(control.outlook, draft, retiming, each)
    retiming.run()
    return draft.peek(train.number)


def forecast(control: Control, trains: Collection[Train] | None) -> Schedule:
    """Some trains, or all, as they will run if nothing else happens.

    One that is not due for so long that it has no plan yet is given the one it would get now.
    """
    outlook, trial = control.outlook, control.trial()
    draft = trial.schedule
    later = [t for t in trains or () if not (t.on_track or draft.peek(t.number))]
    trial.plan(filter(outlook.needs_plan, later))
    for train in later:
        if outlook.needs_plan(train) and not draft.peek(train.number):
            trial.renew(train)
    wanted = outlook.trains.values() if trains is None else trains
    numbers = {train.number: None for train in wanted if draft.peek(train.number)}
    queue = [] if trains is None else list(numbers)
    for number in queue:
        for ahead in draft.ahead_of(draft.plan(number)):
            if ahead not in numbers and len(numbers) <= MOST_AHEAD and draft.peek(ahead):
                numbers[ahead] = None
                queue.append(ahead)
    retiming = Retiming(draft, outlook, NOTICED_S if trains is None else SAME_S, numbers)
    for number in numbers:
        tracking.sync(outlook, draft, retiming, outlook.trains[number])
    for plan in (draft.plan(train.number) for train in trains or () if train.number in numbers):
        for stage in range(plan.next, len(plan.stages)):
            retiming.touch(plan, stage)
    retiming.run()
    return draft
