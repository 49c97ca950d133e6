"""A train as clients see it. Nothing here changes anything."""

import math
from collections.abc import Iterable
from typing import Any

from fishplate.scenarios.model import Couple, Decouple, Drive, Spread, Wait
from fishplate.scenarios.programs.steps import Step
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.diagnosis.causes import clock_time
from fishplate.sim.infrastructure import NO_SIGNAL
from fishplate.sim.infrastructure.zones import Conditions
from fishplate.sim.interlocking.aspects import aspect
from fishplate.sim.interlocking.refusals import DeadEnd
from fishplate.sim.interlocking.settings import first_metres
from fishplate.sim.operations import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Point, Pose, Span, is_backward

SIGHT_M = 5000.0
"""How far ``ahead`` looks, or twice the braking distance if that is more."""


def describe(rail: Railway, train: Train, passengers: int) -> dict[str, Any]:
    """Everything about a train that is on the network."""
    now, network = rail.clock.now, rail.network
    s, v = train.motion.state(now)
    pose = train.path.pose(s - network.overhang)
    spot = network.geometry.spot(pose)
    x, y = network.geometry.point(spot)
    pulled, braked = train.energy(now)
    steps = train.duty.itinerary.program.rest(current_step(train, now))
    stop = next((step.place for step in steps if step.do in ("drive", "recouple")), None)
    under = _conditions(rail, (span for span, _ in train.path.spans(s - train.length, s)))
    _, grade, mu = under[-1]
    return {
        "id": train.id,
        "x": x,
        "y": y,
        "track": network.tracks[spot.track].id,
        "offset": spot.offset,
        "against": is_backward(pose.way),
        "heading": compass(rail, pose),
        "speed": v,
        "accel": train.motion.acceleration(now),
        "odometer": s - train.motion.skipped,
        "length": train.length,
        "vehicles": [vehicle.name for vehicle in train.traction.vehicles],
        "state": state(train),
        "next_stop": stop and (stop.station or list(network.geometry.point(stop.spots[0]))),
        "authority": max(train.authority(now) - s, 0.0),
        "ahead": _ahead(rail, train, s),
        "speed_limit": min(train.signs.speed_limit, *(limit for limit, _, _ in under)),
        "gradient": grade,
        "max_speed": _finite(min(train.traction.max_speed, train.controls.speed_cap)),
        "target_speed": None if train.controls.throttle is not None else train.controls.target,
        "throttle": train.controls.throttle,
        "balancing_speed": train.traction.balancing_speed(grade, mu),
        "traction_energy": pulled,
        "braking_energy": braked,
        "delay": delay(train, now),
        "priority": train.controls.priority,
        "auto_drive": train.controls.auto_drive,
        "auto_switch": train.controls.auto_switch,
        "passengers": passengers,
        "program": [_in_words(step, train.duty.shift_s) for step in steps],
    }


def state(train: Train) -> str:
    """``waiting``, ``moving`` or ``shunting``."""
    if train.duty.yard_work:
        return "shunting"
    return "moving" if train.motion.moving else "waiting"


def current_step(train: Train, now: int) -> int:
    """The step that a train is at, counting the ``via`` places that it has been granted."""
    index = train.duty.index
    return train.path.elements[train.needed(now) - 1].serves(index) if train.duty.running else index


def delay(train: Train, now: int) -> float:
    """How late a train is: as at its last stop, or more if it is overdue at the next."""
    for step in train.duty.itinerary.program.steps[train.duty.index :]:
        if isinstance(step.order, Drive) and step.order.due is not None:
            return max(train.duty.delay_s, now / NS - step.order.due - train.duty.shift_s)
    return train.duty.delay_s


def compass(rail: Railway, pose: Pose) -> float:
    """A pose's heading, in degrees clockwise from north."""
    return math.degrees(math.atan2(*rail.network.geometry.heading(pose))) % 360


def polyline(rail: Railway, spans: Iterable[Span]) -> list[Point]:
    """The shape of some spans that follow each other."""
    merged: list[Span] = []
    for way, start, end in spans:
        if merged and merged[-1][0] == way and abs(merged[-1][2] - start) < TOUCH_M:
            start = merged.pop()[1]
        merged.append((way, start, end))
    points: list[Point] = []
    for span in merged:
        shape = rail.network.geometry.polyline(*span)
        points += shape[1:] if points and points[-1] == shape[0] else shape
    return points


def stretch(rail: Railway, train: Train, start: float, end: float) -> list[Point]:
    """The shape of a train's path between two positions."""
    return polyline(rail, (span for span, _ in train.path.spans(start, end)))


def vehicles(rail: Railway, train: Train, s: float) -> list[tuple[float, float, bool]]:
    """The middle of each vehicle, or on a drawing the cell that it fills, and if it is powered."""
    network, found = rail.network, []
    for vehicle in train.traction.vehicles:
        spot = network.geometry.spot(train.path.pose(s - vehicle.length / 2))
        if network.overhang:
            points = network.tracks[spot.track].points
            x, y = points[min(2 * int(spot.offset / network.layout.cell), len(points) - 3) + 1]
        else:
            x, y = network.geometry.point(spot)
        found.append((x, y, vehicle.powered))
        s -= vehicle.length
    return found


def held_behind(rail: Railway, train: Train, s: float) -> float:
    """From a train's front back to the start of the section that its tail is in."""
    first = train.tail_index(s)
    while first and train.path.elements[first - 1].section == train.path.elements[first].section:
        if (
            train.path.elements[first].way != train.path.elements[first - 1].way
            and train.path.elements[first].start > 0
        ):
            break
        first -= 1
    element = train.path.elements[first]
    return s - train.path.ends[first] + element.end - element.start


def outlook(rail: Railway, train: Train, s: float) -> dict[str, Any] | None:
    """What an auto-driven train sees: a clear way, a stop ahead, or the track that it searches."""
    if not train.controls.auto_drive or train.duty.step is not None:
        return None
    if train.waiting.refusal is None:
        return {
            "status": "clear",
            "points": stretch(rail, train, s, train.authority(rail.clock.now)),
        }
    if (
        train.motion.moving
        or not train.controls.auto_switch
        or isinstance(train.waiting.refusal, DeadEnd)
    ):
        return {
            "status": "caution",
            "points": stretch(rail, train, s, train.authority(rail.clock.now)),
        }
    look_ahead = rail.scenario.auto_drive.look_ahead * rail.network.layout.cell
    red_range = rail.interlocking.settings.red_ranges.get(train.path.last_granted.signal, 0.0)
    reach = train.path.authority - s + max(red_range, look_ahead)
    searched = first_metres(rail.interlocking.settings.spans_ahead(train.path.pose(s)), reach)
    return {"status": "searching", "points": polyline(rail, searched)}


def _conditions(rail: Railway, spans: Iterable[Span]) -> list[Conditions]:
    return [found for span in spans for _, found in rail.infrastructure.zones.changes(span)]


def _ahead(rail: Railway, train: Train, s: float) -> list[dict[str, Any]]:
    """Limits, gradients, signals and the stop: on its path, and then as the switches lie."""
    sight = max(SIGHT_M, 2 * (train.stopping_point(rail.clock.now) - s))
    found: list[dict[str, Any]] = []
    here = train.path.pose(s)
    conditions = rail.infrastructure.zones.beyond(here.way, here.along)
    elements = train.path.elements[train.path.index_at(s) :]
    last = train.path.elements[-1]
    if not any(element.stops for element in elements if train.duty.step is not None):
        beyond = rail.interlocking.settings.spans_ahead(Pose(last.way, last.end), train.path.chosen)
        elements += rail.infrastructure.elements.along(
            first_metres(beyond, sight), last, train.length, 0
        )
    distance = train.path.ends[train.path.index_at(s)] - s - (elements[0].end - elements[0].start)
    for i, element in enumerate(elements):
        distance += element.end - element.start
        for at, limit, grade, mu, _ in element.profile(distance):
            if at > TOUCH_M:
                for kind, old, new in (
                    ("limit", conditions[0], limit),
                    ("gradient", conditions[1], grade),
                ):
                    if new != old:
                        found.append({"kind": kind, "distance": at, "value": new})
                conditions = limit, grade, mu
        if element.signal != NO_SIGNAL and element.end > element.start:
            shown = aspect(rail.interlocking, element.signal)[0]
            name = rail.infrastructure.signals[element.signal].id
            found.append(
                {"kind": "signal", "distance": max(distance, 0.0), "id": name, "aspect": shown}
            )
        if element.stops and (i or train.duty.running):
            found.append({"kind": "stop", "distance": max(distance, 0.0)})
            break
        if distance > sight:
            break
    return found


def _finite(value: float) -> float | None:
    return value if value < math.inf else None


def _in_words(step: Step, shift: float) -> str:
    order = step.order
    if step.place is not None:
        return f"{'pass' if step.do == 'via' else 'drive to'} {step.place.name}"
    if isinstance(order, Wait):
        if order.until is not None:
            return f"wait until {clock_time(nanoseconds(order.until + shift))}"
        return "wait a while" if isinstance(order.seconds, Spread) else f"wait {order.seconds:g} s"
    if isinstance(order, Couple) and order.train:
        return f"couple to {order.train}"
    if isinstance(order, Decouple):
        return f"decouple after vehicle {order.after}"
    return step.do
