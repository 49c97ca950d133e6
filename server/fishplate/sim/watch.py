"""Watching the trains that wait: asking again, opening jams, reporting what cannot be opened."""

from fishplate.sim import authority, crossings, explain, jams
from fishplate.sim.authority import SWEEP_NS
from fishplate.sim.clock import NEVER, NS
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train

LONG_WAIT_NS = 300 * NS
DEADLOCK_NS = 60 * NS
"""How long a cycle stands before it is reported, if no train that it waits for can move."""
DOUBTFUL_DEADLOCK_NS = 1800 * NS
"""The same if some of them still can."""
LARGEST_JAM = 24


def sweep(rail: Railway, _: int = 0) -> None:
    """Have waiting trains ask again: at each sweep at first, then ever less often."""
    quiet, suspects = _quiet(rail), set(rail.books.suspects)
    for train in rail.waiting.values():
        if quiet or _its_turn(rail, train) or train.number in suspects:
            rail.wake(train)
    rail.clock.alarm(rail.clock.now, "review", late=True)


def review(rail: Railway, _: int = 0) -> None:
    """After a sweep: deal with cycles, report long waits, and set the next if it is needed."""
    books, now, quiet = rail.books, rail.clock.now, _quiet(rail)
    suspects, books.suspects = set(books.suspects), []
    cycles = _cycles(rail)
    standing = {frozenset(train.number for train in cycle) for cycle in cycles}
    for cycle in cycles:
        numbers = [train.number for train in cycle]
        reported = any(not set(known).isdisjoint(numbers) for known in books.deadlocks)
        if reported and not (quiet or _its_turn(rail, cycle[0])):
            continue
        group, stuck = _knot(rail, cycle)
        if (group and jams.open_jam(rail, group, stuck=stuck)) or reported:
            continue
        stood = now - max(train.waiting_since for train in cycle)
        long_enough = stood >= (DEADLOCK_NS if stuck else DOUBTFUL_DEADLOCK_NS)
        if (long_enough and suspects >= set(numbers)) or (quiet and _quiet(rail)):
            _report(rail, cycle)
        else:
            books.suspects += numbers
    for known in list(books.deadlocks):
        if not any(cycle.intersection(known) for cycle in standing):
            authority.clear_deadlock(rail, known)

    outstanding = bool(books.suspects)
    for train in rail.waiting.values():
        if not (train.wait_reported or train.moving or _at_dead_end(train)):
            if now - train.waiting_since < LONG_WAIT_NS:
                outstanding = True
            else:
                train.wait_reported = True
                rail.emit("long_wait", train=train.id, **explain.explain(rail, train))
    books.sweep_due = NEVER
    if outstanding or not quiet or not _quiet(rail):
        authority.keep_watch(rail)


def _at_dead_end(train: Train) -> bool:
    return train.wait is not None and train.wait.reason == "dead_end"


def _quiet(rail: Railway) -> bool:
    """Whether nothing is due, but for the sweep itself."""
    clock = rail.clock
    return len(clock.agenda) <= 1 and not clock.errands and not clock.at(clock.now).trains


def _its_turn(rail: Railway, train: Train) -> bool:
    sweeps = (rail.clock.now - train.waiting_since) // SWEEP_NS
    rarest = 8 if train.wait and train.wait.reason == "no_berth" else 32
    return sweeps > 0 and (sweeps.bit_count() == 1 or sweeps % rarest == 0)


def _blockers(rail: Railway, train: Train) -> list[Train]:
    if train.wait is None or train.moving:
        return []
    return [rail.by_number[number] for number in train.wait.blockers if number in rail.by_number]


def _cycles(rail: Railway) -> list[list[Train]]:
    """Cycles of standing trains, each waiting for the next."""
    cycles, seen = [], set()
    for train in rail.waiting.values():
        chain: dict[Train, None] = {}
        link: Train | None = train
        while link is not None and link not in seen:
            seen.add(link)
            chain[link] = None
            waiting = (other for other in _blockers(rail, link) if _blockers(rail, other))
            link = next(waiting, None)
        if link is not None and link in chain:
            trains = list(chain)
            cycles.append(trains[trains.index(link) :])
    return cycles


def _knot(rail: Railway, cycle: list[Train]) -> tuple[list[Train], bool]:
    """A cycle with the trains that it waits for, and whether none of those will move by itself."""
    group, stuck = list(cycle), True
    for train in group:
        for other in _blockers(rail, train):
            if other not in group and len(group) < max(LARGEST_JAM, len(cycle)):
                group.append(other)
                stuck = stuck and not other.moving and other.ready_at <= rail.clock.now
    return group if len(group) <= 4 * LARGEST_JAM else [], stuck


def _report(rail: Railway, cycle: list[Train]) -> None:
    rail.books.deadlocks.append([train.number for train in cycle])
    behind, found = set(cycle), True
    while found:
        more = [
            train
            for train in rail.waiting.values()
            if train not in behind and not behind.isdisjoint(_blockers(rail, train))
        ]
        behind.update(more)
        found = bool(more)
    rail.emit(
        "deadlock",
        trains=[train.id for train in cycle],
        places=[list(rail.point(train)) for train in cycle],
        behind=sorted(train.id for train in behind.difference(cycle)),
        message=explain.explain(rail, cycle[0])["message"],
    )
    if rail.people is not None:
        rail.people.services_changed()
        for train in cycle:
            crossings.review(rail, train)
