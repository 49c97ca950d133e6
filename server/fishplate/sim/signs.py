"""Trigger signs. Each acts once as a train's front reaches it.

A train brakes in time to stop at a sign that needs it to stand. If it learns of the sign too late
for that, it stops as soon as it can, and the sign acts there.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from fishplate.sim import motion, orders, yard
from fishplate.sim.clock import nanoseconds
from fishplate.sim.railway import Railway
from fishplate.sim.train import INF, Train, reached
from fishplate.track import TOUCH_M

STOPPING = frozenset({"stop", "decouple", "reverse"})
_STANDING_MPS = 0.01


def index(rail: Railway, number: int) -> None:
    """Let a sign of the books be found, by its id and on its ways."""
    sign = rail.books.signs[number]
    rail.sign_numbers[sign.id or ""] = number
    for pose in sign.at:
        insort(rail.signs_on.setdefault(pose.way, []), (pose.along, number))


def unindex(rail: Railway, number: int) -> None:
    """Undo ``index``."""
    sign = rail.books.signs[number]
    del rail.sign_numbers[sign.id or ""]
    for pose in sign.at:
        rail.signs_on[pose.way].remove((pose.along, number))
        if not rail.signs_on[pose.way]:
            del rail.signs_on[pose.way]


def scan(rail: Railway, train: Train, s: float, v: float) -> None:
    """Mark the signs within a train's authority, and find the first that it must stop for."""
    signs, automatic = rail.books.signs, train.auto_drive
    train.marks = [mark for mark in train.marks if mark[1] != "sign"]
    train.signs_due = [number for number in train.signs_due if number in signs]
    stop = s if train.signs_due else INF
    for at, together in groupby(_ahead(rail, train, s), key=itemgetter(0)):
        numbers = [number for _, number in together]
        for number in numbers:
            rail.mark(train, at, "sign", number)
        binding, automatic = _binding(rail, train, numbers, automatic)
        if any(signs[number].kind in STOPPING for number in binding):
            stop = min(stop, at)
            break
    if stop < INF and (earliest := motion.stopping_point(train, s, v)) > stop + 100 * TOUCH_M:
        stop = min(earliest, train.authority)
    train.sign_stop = stop


def passed(rail: Railway, train: Train, numbers: list[int], v: float) -> None:
    """Act on the signs that a train has just reached, or note those that it must first stop for."""
    binding, automatic = _binding(rail, train, numbers, train.auto_drive)
    limits = []
    for number in binding:
        sign = rail.books.signs[number]
        if sign.kind in STOPPING:
            train.signs_due.append(number)
            train.sign_stop = min(train.sign_stop, train.authority) if v else train.segment[1]
            continue
        rail.emit("sign", train=train.id, sign=sign.id, effect=sign.kind)
        if sign.kind == "horn":
            rail.emit("horn", train=train.id)
        elif sign.kind == "speed_limit":
            limits.append(sign.value or INF)
        else:
            set_auto_drive(train, automatic, v)
            train.refused = False
    train.sign_speed = min(limits, default=train.sign_speed)
    orders.decide(train, rail.clock.now)
    train.zone_end = -INF


def stopped(rail: Railway, train: Train) -> None:
    """Act on the signs that a train has stopped for: it decouples, turns and waits."""
    now, front = rail.clock.now, reached(train.segment[1])
    here = [mark for mark in train.marks if mark[1] == "sign" and mark[0] <= front]
    train.marks = [mark for mark in train.marks if mark not in here]
    passed(rail, train, [number for _, _, number in here], 0.0)
    due = {n: rail.books.signs[n] for n in train.signs_due if n in rail.books.signs}
    train.signs_due, train.sign_stop = [], INF
    for sign in due.values():
        rail.emit("sign", train=train.id, sign=sign.id, effect=sign.kind)
        if sign.kind == "stop":
            train.ready_at = max(train.ready_at, now + nanoseconds(sign.value or 0.0))
            train.pause = "sign"
    if any(sign.kind == "decouple" for sign in due.values()):
        yard.drop_wagons(rail, train)
    if reversing := [number for number, sign in due.items() if sign.kind == "reverse"]:
        until = max(now, train.ready_at) + nanoseconds(rail.scenario.auto_drive.reverse_ignore)
        train.ignored_signs.update(dict.fromkeys(reversing, until))
        rail.clock.alarm(until, "heed_signs", train.number)
        yard.turn(rail, train)


def heed_again(rail: Railway, number: int) -> None:
    """Let the reverse signs that a train has ignored for long enough act on it again."""
    if train := rail.by_number.get(number):
        ignored = train.ignored_signs.items()
        train.ignored_signs = {sign: until for sign, until in ignored if until > rail.clock.now}
        rail.wake(train)


def set_auto_drive(train: Train, on: bool, v: float) -> None:
    """Hand a train to auto-drive, or take it back at the speed that it has.

    A program goes before either.
    """
    if train.step is None:
        if on:
            train.target, train.throttle, train.gentle = None, None, INF
        elif train.auto_drive and train.target is None and v > _STANDING_MPS:
            train.target = v
    train.auto_drive = on


def _binding(
    rail: Railway, train: Train, numbers: Iterable[int], automatic: bool
) -> tuple[list[int], bool]:
    """Which of the signs at one place act on a train, and whether it is automatic after them.

    They act together, so those for automatic trains bind one that is so either before or after.
    """
    signs = rail.books.signs
    numbers = [n for n in numbers if n in signs and n not in train.ignored_signs]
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
    for (way, low, high), end in train.spans(s, train.authority):
        if signs := rail.signs_on.get(way):
            first, last = (bisect_right(signs, (along + TOUCH_M, INF)) for along in (low, high))
            for along, number in signs[first:last]:
                if (at := end - max(high - along, 0.0)) > front:
                    yield at, number
