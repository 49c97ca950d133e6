"""Who holds, who has claimed and who will stand on each section, and how the switches lie.

A train holds a section from the grant until its tail has left. Nothing happens at a release unless
somebody waits for it: whether a section is free is a comparison with its holder's position.

Claims queue for their turn. The queues always hold a *witness*: granting only their heads, in any
order, brings every train to its berth, where it may stand for ever in nobody's claimed way.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from fishplate.sim.elements import Element
from fishplate.sim.railway import Railway
from fishplate.sim.train import INF, Train, reached
from fishplate.track import TOUCH_M, Pose, Span

POSITIONS = ("straight", "diverging")
_TRIM_AFTER = 64


def position_name(leg: int) -> str:
    """What clients call a leg of a switch."""
    return POSITIONS[leg] if leg < 2 else f"diverging{leg}"


def grantees(rail: Railway, section: int) -> list[tuple[Train, float]]:
    """The trains last granted a section, each with the position at which it will have left it."""
    if sharers := rail.books.shared.get(section):
        return [(rail.by_number[n], s) for n, s in sharers.items() if n in rail.by_number]
    holder = rail.holder[section]
    return [] if holder is None else [(holder, rail.clear_at[section])]


def occupants(rail: Railway, section: int) -> list[tuple[Train, float]]:
    """Those of them that still hold it."""
    now = rail.clock.now
    return [(train, s) for train, s in grantees(rail, section) if reached(train.state(now)[0]) < s]


def others_in(rail: Railway, sections: Iterable[int], train: Train | None) -> list[Train]:
    """The trains but one that hold any of some sections."""
    found = (other for section in sections for other, _ in occupants(rail, section))
    return [other for other in dict.fromkeys(found) if other is not train]


def await_release(rail: Railway, train: Train, section: int) -> None:
    """Wake a train when a section is next released."""
    rail.wait_for(section, train)
    for holder, s in occupants(rail, section):
        rail.mark(holder, s, "release", section)


def switches_passed(rail: Railway, before: int, after: int) -> Iterator[tuple[int, int]]:
    """The toe and leg of each switch between two ways."""
    for arriving, leg in ((before, after), (after ^ 1, before ^ 1)):
        if len(legs := rail.network.joined[arriving]) > 1:
            yield arriving ^ 1, legs.index(leg)


def switch_section(rail: Railway, toe: int) -> int:
    """The junction area that a switch is in."""
    section = rail.signalling.sections[toe][0]
    if rail.network.overhang:
        return section
    return rail.signalling.sections[rail.network.switches[toe].legs[0]][0]


def throw(rail: Railway, toe: int, leg: int, train: Train | None = None) -> None:
    """Make a switch lie for a leg."""
    if rail.books.lies.get(toe, 0) != leg:
        rail.books.lies[toe] = leg
        by = {"train": train.id} if train else {}
        rail.emit("switch", switch=rail.switch_ids[toe], position=position_name(leg), **by)


def way_after(rail: Railway, way: int) -> int | None:
    """The way that follows one as the switches lie."""
    legs = rail.network.joined[way]
    return legs[rail.books.lies.get(way ^ 1, 0)] if legs else None


def spans_ahead(rail: Railway, start: Pose, chosen: Sequence[int] = ()) -> Iterator[Span]:
    """The track from a pose on, by the ``chosen`` ways and then as the switches lie.

    It ends at a dead end, before the wrong end of one-way track, or on coming round again.
    """
    network, hints = rail.network, iter(chosen)
    way, along = start.way, start.along
    if not network.allows(way) and along < network.lengths[way] - TOUCH_M:
        return
    seen: set[int] = set()
    while True:
        yield way, along, network.lengths[way]
        hint = next(hints, None)
        after = hint if hint in network.joined[way] else way_after(rail, way)
        if after is None or after in seen or not network.allows(after):
            return
        seen.add(after)
        way, along = after, 0.0


def within(spans: Iterable[Span], metres: float) -> Iterator[Span]:
    """The first so many metres of some spans."""
    for way, start, end in spans:
        yield way, start, min(end, start + metres)
        metres -= end - start
        if metres <= TOUCH_M:
            return


def ways_entered(elements: Iterable[Element]) -> list[int]:
    """The ways that begin within some elements."""
    return [element.way for element in elements if element.start <= TOUCH_M]


def extend(train: Train, elements: Sequence[Element]) -> None:
    """Add to a train's path, without claiming anything."""
    if train.granted > _TRIM_AFTER and (behind := train.first_under(train.segment[1])):
        del train.path[:behind], train.ends[:behind]
        train.granted -= behind
        train.ways = {element.way: None for element in train.path}
    train.path += elements
    ends = accumulate([element.end - element.start for element in elements], initial=train.ends[-1])
    next(ends)
    train.ends += ends
    train.ways.update({element.way: None for element in elements})


def jump_the_queue(rail: Railway, train: Train, elements: Sequence[Element]) -> None:
    """Claim some elements ahead of everyone. A ``cut`` or a ``withdraw`` must follow."""
    extend(train, elements)
    for element in elements:
        if not element.kept:
            rail.queues[element.section].insert(0, train)


def truncate(train: Train, length: int) -> None:
    """Shorten a train's path. It must have no claims for what goes."""
    del train.path[length:], train.ends[length:]
    train.ways = {element.way: None for element in train.path}


def withdraw(rail: Railway, train: Train) -> list[int]:
    """Drop a train's claims and the path that they were for, and return their sections."""
    sections = [element.section for element in train.path[train.granted :] if not element.kept]
    for section in sections:
        rail.queues[section].remove(train)
    truncate(train, train.granted)
    return sections


def set_berth(rail: Railway, train: Train, sections: Iterable[int]) -> None:
    """Say where a train will stand at the end of its claims."""
    berths = rail.berths
    for section in train.berth:
        berths[section].remove(train)
        if not berths[section]:
            del berths[section]
    train.berth = list(dict.fromkeys(sections))
    for section in train.berth:
        berths.setdefault(section, []).append(train)


def berth_at_end(rail: Railway, train: Train, *, leaves: bool) -> None:
    """Make the end of a train's path its berth. One that leaves there has none."""
    set_berth(rail, train, () if leaves else train.footprint(len(train.path) - 1))


def cut(rail: Railway, train: Train) -> None:
    """Make the end of a train's authority its berth, and so for all whose claims that blocks.

    This is what keeps the witness when a train does something unplanned.
    """
    pending = [train]
    while pending:
        train = pending.pop()
        for section in withdraw(rail, train):
            rail.wake_waiters(section)
        set_berth(rail, train, train.footprint(train.granted - 1))
        rail.wake_waiters(~train.number)
        for section in train.berth:
            for other in rail.queues.get(section, ()):
                if other not in pending:
                    pending.append(other)
                    rail.wake(other)


def take(rail: Railway, train: Train, until: int) -> None:
    """Grant a train its elements before index ``until``, and set the switches in them."""
    books, holder, clear_at = rail.books, rail.holder, rail.clear_at
    for i in range(train.granted, until):
        element, end = train.path[i], train.ends[i]
        section = element.section
        if not element.kept:
            rail.queues[section].remove(train)
        if element.call_on or section in books.shared:
            share(rail, train, section, end + train.length)
        else:
            holder[section], clear_at[section] = train, end + train.length
        if section in books.waiters:
            rail.mark(train, end + train.length, "release", section)
        if element.joins >= 0:
            for toe, leg in switches_passed(rail, element.joins, element.way):
                throw(rail, toe, leg, train)
        if element.changes:
            train.profile += element.profile(end)
    train.granted = until
    if until < len(train.path) and (element := train.path[until]).joins >= 0:
        _set_early(rail, train, element)


def _set_early(rail: Railway, train: Train, element: Element) -> None:
    """Set the switch just beyond a train's authority, if the train is to stand in its area."""
    for toe, leg in switches_passed(rail, element.joins, element.way):
        section = switch_section(rail, toe)
        if section == train.path[train.granted - 1].section and section not in rail.books.shared:
            if toe not in rail.books.manual:
                throw(rail, toe, leg, train)


def share(rail: Railway, train: Train, section: int, clear_at: float) -> None:
    """Let a train hold a section beside any others that are in it."""
    sharers = {other.number: s for other, s in occupants(rail, section)}
    sharers[train.number] = clear_at
    rail.holder[section], rail.clear_at[section] = train, clear_at
    if len(sharers) > 1:
        rail.books.shared[section] = sharers
    else:
        rail.books.shared.pop(section, None)


def retract(rail: Railway, train: Train, s: float) -> None:
    """Take back a train's authority beyond a position. Its claims there are first in turn again."""
    path, ends = train.path, train.ends
    if s >= train.authority - TOUCH_M:
        return
    last = train.index_at(s)
    if ends[last] > s + TOUCH_M:
        path[last : last + 1] = path[last].split(path[last].end - (ends[last] - s))
        ends.insert(last, s)
        train.granted += 1
    still = train.first_under(train.state(rail.clock.now)[0])
    held = {path[i].section: ends[i] + train.length for i in range(still, last + 1)}
    for element in path[train.granted - 1 : last : -1]:
        section = element.section
        if not element.kept:
            rail.queues[section].insert(0, train)
        if section in rail.books.shared:
            rail.books.shared[section][train.number] = held.get(section, -INF)
        elif rail.holder[section] is train:
            rail.clear_at[section] = held.get(section, -INF)
        rail.wake_waiters(section)
    train.granted = last + 1
    while len(train.profile) > 1 and train.profile[-1][0] >= ends[last] - TOUCH_M:
        train.profile.pop()
    rail.wake(train)
