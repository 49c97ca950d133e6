"""Opening a jam: admitting together the claims of trains that wait only for each other.

With every train at its berth, any order of moves over free sections can be added to the end of the
witness. So this is a small sliding puzzle, searched depth first with sections as bits.
"""

from bisect import bisect_right
from itertools import accumulate

from msgspec import Struct

from fishplate.sim import admission, interlocking
from fishplate.sim.holding import is_holding_place
from fishplate.sim.planning import Wish
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M

MOST_STATES = 3000
MOST_PAUSES = 16

State = tuple[int, ...]


class _Pause(Struct):
    """A place on a train's wish where it could let another train move."""

    count: int
    """How many elements of the wish lead there."""
    entered: int
    """The sections entered since the pause before."""
    covered: int
    may_stay: bool


def open_jam(rail: Railway, trains: list[Train]) -> bool:
    """Move on the berths of as many of some trains as can be, and say whether any could."""
    found = None
    for firm in (True, False):
        wishes = [admission.next_wish(rail, train, firm=firm) for train in trains]
        if found is not None and wishes == found[1]:
            break
        bits: dict[int, int] = {}
        runs = [_pauses(rail, *pair, trains, bits) for pair in zip(trains, wishes, strict=True)]
        worth, moves = _search(runs)
        if found is None or worth > found[0]:
            found = worth, wishes, runs, moves
    assert found is not None
    _, wishes, runs, moves = found
    at = [0] * len(trains)
    for k in moves:
        for element in wishes[k].elements[runs[k][at[k]].count : runs[k][at[k] + 1].count]:
            if not element.kept:
                rail.queues[element.section].append(trains[k])
        at[k] += 1
    for train, wish, run, pause in zip(trains, wishes, runs, at, strict=True):
        if pause:
            interlocking.extend(train, wish.elements[: run[pause].count])
            covered = train.footprint(len(train.path) - 1) if run[pause].covered else ()
            interlocking.set_berth(rail, train, covered)
            rail.wake(train)
            rail.wake_waiters(~train.number)
    return bool(moves)


def _pauses(
    rail: Railway, train: Train, wish: Wish, group: list[Train], bits: dict[int, int]
) -> list[_Pause]:
    """A train's berth, then its stops and the last rests before junctions and others' berths."""

    def mask(sections: list[int]) -> int:
        return sum({1 << bits.setdefault(section, len(bits)) for section in sections})

    elements, junctions = wish.elements, rail.signalling.junctions
    foreign = admission.foreign_berths(rail, train, elements)
    stop = next((i for i, other in foreign if other not in group), len(elements))
    tight = {i for i, _ in foreign} | {i for i, e in enumerate(elements) if e.section < junctions}
    behind = train.first_under(train.ends[-1])
    sections = [element.section for element in train.path[behind:] + elements]
    lengths = (element.end - element.start for element in elements)
    ends = train.ends[behind:-1] + list(accumulate(lengths, initial=train.ends[-1]))
    offset = len(train.path) - behind

    pauses = [_Pause(0, 0, mask(train.berth), True)]
    rests = [i for i in range(stop) if elements[i].rest]
    for i, following in zip(rests, [*rests[1:], None], strict=False):
        element, whole = elements[i], i == len(elements) - 1
        if element.halt or following is None or not tight.isdisjoint(range(i + 1, following + 1)):
            entered = [e.section for e in elements[pauses[-1].count : i + 1] if not e.kept]
            tail = bisect_right(ends, ends[offset + i] - train.length + TOUCH_M)
            covered = 0 if whole and wish.leaves else mask(sections[tail : offset + i + 1])
            may_stay = whole or is_holding_place(rail, train, element, lax=True)
            pauses.append(_Pause(i + 1, mask(entered), covered, may_stay))
            if len(pauses) > MOST_PAUSES and may_stay:
                break
    return pauses


def _search(runs: list[list[_Pause]]) -> tuple[tuple[int, int], list[int]]:
    """The best state in which every train may stay: its worth, and who moves to get there."""
    start: State = (0,) * len(runs)
    came: dict[State, tuple[State, int] | None] = {start: None}
    best, worth, trail = start, (0, 0), [start]
    while trail and len(came) < MOST_STATES:
        state = trail.pop()
        here = [run[at] for run, at in zip(runs, state, strict=True)]
        if all(pause.may_stay for pause in here):
            value = len(state) - state.count(0), sum(state)
            if value > worth:
                best, worth = state, value
        for k, run in enumerate(runs):
            if state[k] + 1 < len(run):
                entered = run[state[k] + 1].entered
                if not any(entered & pause.covered for j, pause in enumerate(here) if j != k):
                    after = (*state[:k], state[k] + 1, *state[k + 1 :])
                    if after not in came:
                        came[after] = state, k
                        trail.append(after)
    moves = []
    while step := came[best]:
        best, k = step
        moves.append(k)
    return worth, moves[::-1]
