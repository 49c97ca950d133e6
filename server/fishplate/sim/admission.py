"""Admitting a train's claims, so that the witness still holds and no jam is closed.

A train claims its whole wish if it can, and else goes part way, to a holding place. Until either is
possible it is *pending* at its berth.
"""

from collections.abc import Iterator
from itertools import accumulate, islice

from fishplate.sim import interlocking, jams, look_ahead, planning
from fishplate.sim.clock import NS
from fishplate.sim.holding import held_still, is_holding_place, parked
from fishplate.sim.look_ahead import foreign_berths
from fishplate.sim.planning import Wish
from fishplate.sim.railway import Railway
from fishplate.sim.rehearsal import Rehearsal
from fishplate.sim.tolls import FIRM
from fishplate.sim.train import INF, Train, Wait
from fishplate.track import TOUCH_M

TRIES = 4
DETOUR_AFTER_NS = 60 * NS
"""How long a train waits for one that is on the move before it looks for a way round."""
SENIORITY_NS = 180 * NS
"""How long a train is pending before younger requests get no berth in its way."""
PATIENCE_NS = 1200 * NS
"""How long a train holds back for one that has waited longer."""


def admit(rail: Railway, train: Train) -> Wait | None:
    """Give more claims to a train that has none left, or say whom it waits for.

    Raises ``Unworkable`` if there is no path for its next move.
    """
    waited = rail.clock.now - train.waiting_since if train.wait else 0
    polite = waited < PATIENCE_NS
    rail.books.seniors.pop(train.number, None)
    wish = planning.wish(rail, train)
    blockers = _admit_some(rail, train, wish, polite=polite)
    if blockers is None:
        return None
    if waited >= DETOUR_AFTER_NS or any(other.wait or not other.moving for other in blockers):
        other_way = planning.wish(rail, train, FIRM)
        if other_way != wish and _admit_some(rail, train, other_way, polite=polite) is None:
            return None
    for other in blockers:
        rail.wait_for(~other.number, train)
    senior = waited >= SENIORITY_NS and train.id in rail.trains
    if senior and not any(_stays(rail, other) for other in blockers):
        foreign = foreign_berths(rail, train, wish.elements)
        needed = wish.elements[: look_ahead.to_holding_place(rail, train, wish.elements, foreign)]
        rail.books.seniors[train.number] = [element.section for element in needed]
    return Wait("no_berth", tuple(other.number for other in blockers))


def _stays(rail: Railway, train: Train) -> bool:
    """Whether a train is unlikely to move on, so that keeping track free behind it is no use."""
    now = rail.clock.now
    stuck = train.wait is not None and now - train.waiting_since >= SENIORITY_NS
    return parked(train) or held_still(train, now) or stuck


def claim_whole(rail: Railway, train: Train, wish: Wish) -> bool:
    """Claim all of a wish, or nothing."""
    foreign = foreign_berths(rail, train, wish.elements)
    count = len(wish.elements)
    if foreign and next(_possible_ends(rail, train, wish, foreign), 0) != count:
        return False
    return _claim(rail, train, wish, count, foreign)


def reroute(rail: Railway, train: Train, reach: float = INF) -> bool:
    """Exchange a train's claims for a better way, if there is one that can be claimed."""
    wish = planning.second_thoughts(rail, train, reach)
    if wish is None:
        return False
    old = train.path[train.granted :]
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


def _admit_some(rail: Railway, train: Train, wish: Wish, *, polite: bool) -> list[Train] | None:
    """Claim as much of a wish as is safe. If that is nothing, return the trains in the way."""
    foreign = foreign_berths(rail, train, wish.elements)
    blockers = list(dict.fromkeys(other for _, other in foreign))
    seniors = _seniors(rail, train) if polite else {}
    blocked = list(dict.fromkeys(seniors[section] for section in train.berth if section in seniors))
    if blocked and jams.open_jam(rail, [train, *blocked], stuck=False):
        return None
    for count in islice(_possible_ends(rail, train, wish, foreign), TRIES):
        against = None
        if not (wish.leaves and count == len(wish.elements)):
            against = None if blocked else seniors.get(wish.elements[count - 1].section)
            against = against or look_ahead.jam(rail, {train: Wish(wish.elements[:count], False)})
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
    interlocking.berth_at_end(rail, train, leaves=wish.leaves and count == len(wish.elements))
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
