"""Admitting a train's claims, so that the witness still holds and no jam is closed.

A train claims its whole wish if it can, and else goes part way, to a holding place. Until either is
possible it is *pending* at its berth.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from fishplate.scenarios.itinerary import Unworkable
from fishplate.sim import interlocking, planning
from fishplate.sim.clock import NS
from fishplate.sim.elements import Element
from fishplate.sim.holding import is_holding_place, parked
from fishplate.sim.planning import Wish
from fishplate.sim.railway import Railway
from fishplate.sim.rehearsal import Rehearsal, held_still
from fishplate.sim.train import INF, Train, Wait
from fishplate.track import TOUCH_M

LOOK_AHEAD_TRAINS = 16
TRIES = 4
DETOUR_AFTER_NS = 60 * NS
"""How long a train waits for one that is on the move before it looks for a way round."""
SENIORITY_NS = 180 * NS
"""How long a train is pending before younger requests get no berth in its way."""
PATIENCE_NS = 1200 * NS
"""How long a train holds back for fear of a jam that has not come."""


def admit(rail: Railway, train: Train) -> Wait | None:
    """Give more claims to a train that has none left, or say whom it waits for.

    Raises ``Unworkable`` if there is no path for its next move.
    """
    waited = rail.clock.now - train.waiting_since if train.wait else 0
    careful = waited < PATIENCE_NS
    rail.books.seniors.pop(train.number, None)
    wish = planning.wish(rail, train)
    blockers = _admit_some(rail, train, wish, careful=careful)
    if blockers is None:
        return None
    if waited >= DETOUR_AFTER_NS or any(other.wait or not other.moving for other in blockers):
        other_way = planning.wish(rail, train, firm=True)
        if other_way != wish and _admit_some(rail, train, other_way, careful=careful) is None:
            return None
    for other in blockers:
        rail.wait_for(~other.number, train)
    if waited >= SENIORITY_NS and not any(_stays(rail, other) for other in blockers):
        needed = wish.elements[: _to_holding_place(rail, train, wish.elements)]
        rail.books.seniors[train.number] = [element.section for element in needed]
    return Wait("no_berth", tuple(other.number for other in blockers))


def _stays(rail: Railway, train: Train) -> bool:
    """Whether a train is unlikely to move on, so that keeping track free behind it is no use."""
    now = rail.clock.now
    stuck = train.wait is not None and now - train.waiting_since >= SENIORITY_NS
    return parked(train) or held_still(train, now) or stuck


def foreign_berths(
    rail: Railway, train: Train, elements: Sequence[Element]
) -> list[tuple[int, Train]]:
    """The index of each element that is in another train's berth, with that train."""
    berths = rail.berths
    return [
        (i, other)
        for i, element in enumerate(elements)
        if element.section in berths and not element.kept
        for other in berths[element.section]
        if other is not train
    ]


def claim_whole(rail: Railway, train: Train, wish: Wish) -> bool:
    """Claim all of a wish, or nothing."""
    foreign = foreign_berths(rail, train, wish.elements)
    count = len(wish.elements)
    if foreign and next(_possible_ends(rail, train, wish, foreign), 0) != count:
        return False
    return _claim(rail, train, wish, count, foreign)


def reroute(rail: Railway, train: Train) -> bool:
    """Exchange a train's claims for a better way, if there is one that can be claimed."""
    old = train.path[train.granted :]
    try:
        wish = planning.wish(rail, train, train.granted - 1)
    except Unworkable:
        return False
    ways = zip(
        interlocking.ways_entered(old), interlocking.ways_entered(wish.elements), strict=False
    )
    if all(a == b for a, b in ways) or (train.leaves and not wish.leaves):
        return False
    queues = {e.section: list(rail.queues[e.section]) for e in old if not e.kept}
    interlocking.withdraw(rail, train)
    if claim_whole(rail, train, wish):
        for section in queues:
            rail.wake_waiters(section)
        rail.emit("reroute", train=train.id)
        return True
    rail.queues.update(queues)
    interlocking.extend(train, old)
    return False


def _admit_some(rail: Railway, train: Train, wish: Wish, *, careful: bool) -> list[Train] | None:
    """Claim as much of a wish as is safe. If that is nothing, return the trains in the way."""
    foreign = foreign_berths(rail, train, wish.elements)
    blockers = list(dict.fromkeys(other for _, other in foreign))
    seniors = _seniors(rail, train) if careful else {}
    in_their_way = not seniors.keys().isdisjoint(train.berth)
    counts = islice(_possible_ends(rail, train, wish, foreign), TRIES * (1 + bool(seniors)))
    if seniors and in_their_way:  # any move is better than none
        counts = islice(
            sorted(counts, key=lambda n: wish.elements[n - 1].section in seniors), TRIES
        )
    for count in counts:
        against = None
        if careful and not (wish.leaves and count == len(wish.elements)):
            against = None if in_their_way else seniors.get(wish.elements[count - 1].section)
            against = against or _jam(rail, train, wish.elements[:count])
        if against is not None:
            blockers = list(dict.fromkeys([*blockers, against]))
        elif _claim(rail, train, wish, count, foreign):
            return None
    return blockers[:8]


def _seniors(rail: Railway, train: Train) -> dict[int, Train]:
    """By section, a train that has waited longer than this one for a way through it."""
    since = train.waiting_since if train.wait else rail.clock.now
    return {
        section: other
        for number, sections in rail.books.seniors.items()
        if (other := rail.by_number[number]).waiting_since < since
        for section in sections
    }


def _possible_ends(
    rail: Railway, train: Train, wish: Wish, foreign: list[tuple[int, Train]]
) -> Iterator[int]:
    """How many of a wish's elements might be claimed, most first, and one answer for each line.

    A berth can be passed only while its train is still on the way there.
    """
    elements = wish.elements
    if not foreign:
        yield len(elements)
    stop = next(
        (i for i, other in foreign if other not in rail.queues.get(elements[i].section, ())),
        len(elements),
    )
    ends = list(accumulate(element.end - element.start for element in elements[:stop]))
    passed = [i for i, _ in foreign if i < stop]
    tried = None
    for i in range(stop - 1, -1, -1):
        while passed and passed[-1] > i:
            passed.pop()
        element, whole = elements[i], i == len(elements) - 1
        if not element.rest or (whole and not foreign):
            continue
        if passed and not (whole and wish.leaves):
            last = passed[-1]
            while last < i and elements[last + 1].section == elements[last].section:
                last += 1
            if ends[last] > ends[i] - train.length + TOUCH_M:
                continue
        where = rail.lines.of(element.way), len(passed) > 0
        if where != tried and (whole or is_holding_place(rail, train, element)):
            tried = where
            yield i + 1


def _claim(
    rail: Railway, train: Train, wish: Wish, count: int, foreign: list[tuple[int, Train]]
) -> bool:
    """Queue for the first elements of a wish: last in turn, but before any berth's own claim."""
    queues, elements = rail.queues, wish.elements[:count]
    in_the_way = any(queues.get(section) for section in train.footprint(train.granted - 1))
    interlocking.extend(train, elements)
    passes = {i: other for i, other in foreign if i < count}
    for i, element in enumerate(elements):
        if i in passes:
            queue = queues[element.section]
            queue.insert(len(queue) - 1 - queue[::-1].index(passes[i]), train)
        elif not element.kept:
            queues[element.section].append(train)
    berth = train.berth
    leaves = wish.leaves and count == len(wish.elements)
    interlocking.set_berth(rail, train, () if leaves else train.footprint(len(train.path) - 1))
    if passes or in_the_way:
        beyond = -INF
        if passes:
            section = elements[max(passes)].section
            last = max(i for i, element in enumerate(train.path) if element.section == section)
            beyond = train.ends[last] + train.length
        rehearsal = Rehearsal(rail)
        if not rehearsal.newly_claimed(train, beyond):
            interlocking.withdraw(rail, train)
            interlocking.set_berth(rail, train, berth)
            return False
        rehearsal.commit()
    rail.wake_waiters(~train.number)
    return True


def _jam(rail: Railway, train: Train, elements: list[Element]) -> Train | None:
    """Whether a berth at the end of some elements would close a cycle of trains that cannot go on.

    If so, the first train that this one would wait for.
    """
    berth = train.berth
    interlocking.extend(train, elements)
    interlocking.set_berth(rail, train, train.footprint(len(train.path) - 1))
    try:
        trail = [(other, other) for other in _stuck_behind(rail, train)]
        seen = {other for other, _ in trail}
        while trail and len(seen) <= LOOK_AHEAD_TRAINS:
            other, first = trail.pop()
            for blocker in _stuck_behind(rail, other):
                if blocker is train:
                    return first
                if blocker not in seen:
                    seen.add(blocker)
                    trail.append((blocker, first))
        return None
    finally:
        interlocking.truncate(train)
        interlocking.set_berth(rail, train, berth)


def next_wish(rail: Railway, train: Train, *, firm: bool) -> Wish:
    """What a train will wish for at its berth. That is nothing if it has no way on."""
    if train.step is not None and not train.leaves and not train.fault:
        try:
            return planning.wish(rail, train, firm=firm)
        except Unworkable:
            pass
    return Wish([], False)


def _stuck_behind(rail: Railway, train: Train) -> list[Train]:
    """The trains whose berths lie between a train's own and the next holding place on its way."""
    elements = next_wish(rail, train, firm=True).elements
    foreign = foreign_berths(rail, train, elements)
    if not foreign:
        return []
    count = _to_holding_place(rail, train, elements)
    return list(dict.fromkeys(other for at, other in foreign if at < count))


def _to_holding_place(rail: Railway, train: Train, elements: list[Element]) -> int:
    """How many of some elements lead to the first holding place, or all if there is none."""
    tried = None
    for i, element in enumerate(elements):
        if element.rest and element.end > element.start:
            line = rail.lines.of(element.way)
            if element.halt or (element.clear and line != tried):
                if is_holding_place(rail, train, element):
                    return i + 1
                tried = line
    return len(elements)
