"""Letting a train go out of turn, or round its rival, by changing orders and no times.

A ``Way`` is proved by running its train on paper. For each move, those before it on the sections
are let go on until they have cleared them. Whoever could not without the train moving first is put
after it. The proof ends when the train is back on its plan and holds nothing out of turn, for the
rest of the orders then are a part of what they were, and have no cycle.
"""

from collections.abc import Iterator, Set
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from msgspec import Struct

from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.diverting import Way
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.reckoning import Reckoning, freed
from fishplate.sim.traffic.schedule import FREE, LEAST_WAIT_S, Plan, Reservation, Schedule
from fishplate.sim.traffic.timing import ready_after
from fishplate.track import TOUCH_M

MOST_DETOUR_S = 600.0
MOST_MOVES = 60
"""No more are tried for one way."""


class Wait(NamedTuple):
    """A train will ask for a stage at some time, and a rival has a section of that before it."""

    train: int
    stage: int
    time: float
    seconds: float
    rival: int
    section: int


_Reached = tuple[Node, int, str]
"""A node, after how many steps of the program, and by what kind of move."""
_Granted = dict[int, tuple[int, float]]
"""For each train that has gone further on paper: its stages granted, and reservations ended."""
_Turn = tuple[int, _Granted] | None
"""The place in a section's order that a train comes after, and what that takes."""
_Stay = tuple[int, int, tuple[int, ...]]
"""A train that stays where it is, how many stages of its plan it has passed, and what it holds."""


class _Step(Struct, gc=False):
    """A train on paper, after some moves."""

    node: Node
    steps: int
    ask: float
    """Roughly when it wants more track."""
    held: tuple[int, ...]
    clears: tuple[float, ...]
    """The sections that it cannot give up where it is, and how far it must go to clear each."""
    granted: _Granted
    passed: int
    """How many stages of its plan it has made or gone round."""
    on_plan: bool = True
    unusual: int = 0
    """How many sections it has to give up before it holds none out of turn."""
    before: "_Step | None" = None
    move: Move | None = None
    places: list[int] = []
    """For each section of that move, the place in its order that the train comes after."""
    changed: tuple[int, ...] = ()
    passes: tuple[int, ...] = ()
    """So far, the sections that it has taken out of turn, and the trains that it has passed."""


class Unsettled(Exception):
    """A proof needs the order of a section that may be about to change."""


class Turns:
    """The waits that begin within some seconds, and ways to avoid them. It changes nothing."""

    def __init__(self, control: Control, horizon: float) -> None:
        self._outlook, self.schedule = control.outlook, control.schedule.draft()
        self._times = Reckoning(self.schedule, self._outlook, self._outlook.now + horizon)
        self.schedule.finish()
        running = (train.number for train in self._outlook.fleet.on_track.values())
        self.waits = [wait for n in running if n in self._times.timed for wait in self._waits(n)]
        """Those of the trains on the track, each train's in the order of time."""
        self._avoid: Set[int] = set()
        self._granted = _AsGranted(self.schedule)

    def way(self, wait: Wait, changing: Set[int], *, round_it: bool) -> Way | None:
        """How a train can go first or ``round_it`` with no deadlock, straying as little as it can.

        It holds whatever becomes of the ``changing`` sections, or else ``Unsettled`` is raised.
        """
        plan, self._avoid = self.schedule.plan(wait.train), changing
        if plan.origin.course.gates or not self._may_have_way(plan, wait, round_it):
            return None
        stages, first, serial = plan.stages, plan.stages[plan.next], count(0, -1)
        to_the_wait = stages[plan.next : wait.stage + 1] if changing and not round_it else ()
        if not all(changing.isdisjoint(stage.move.sections) for stage in to_the_wait):
            raise Unsettled
        on_plan: dict[_Reached, int] = {}
        held = tuple(r.section for r in plan.reservations[freed(plan, plan.next) : first.first])
        clears = first.pace.clears[len(first.pace.clears) - len(held) :]
        at = _Step(plan.after(plan.next - 1), 0, first.ask, held, clears, {}, plan.next)
        heap: list[tuple[float, int, _Step, int | None]] = [(0.0, 0, at, None)]
        seen, tries = set[_Reached](), 0
        while heap and tries < MOST_MOVES:
            cost, _, at, k = heappop(heap)
            planned = stages[at.passed].move if at.on_plan else None
            move = planned if planned and k is None else at.node.move(k or 0)
            if (not planned or round_it or at.passed > wait.stage) and k is None:
                detours = at.node.detours or at.node.explore()
                for other, detour in enumerate(detours if len(detours) > 1 else ()):
                    if (planned or other) and cost + detour <= MOST_DETOUR_S:
                        heappush(heap, (cost + detour + 1, next(serial), at, other))
            key = at.node.reach(move), at.steps + move.steps, move.kind
            if key in seen or (k is not None and move is planned):
                continue
            if (round_it and wait.section in move.sections) or move.detour > MOST_DETOUR_S:
                continue
            tries += 1
            if after := self._make(plan, at, move, move is planned, wait):
                if not after.on_plan:
                    on_plan = on_plan or _on_plan(plan)
                    if move.kind == "leave" or key in on_plan:
                        after.passed, after.on_plan = on_plan.get(key, len(stages)), True
                if after.on_plan and after.passed > wait.stage and not after.unusual:
                    return self._way(plan, after)
                seen.add(key)
                if after.passed < len(stages) and (after.node.detours or after.node.explore()):
                    heappush(heap, (cost, next(serial), after, None))
        return None

    def to_go(self, train: int) -> float:
        """The metres of a train's plan that it has yet to be granted."""
        plan = self.schedule.plan(train)
        return sum([stage.move.run.length for stage in plan.stages[plan.next :]])

    def _may_have_way(self, plan: Plan, wait: Wait, round_it: bool) -> bool:
        """Whether the track forks in time or, to go first, the rival has yet to be granted it."""
        if round_it:
            nodes = map(plan.after, range(plan.next - 1, wait.stage))
            return any(len(node.detours or node.explore()) > 1 for node in nodes)
        own = next(r for r in plan.of_stage(wait.stage) if r.section == wait.section)
        return self.schedule.sections[wait.section][1] is not own

    def _waits(self, number: int) -> Iterator[Wait]:
        plan, times, orders = self.schedule.peek(number), self._times, self.schedule.sections
        assert plan is not None
        timed = times.timed[number]
        for index, stage in enumerate(plan.stages[plan.next : timed + 1], plan.next):
            if stage.ask <= times.until and (index == timed or stage.lock > stage.ask):
                until, rival = stage.ask + LEAST_WAIT_S, None
                for own in plan.of_stage(index):
                    order = orders[own.section]
                    ahead = order[order.index(own) - 1]
                    if ahead.train != number and (end := times.end(ahead)) > until:
                        until, rival = end, ahead
                if rival:
                    yield Wait(
                        number, index, stage.ask, until - stage.ask, rival.train, rival.section
                    )

    def _make(self, plan: Plan, at: _Step, move: Move, planned: bool, wait: Wait) -> _Step | None:
        """The train after a move, unless some train that waits for it is in the way."""
        train, times, outlook, sections = plan.train, self._times, self._outlook, move.sections
        if move.kind in ("park", "pause") or (not planned and outlook.clear_from(train, move)):
            return None
        if not self._avoid.isdisjoint(sections):
            raise Unsettled
        first, jumps = plan.stages[at.passed].first, planned and at.passed == wait.stage
        ask = plan.stages[at.passed].ask if planned and at.passed <= wait.stage else at.ask
        granted, lock, held, unusual = at.granted, ask, at.held, at.unusual
        changed, passes = at.changed, at.passes
        places, turns = [0] * len(sections), list(enumerate(sections))
        if jumps:  # or the rival would be let on to that section, to clear another
            turns.sort(key=lambda each: each[1] != wait.section)
        for i, section in turns:
            order = self.schedule.sections[section]
            usual = place = order.index(plan.reservations[first + i]) - 1 if planned else len(order)
            if jumps or not planned:
                time, others = times.end if planned else times.start, order[1 : place + 1]
                later = (p for p, r in enumerate(others) if r.train != train and time(r) > ask)
                place = next(later, len(others))
            if not (found := self._by(order, place, (train, at.passed, held), granted)):
                return None
            (place, granted), held = found, (*held, section)
            passed = []
            if planned and place < usual:
                passed = [r.train for r in order[place + 1 : usual + 1] if r.train != train]
            if passed or not planned:
                unusual = max(unusual, len(at.held) + i + 1)
                changed, passes = (*changed, section), (*passes, *passed)
            elif jumps and section == wait.section:
                return None
            if order[place].train != train:
                lock = max(lock, times.end(order[place]))
            places[i] = place
        run, held = move.run, at.held + sections
        clears = (*at.clears, *run.clears) if move.kind == "route" else run.clears
        clears = tuple([left for s in clears if (left := s - run.length) > TOUCH_M])
        gone = len(held) - len(clears)
        ready = ready_after(outlook, train, move, lock, lock + move.least)
        return _Step(
            at.node.reach(move), at.steps + move.steps,
            ready, held[gone:], clears, granted,
            at.passed + planned, planned, max(unusual - gone, 0), at, move, places, changed, passes,
        )  # fmt: skip

    def _by(self, order: list[Reservation], wish: int, stays: _Stay, granted: _Granted) -> _Turn:
        """The first turn from some place in an order on, or else the last before it that is free.

        There is no turn in front of a train that has been let on to the section on paper.
        """
        train, found, count = stays[0], None, len(order)
        for place, due in enumerate(order):
            if due.train == train:
                due = _last_of_others(order, place, stays)
            if due.index >= (granted.get(due.train) or self._granted[due.train])[1]:
                if not self._can_end(due, stays, granted := granted.copy()):
                    break
            following = place + 1
            while following < count and order[following].train == train:
                following += 1
            due = order[following] if following < count else FREE
            if due.train not in granted or due.stage >= granted[due.train][0]:
                found = place, granted
                if place >= wish:
                    break
        return found

    def _can_end(self, first: Reservation, stays: _Stay, granted: _Granted) -> bool:
        """Whether a reservation can end while a train stays. What that takes is ``granted``."""
        (train, _, held), avoid, already = stays, self._avoid, self._granted
        orders, plans, needed = self.schedule.sections, self.schedule.plans, [first]
        for due in needed:
            had, ended = granted.get(number := due.train) or already[number]
            if due.index < ended:
                continue
            if (plan := plans[number]) is None or number == train:
                return False
            stages, count = plan.stages, due.stage + 1 if due.stage >= had else had
            while due.index >= (ended := freed(plan, count)):
                if count == len(stages) or stages[count].move.kind in ("park", "pause"):
                    return False
                count += 1
            granted[number], last = (count, ended), stages[count - 1]
            end = last.first + len(last.move.sections)
            for own in plan.reservations[stages[had].first : end][::-1]:
                if (section := own.section) in held:
                    return False
                if section in avoid:
                    raise Unsettled
                order = orders[section]
                due = order[place := order.index(own) - 1]
                needed.append(_last_of_others(order, place, stays) if due.train == train else due)
        return True

    def _way(self, plan: Plan, last: _Step) -> Way:
        moves, places, at = list[Move](), list[int](), last
        while at.before and at.move:
            moves[:0], places[:0], at = [at.move], at.places, at.before
        orders = (self.schedule.sections[section] for move in moves for section in move.sections)
        after = [order[1 : place + 1] for order, place in zip(orders, places, strict=True)]
        old = [stage.move for stage in plan.stages[plan.next : last.passed]]
        left = {section for move in set(old).difference(moves) for section in move.sections}
        detour = sum(move.run.length for move in moves) - sum(move.run.length for move in old)
        return Way(
            plan.train,
            moves,
            after,
            last.passed,
            detour,
            left.union(last.changed),
            set(last.passes),
        )


def _on_plan(plan: Plan) -> dict[_Reached, int]:
    """Where the stages to come lead, each with how many stages are then done."""
    found, steps = dict[_Reached, int](), 0
    for index, stage in enumerate(plan.stages[plan.next :], plan.next):
        steps += stage.move.steps
        found[plan.after(index), steps, stage.move.kind] = index + 1
    return found


def _last_of_others(order: list[Reservation], place: int, stays: _Stay) -> Reservation:
    """What must end for a section to be free after a place that is the staying train's own.

    If that has yet to be granted on paper, it is itself the answer, and can never end.
    """
    train, passed, _ = stays
    while (due := order[place]).train == train:
        if not place or due.stage >= passed:
            return due if place else FREE
        place -= 1
    return due


class _AsGranted(dict[int, tuple[int, float]]):
    """How far each train has got in fact, as ``_Granted`` has it. Each is found when wanted."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def __missing__(self, train: int) -> tuple[int, float]:
        plan = self._schedule.plans[train]
        got = self[train] = (plan.next, freed(plan, plan.next)) if plan else (0, inf)
        return got
