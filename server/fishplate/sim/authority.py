"""Answering a train that asks for authority to run on to its next rest."""

from fishplate.sim import (
    admission,
    auto_switch,
    crossings,
    free_running,
    interlocking,
    planning,
    precedence,
    restrictions,
)
from fishplate.sim.clock import NEVER, NS
from fishplate.sim.railway import Railway
from fishplate.sim.train import INF, Train, Wait, reached

SWEEP_NS = 10 * NS
"""How often waiting trains are looked at again, in case a way has opened elsewhere."""
LONGEST_BACK_OFF_NS = 600 * NS
SIGHTING_M = 2000.0
"""How far beyond a facing switch a train looks for a standing train to go round."""


def request(rail: Railway, train: Train) -> bool:
    """Extend a train's authority, or leave it waiting to be woken.

    Raises ``Unworkable`` if there is no path for the next move of its program.
    """
    if train.driving:
        wait = _programmed(rail, train)
    else:
        wait = auto_switch.find_a_way(rail, train, _follow_switches)
    if wait is not None:
        refuse(rail, train, wait)
    elif train.wait is not None:
        stop_waiting(rail, train)
    return wait is None


def refuse(rail: Railway, train: Train, wait: Wait) -> None:
    """Record why a train cannot go on."""
    if train.wait is None:
        train.waiting_since = rail.clock.now
        rail.waiting[train.number] = train
    if wait.reason == "signal_held" and wait != train.wait:
        rail.emit("approach", train=train.id, signal=rail.signalling.signals[wait.subject].id)
    if wait != train.wait:
        keep_watch(rail)
    train.wait, train.refused = wait, True


def stop_waiting(rail: Railway, train: Train) -> None:
    """Record that a train is no longer refused. Any deadlock that it was in is over."""
    train.wait, train.refused, train.overtaken, train.wait_reported = None, False, 0, False
    rail.waiting.pop(train.number, None)
    rail.books.seniors.pop(train.number, None)
    for cycle in [cycle for cycle in rail.books.deadlocks if train.number in cycle]:
        clear_deadlock(rail, cycle)


def clear_deadlock(rail: Railway, cycle: list[int]) -> None:
    """Withdraw the report of a deadlock."""
    rail.books.deadlocks.remove(cycle)
    rail.emit("deadlock_cleared", trains=[rail.by_number[number].id for number in cycle])
    if rail.people is not None:
        rail.people.services_changed()


def keep_watch(rail: Railway) -> None:
    """Make sure that a sweep will look at the waiting trains."""
    if rail.books.sweep_due == NEVER and rail.waiting:
        rail.books.sweep_due = rail.clock.now + SWEEP_NS
        rail.clock.alarm(rail.books.sweep_due, "sweep")


def _programmed(rail: Railway, train: Train) -> Wait | None:
    if train.granted == len(train.path):
        if (signal := train.path[-1].signal) in rail.books.held and not _there_already(rail, train):
            return Wait("signal_held", (), signal)
        if wait := admission.admit(rail, train):
            return wait
    path, until, choice = train.path, train.granted, False
    while True:
        element = path[until]
        if element.joins >= 0 and len(rail.network.onward[element.joins]) > 1:
            choice = True
        until += 1
        if element.rest:
            break
    if not choice:
        return _grant(rail, train, until)
    reach = INF if _closed_ahead(rail, train) else SIGHTING_M
    if reach == INF or _obstructed_ahead(rail, train):
        _try_another_way(rail, train, reach)
    wait = _grant(rail, train, _next_rest(train))
    if wait and wait.reason not in ("signal_held", "crossing"):
        if _try_another_way(rail, train, reach):
            return _grant(rail, train, _next_rest(train))
    return wait


def _try_another_way(rail: Railway, train: Train, reach: float) -> bool:
    """Reroute if possible. The longer a train has waited in vain, the less often it looks."""
    now = rail.clock.now
    if (train.authority, now) < train.looks_again:
        return False
    waited = now - train.waiting_since if train.wait else 0
    train.looks_again = train.authority, now + min(waited + 1, LONGEST_BACK_OFF_NS)
    return admission.reroute(rail, train, reach)


def _closed_ahead(rail: Railway, train: Train) -> bool:
    claimed = train.path[train.granted :] if rail.books.closed else ()
    return any(restrictions.is_closed(rail, element.span) for element in claimed)


def _there_already(rail: Railway, train: Train) -> bool:
    """Whether a train's next stop is where it stands, so that it need not pass the signal."""
    first = planning.next_wish(rail, train).elements[:1]
    return any(element.start == element.end for element in first)


def _next_rest(train: Train) -> int:
    return next(i for i in range(train.granted, len(train.path)) if train.path[i].rest) + 1


def _obstructed_ahead(rail: Railway, train: Train) -> bool:
    """Whether another train stands on the path just ahead, or is in this one's platform."""
    for i in range(train.granted, len(train.path)):
        element = train.path[i]
        if not element.kept:
            for other, _ in interlocking.occupants(rail, element.section):
                if other is not train and (element.halt or not other.moving):
                    return True
        if element.halt or train.ends[i] > train.authority + SIGHTING_M:
            break
    return False


def _follow_switches(rail: Railway, train: Train) -> Wait | None:
    """Take the next stretch ahead of all claims, and cut the trains that it then stands before."""
    elements = free_running.next_grant(rail, train)
    if not elements:
        return Wait("dead_end")
    interlocking.jump_the_queue(rail, train, elements)
    first = train.granted
    wait = _grant(rail, train, len(train.path), planned=False)
    if wait is None:
        del train.chosen[: len(interlocking.ways_entered(train.path[first : train.granted]))]
        interlocking.cut(rail, train)
    else:
        interlocking.withdraw(rail, train)
    return wait


def _grant(rail: Railway, train: Train, until: int, *, planned: bool = True) -> Wait | None:
    """Grant a train its elements before index ``until``, or those before a signal at red."""
    books, path, first = rail.books, train.path, train.granted
    if books.held or books.red_ranges:
        for i in range(first, until):
            moves = path[i].end > path[i].start
            if path[i - 1].signal >= 0 and moves:
                if wait := restrictions.signal_against(rail, train, i):
                    if i == first:
                        return wait
                    until = i
                    break
    if until - first > 2:
        until = _before_any_repeat(train, until)

    now, in_turn = rail.clock.now, not books.ranked
    restricted = books.closed or books.manual or books.shared or train.traction.forces
    for i in range(first, until):
        element = path[i]
        if (restricted or element.call_on) and (
            wait := restrictions.track_against(rail, train, element)
        ):
            return wait
        if not element.kept:
            section = element.section
            holder = rail.holder[section]
            if section in books.shared or (
                holder is not None and reached(holder.state(now)[0]) < rail.clear_at[section]
            ):
                for other, _ in interlocking.occupants(rail, section):
                    if other is not train or section < rail.signalling.junctions:
                        interlocking.await_release(rail, train, section)
                        return Wait("occupied", (other.number,), section)
            if rail.queues[section][0] is not train:
                in_turn = False

    if not planned:
        if wait := free_running.oncoming(rail, train, path[first:until]):
            return wait
    elif not in_turn and (found := precedence.take_turn(rail, train, until)):
        rail.wait_for(found[1], train)
        return Wait("giving_way", (found[0].number,), found[1])
    if rail.crossings_on:
        wait = crossings.request(rail, train, train.authority, train.ends[until - 1])
        if wait:
            return wait
    interlocking.take(rail, train, until)
    return None


def _before_any_repeat(train: Train, until: int) -> int:
    """A grant ends before a section that it has already passed through, as in a balloon loop."""
    seen = set()
    for i in range(train.granted, until):
        element = train.path[i]
        if not element.kept and element.section in seen:
            return i
        seen.add(element.section)
    return until
