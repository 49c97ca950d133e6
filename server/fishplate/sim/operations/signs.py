"""Obeying trigger signs. Each acts once as a train's front reaches it.

A train brakes in time to stop at a sign that needs it to stand. If it learns of the sign too late
for that, it stops as soon as it can, and the sign acts there.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import inf
from operator import itemgetter

from fishplate.sim.core.clock import nanoseconds
from fishplate.sim.core.events import HornSounded, SignObeyed
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.operations import placing, yard
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M

STOPPING = frozenset({"stop", "decouple", "reverse"})
"""The kinds of sign that act only on a standing train."""


def scan(rail: Railway, train: Train, s: float) -> None:
    """Mark the signs within a train's authority, and find the first that it must stop for."""
    signs, automatic = rail.signs.by_number, train.controls.auto_drive
    train.timer.drop_marks("sign")
    train.signs.keep_only(signs)
    stop = s if train.signs.reached else inf
    for at, together in groupby(_ahead(rail, train, s), key=itemgetter(0)):
        numbers = [number for _, number in together]
        for number in numbers:
            rail.fleet.mark(train, at, "sign", number)
        binding, automatic = _binding(rail, train, numbers, automatic)
        if any(signs[number].kind in STOPPING for number in binding):
            stop = min(stop, at)
            break
    if stop < inf and (earliest := train.stopping_point(rail.clock.now)) > stop + 100 * TOUCH_M:
        stop = min(earliest, train.path.authority)
    train.signs.stop(stop)


def passed(rail: Railway, train: Train, numbers: list[int], v: float) -> None:
    """Act on the signs that a train has just reached, or note those that it must first stop for."""
    binding, automatic = _binding(rail, train, numbers, train.controls.auto_drive)
    read, limits = train.signs, []
    for number in binding:
        sign = rail.signs.by_number[number]
        if sign.kind in STOPPING:
            read.reach(number)
            read.stop(min(read.stop_at, train.path.authority) if v else train.motion.start)
            continue
        rail.bus.emit(SignObeyed(train.id, sign.id, sign.kind))
        if sign.kind == "horn":
            rail.bus.emit(HornSounded(train.id))
        elif sign.kind == "speed_limit":
            limits.append(sign.value or inf)
        else:
            train.controls.set_auto_drive(automatic, v, programmed=train.duty.step is not None)
            train.waiting.wake()
    read.limit_speed(min(limits, default=read.speed_limit))
    train.decide(rail.clock.now)
    train.motion.expire_envelope()


def stopped(rail: Railway, train: Train) -> None:
    """Act on the signs that a train has stopped for: it decouples, turns and waits."""
    now, signs = rail.clock.now, rail.signs.by_number
    passed(rail, train, train.timer.drop_marks("sign", reached(train.motion.start)), 0.0)
    due = {number: signs[number] for number in train.signs.take_reached() if number in signs}
    for sign in due.values():
        rail.bus.emit(SignObeyed(train.id, sign.id, sign.kind))
        if sign.kind == "stop":
            train.duty.keep_standing("sign", now + nanoseconds(sign.value or 0.0))
    if any(sign.kind == "decouple" for sign in due.values()):
        yard.drop_wagons(rail, train)
    if reversing := [number for number, sign in due.items() if sign.kind == "reverse"]:
        until = max(now, train.duty.ready_ns) + nanoseconds(rail.scenario.auto_drive.reverse_ignore)
        train.signs.ignore(reversing, until)
        rail.clock.alarm(until, "heed_signs", train.number)
        placing.turn(rail, train)


def heed_again(rail: Railway, number: int) -> None:
    """Let the reverse signs that a train has ignored for long enough act on it again."""
    if train := rail.fleet.by_number.get(number):
        train.signs.heed_again(rail.clock.now)
        rail.fleet.wake(train)


def _binding(
    rail: Railway, train: Train, numbers: Iterable[int], automatic: bool
) -> tuple[list[int], bool]:
    """Which of the signs at one place act on a train, and whether it is automatic after them.

    They act together, so those for automatic trains bind one that is so either before or after.
    """
    signs = rail.signs.by_number
    numbers = [n for n in numbers if n in signs and n not in train.signs.ignored]
    kinds = {signs[n].kind for n in numbers if automatic or not signs[n].auto_only}
    after = "auto_off" not in kinds if automatic else "auto_on" in kinds
    binding = [
        number
        for number in numbers
        if automatic or after or not signs[number].auto_only
        if signs[number].kind != "decouple" or yard.parting(train)
    ]
    return binding, after


def _ahead(rail: Railway, train: Train, s: float) -> Iterator[tuple[float, int]]:
    """The position and number of each sign from a train's front to the end of its authority."""
    front = reached(s)
    for (way, low, high), end in train.path.spans(s, train.path.authority):
        if signs := rail.signs.on_way.get(way):
            first, last = (bisect_right(signs, (along + TOUCH_M, inf)) for along in (low, high))
            for along, number in signs[first:last]:
                if (at := end - max(high - along, 0.0)) > front:
                    yield at, number
