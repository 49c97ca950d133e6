"""From SUMO's vehicles to trains, once every file has been read."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.model import Drive, Order, TrainSpec, Wait
from fishplate.scenarios.programs.steps import delayed
from fishplate.scenarios.readers.sumo.journeys import Journey
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.orders import TooLong, orders_for
from fishplate.scenarios.readers.sumo.timing import Timing
from fishplate.scenarios.readers.sumo.train_types import TrainType
from fishplate.track import Pose


class Labels(NamedTuple):
    """What a vehicle is known by, which has no bearing on how it runs."""

    type: str
    route: str | None
    """The id of its route, unless it has one of its own."""
    line: str
    color: str | None
    parameters: dict[str, str]


class Departure(NamedTuple):
    """A vehicle or a flow, with the file and the tag that it has for messages."""

    file: Path
    tag: str
    kind: TrainType
    journey: Journey
    delay: float
    """What to add to the times of the journey's stops, which many trains may thus share."""
    timing: Timing
    labels: Labels


def member(departures: Mapping[str, Departure], train: str) -> Departure | None:
    """The departure of one train by its id, which may be that of a flow with a number after it."""
    if train in departures:
        return None if departures[train].timing.every else departures[train]
    name, _, digits = train.rpartition(".")
    flow = departures.get(name)
    if not (flow and flow.timing.every and digits.isdecimal() and len(digits) < 10):
        return None
    if int(digits) >= (flow.timing.trains or 0):
        return None
    later = int(digits) * flow.timing.every
    return flow._replace(delay=flow.delay + later, timing=Timing(flow.timing.depart + later))


def trains_of(
    net: SumoNetwork, departures: Mapping[str, Departure], begin: float, findings: Findings
) -> Iterator[TrainSpec]:
    """The trains of some departures, by id. The network's limits are raised to suit them."""
    net.allow_for(
        {(each.kind.vehicle_class, each.kind.speed_factor) for each in departures.values()}
    )
    written = cache(partial(orders_for, net))
    for name, (file, tag, kind, journey, delay, timing, _) in departures.items():
        try:
            orders = written(journey, kind)
        except TooLong as lengths:
            findings.leave_out("trains that are too long for their route", f"{name} ({lengths})")
            continue
        except ScenarioError as error:
            raise ScenarioError(f'<{tag} id="{name}">: {error.cause}', file=file) from None
        if journey.start is not None and orders.start != Pose(journey.ways[0], journey.start):
            findings.guess("trains that enter further on, where there is room", name)
        stated = delayed(orders.program, delay)
        if (program := tuple(_not_before(begin, order) for order in stated)) != stated:
            findings.leave_out("times of stops that are before the begin time", name)
        findings.count("flows" if timing.every else "trains")
        yield TrainSpec(
            name,
            (kind.vehicle,),
            (orders.start,),
            orders.station,
            accel=kind.accel,
            decel=kind.decel,
            max_speed=kind.top_speed,
            program=program,
            repeat=journey.endless,
            depart=timing.depart,
            every=timing.every,
            count=timing.trains,
            capacity=kind.capacity,
            depart_speed=orders.speed,
        )


def _not_before(begin: float, order: Order) -> Order:
    """An order without a time that the clock will never read, which a scenario may not have."""
    if isinstance(order, Drive) and order.due is not None and order.due < begin:
        return replace(order, due=None)
    if isinstance(order, Wait) and order.until is not None and order.until < begin:
        return replace(order, until=None)
    return order
