"""Whether two dispatchers will do the same from now on."""

from collections.abc import Iterator
from itertools import zip_longest
from math import isclose

from fishplate.sim.traffic import Dispatcher


def same_prospects(a: Dispatcher, b: Dispatcher) -> bool:
    """For two of one railway at one time: whether plans and the means to mend them are the same."""
    pairs = zip_longest(_figures(a), _figures(b), fillvalue=-1.0)
    return all(isclose(x, y, rel_tol=0, abs_tol=1e-4) for x, y in pairs)


def _figures(dispatcher: Dispatcher) -> Iterator[float]:
    control, trains = dispatcher.control, dispatcher.outlook.trains
    yield from (control.planner.share_left * 1e9, len(control.mender.queue))
    yield len(control.mender.crowd.left)
    for number in sorted(dispatcher.schedule.plans, key=lambda number: trains[number].id):
        plan = dispatcher.schedule.plan(number)
        yield from (plan.next, plan.disturbed)
        for each in plan.reservations:
            yield from (each.section, each.start, each.end)
