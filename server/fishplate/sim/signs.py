"""Trigger signs. Each acts once as a train's front reaches it."""

from collections.abc import Iterator

from fishplate.scenarios.model import SignSpec
from fishplate.scenarios.program import Program
from fishplate.sim import motion, orders, placing, yard
from fishplate.sim.clock import nanoseconds
from fishplate.sim.railway import Railway
from fishplate.sim.train import INF, Train, reached
from fishplate.track import TOUCH_M

STOPPING = ("stop", "decouple", "reverse")
"""The signs that a train stops at, in the order in which they act."""
_AT_STAND_M = 1e-4


def index(rail: Railway) -> None:
    """Find the signs on each way."""
    rail.signs_on = {}
    for number, sign in rail.books.signs.items():
        for pose in sign.at:
            rail.signs_on.setdefault(pose.way, []).append((pose.along, number))


def scan(rail: Railway, train: Train, s: float, v: float) -> None:
    """Note the signs within a train's authority. It passes those that it could not stop for."""
    train.marks = [mark for mark in train.marks if mark[1] != "sign"]
    train.sign_stop = INF
    for at, number in _between(rail, train, s - 2 * _AT_STAND_M, train.authority):
        if rail.books.signs[number].kind not in STOPPING:
            if at > reached(s):
                rail.mark(train, at, "sign", number)
        elif (
            _stops(rail, train, number) and train.signs_passed + _AT_STAND_M < at < train.sign_stop
        ):
            if at >= motion.stopping_point(train, s, v) - _AT_STAND_M:
                train.sign_stop = at


def passed(rail: Railway, train: Train, numbers: list[int], v: float) -> None:
    """Act on the signs that a train has just reached and does not stop at."""
    signs = [rail.books.signs[number] for number in numbers if number in rail.books.signs]
    for sign in [sign for sign in signs if _binds(sign, train)]:
        rail.emit("sign", train=train.id, sign=sign.id, effect=sign.kind)
        if sign.kind == "horn":
            rail.emit("horn", train=train.id)
        elif sign.kind == "speed_limit":
            train.sign_speed = sign.value or INF
        else:
            set_auto_drive(train, sign.kind == "auto_on", v)
    orders.decide(train, rail.clock.now)
    train.zone_end = -INF


def set_auto_drive(train: Train, on: bool, v: float) -> None:
    """Hand a train to auto-drive, or take it back at the speed that it has."""
    if train.step is None and (on or train.auto_drive):
        keep = None if on or v == 0 else v
        train.target = keep if on or train.target is None else train.target
        if on:
            train.throttle, train.gentle = None, INF
    train.auto_drive = on


def stopped(rail: Railway, train: Train) -> None:
    """Act on the signs that a train has stopped at."""
    now, s = rail.clock.now, train.segment[1]
    here = {n for _, n in _between(rail, train, s - 2 * _AT_STAND_M, s) if _stops(rail, train, n)}
    train.sign_stop, train.signs_passed, train.zone_end = INF, s, -INF
    signs = rail.books.signs
    for number in sorted(here, key=lambda n: (STOPPING.index(signs[n].kind), n)):
        sign = signs[number]
        rail.emit("sign", train=train.id, sign=sign.id, effect=sign.kind)
        if sign.kind == "stop":
            train.ready_at = max(train.ready_at, now + nanoseconds(sign.value or 0.0))
            train.pause = "sign"
        elif sign.kind == "reverse":
            ignore = nanoseconds(rail.scenario.auto_drive.reverse_ignore)
            train.ignored_sign = number, max(now, train.ready_at) + ignore
            placing.turn(rail, train)
        elif len(train.carriages) > 1:
            yard.decouple(rail, train, _behind_locomotive(train), None, Program())


def _behind_locomotive(train: Train) -> int:
    vehicles = train.traction.vehicles
    first = next((i for i, vehicle in enumerate(vehicles) if vehicle.powered), 0)
    return next((i for i in range(first, len(vehicles)) if not vehicles[i].powered), 1)


def _binds(sign: SignSpec, train: Train) -> bool:
    return train.auto_drive or not sign.auto_only


def _stops(rail: Railway, train: Train, number: int) -> bool:
    sign = rail.books.signs[number]
    if sign.kind == "decouple":
        vehicles = train.traction.vehicles
        after = _behind_locomotive(train)
        if after >= len(vehicles) or not any(vehicle.powered for vehicle in vehicles[:after]):
            return False
    ignored, until = train.ignored_sign
    if number == ignored and rail.clock.now < until:
        return False
    return sign.kind in STOPPING and _binds(sign, train)


def _between(rail: Railway, train: Train, start: float, end: float) -> Iterator[tuple[float, int]]:
    for (way, low, high), span_end in train.spans(start, end):
        for along, number in rail.signs_on.get(way, ()):
            if low + TOUCH_M < along <= high + TOUCH_M or max(low, along) <= TOUCH_M:
                yield min(span_end - (high - along), span_end), number
