"""The plans with which a timetable opens, before its first train is due.

Nothing has gone wrong by then, so they are the same for every seed, and are made once for all the
worlds of a scenario. A plan that is upset long before its train is due is dropped, not mended.
"""

from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

from fishplate.sim.dynamics.traction import Traction
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.schedule import Schedule
from fishplate.sim.train import Train

MOST_STEPS = 4000
"""Of programs. That is a whole day of a commuter line, and delays the start by about 0.3 s."""


class _Opening(NamedTuple):
    trains: list[tuple[int, Traction]]
    """All that chance can change: a ``performance`` may be drawn."""
    schedule: Schedule


def open_timetable(control: Control) -> None:
    """Give an empty schedule the plans of the first trains, each made in turn as in a run."""
    if not (trains := _first_trains(control)):
        return
    kept, key = control.outlook.plant.kept, [(train.number, train.traction) for train in trains]
    if (opening := kept.get(_Opening)) is None or opening.trains != key:
        alone = control.alone()
        alone.mender.unhurried = True
        for _, together in groupby(trains, key=control.outlook.heard_of):
            alone.plan(together)
        alone.schedule.all_orders()  # from now on it is only read, and so by any thread
        opening = kept[_Opening] = _Opening(key, alone.schedule)
    control.schedule.copy_from(opening.schedule)
    control.schedule.changed.update(dict.fromkeys(control.schedule.plans))


def _first_trains(control: Control) -> list[Train]:
    """As they are due, up to the first that is due already, has no booked times or is of a flow."""
    entering = control.outlook.fleet.entering.values()
    due = sorted((train for train in entering if not train.duty.at_short_notice), key=_booked)
    booked = [*takewhile(lambda t: control.planner.is_booked_ahead(t) and not t.member, due)]
    steps = accumulate(len(train.duty.itinerary.program.steps) for train in booked)
    first = (train for train, so_far in zip(booked, steps, strict=True) if so_far <= MOST_STEPS)
    return [train for train in first if control.outlook.needs_plan(train)]


def _booked(train: Train) -> int:
    return train.duty.booked_ns
