"""What is left of a train's program."""

from itertools import groupby

from msgspec import structs

from fishplate.scenarios.model import Drive, Order, Wait
from fishplate.scenarios.programs.steps import delayed
from fishplate.sim.core.clock import NS
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.activity import Dwelling
from fishplate.track import TOUCH_M


def step_at_first_stop(rail: Railway, train: Train) -> int:
    """The step that a train would be at if it stopped as soon as it can."""
    if not train.duty.running:
        return train.duty.index
    path, stop = train.path, train.stopping_point(rail.clock.now) + 2 * TOUCH_M
    return path.elements[min(path.index_at(stop), path.granted - 1)].serves(train.duty.index)


def remaining(rail: Railway, train: Train, *, whole_wait: bool = False) -> tuple[Order, ...]:
    """The orders from that step to the end of the present round, with the train's own times.

    Unless ``whole_wait``, a wait that has begun is one until the time at which it will end.
    """
    duty, orders = train.duty, list[Order]()
    left = duty.itinerary.program.steps[step_at_first_stop(rail, train) :]
    for _, group in groupby(left, lambda step: step.where[:1]):
        steps = list(group)
        order = steps[0].order
        if isinstance(order, Drive):
            order = structs.replace(order, via=order.via[len(order.via) + 1 - len(steps) :])
        orders.append(order)
    orders = list(delayed(orders, duty.shift_s))
    if isinstance(duty.activity, Dwelling) and rail.clock.now < duty.ready_ns and not whole_wait:
        orders[0] = Wait(until=duty.ready_ns / NS)
    return tuple(orders)
