"""Finding the quickest way for one train through the gaps that the schedule leaves.

This is safe-interval path planning. A *label* is the train as it asks for track at some node. It
has a deadline for each section that it holds, when the next train is due there. Labels are taken in
the order of the time that they have lost, and one is of no use if an earlier one at its node could
stay there as long.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from math import inf
from operator import attrgetter
from types import MappingProxyType

from msgspec import Struct

from fishplate.sim.dynamics.running import Pace, Passage, brake
from fishplate.sim.traffic.moves import FreeRun, Move, Node
from fishplate.sim.traffic.schedule import SAME_S, Part, Reservation, Schedule
from fishplate.sim.traffic.timing import Facts, earliest, perform, ready_after

NOBODY = Reservation(inf, inf, -1, -1, 0, 0)
"""What follows the last reservation of a section."""
EXACT_WORK = 30
"""Moves that get no further, on one leg, before a search gives up being exact, as in a crowd."""
FIRST_HASTE = 1.0
"""From then on a second of progress makes up for so much loss, doubled as the work doubles."""
AGEING_S = 120.0
"""A choice is put off by so much for each stop, beyond one, that the search has made since. By then
its alternatives seldom do more than bring the train to the same place later."""
_NEW = -1
"""In place of the index of the move to try, for a label that has not been looked at."""
_end = attrgetter("end")


class Label(Struct, gc=False):
    """A train that is ready to ask for a move from a node, and how it came to be."""

    node: Node
    pace: Pace
    ask: float
    following: list[Reservation]
    """For each section that it holds, the next reservation, whose start is its deadline there."""
    steps: int = 0
    """How many steps of its program are done."""
    next_due: Reservation = NOBODY
    """The one of those before which it must have moved on."""
    cost: float = 0.0
    waited: float = 0.0
    progress: float = 0.0
    lead: float = 0.0
    before: "Label | None" = None
    move: Move | None = None
    part: Part = (0.0, [], [])
    """What it has done since the label ``before``. That ended with ``move``."""
    floor: float = -inf
    pushed: Mapping[int, float] = MappingProxyType({})
    dues: Sequence[Reservation] = ()
    """If it pushes: the latest grant that it waits for, the seconds by which it holds up each
    train, and what follows it on each section of ``part``."""

    def parts(self) -> list[Part]:
        """All that led to it."""
        parts, label = [], self
        while label.before:
            parts.append(label.part)
            label = label.before
        return parts[::-1]


class Search:
    """One search for one train, whose own reservations are not in its way."""

    def __init__(self, schedule: Schedule, facts: Facts, train: int) -> None:
        self._schedule, self._sections = schedule, schedule.sections
        self._facts, self._train, self._obstacles = facts, train, facts.has_obstacles(train)
        self._driving = facts.driving(train)
        self._seen: set[tuple[Node, int, Reservation]] = set()
        self.met: dict[int, None] = {}
        """The trains that were in the way, the first first."""
        self.recalled: dict[int, int] = {}
        """The trains that may have to give back what they have in advance, each from some stage."""
        self.work, self.exact_work = 0, EXACT_WORK

    def run(
        self,
        start: Label,
        is_goal: Callable[[Label], bool] | None = None,
        most_steps: float = inf,
        most_work: float = inf,
        fewest_steps: float = inf,
    ) -> Label | None:
        """The best label that is a goal, by default at the end of the course.

        No goal has fewer than ``fewest_steps``, nor any that is of use more than ``most_steps``.
        """
        heap: list[tuple[float, int, Label, int, Reservation | None]] = [
            (0.0, 0, start, _NEW, None)
        ]
        seen, forgiven, stops, aged = self._seen, dict[int, float](), [0, 0], dict[int, int]()
        serial, haste, patience, furthest = 0, 0.0, self.exact_work, 0.0
        meanwhile = self._facts.clock.meanwhile
        while heap and self.work < most_work:
            meanwhile()
            cost, number, label, k, after = heappop(heap)
            node = label.node
            if label.steps < stops[-2]:
                age = len(stops) - 1 - bisect_right(stops, label.steps)
                if more := AGEING_S * (age - aged.get(number, 0)):
                    aged[number] = age
                    heappush(heap, (cost + more, number, label, k, after))
                    continue
            if k == _NEW:
                if is_goal(label) if is_goal else label.move and not label.pace.profile:
                    return label
                key = node, label.steps, label.next_due
                if key in seen or label.steps > most_steps:
                    continue
                seen.add(key)
                if label.move and label.move.stop is not None:
                    # Starting and stopping cost time that the detours do not foresee. It is
                    # forgiven at each stop, or else all earlier choices would be tried again.
                    label.cost -= forgiven.setdefault(label.steps, label.cost - label.waited)
                    if label.steps > stops[-1]:
                        stops.append(label.steps)
                    if not haste:
                        patience = self.work + self.exact_work
                if label.steps < fewest_steps and (not label.pace.v or len(label.part[1]) > 1):
                    child, loss = self._run_free(label)
                    if child is not None:
                        serial, cost = serial - 2, label.cost - haste * label.progress + loss
                        if loss < inf:
                            heappush(heap, (cost, serial + 1, label, 0, None))
                        cost = child.cost - haste * child.progress
                        heappush(heap, (cost, serial, child, _NEW, None))
                        continue
            detours = node.detours if node.detours is not None else node.explore()
            if not detours:
                continue
            k, base = k if k > 0 else 0, label.cost - haste * label.progress
            if after is None and k + 1 < len(detours):
                cost = base + detours[k + 1] * (1 + haste)
                heappush(heap, (cost, serial := serial - 1, label, k + 1, None))
            move = node.move(k)
            if move.detour == inf:
                continue
            self.work += 1
            child, again = self._try(label, move, after)
            if again is not NOBODY:
                cost = base + move.detour * (1 + haste) + again.end - label.ask
                heappush(heap, (cost, serial := serial - 1, label, k, again))
            if child is not None:
                cost = child.cost - haste * child.progress
                heappush(heap, (cost, serial := serial - 1, child, _NEW, None))
                if child.progress > furthest:
                    furthest, patience = child.progress, patience + 1
            if self.work > patience:
                more, patience = haste or FIRST_HASTE, self.work * 2
                heap = [(c - more * at.progress, n, at, k, t) for c, n, at, k, t in heap]
                heapify(heap)
                haste += more
        return None

    def after(
        self, label: Label, move: Move, lock: float, following: list[Reservation]
    ) -> tuple[Label | None, Reservation]:
        """``_try`` for a move whose sections are free from ``lock`` until those ``following``."""
        passage, arrival, releases = perform(
            move, label.node.index, label.pace, label.ask, lock, self._driving
        )
        ready = ready_after(self._facts, self._train, move, lock, arrival)
        held = label.following + following
        for due, release in zip(held, releases):  # noqa: B905 - the rest are still held
            if release > due.start + 2 * SAME_S:
                ready = inf
                break
        else:
            del held[: len(releases)]
            due = _next_due(held, passage, ready)
        again = due if due.end < label.next_due.start and due in following else NOBODY
        if due.start < ready:
            self.met[due.train] = None
            return None, again
        cost = label.cost
        if move.kind == "route":
            cost += move.detour + self._lost(label, move, lock, arrival, passage)
        progress = label.progress + move.least - move.detour
        part = 0.0, [(move, label.pace, label.ask, lock, arrival)], releases
        return Label(
            label.node.reach(move), passage.pace, ready, held, label.steps + move.steps, due, cost,
            label.waited, progress, passage.lead, label, move, part,
        ), again  # fmt: skip

    def _lost(self, label: Label, move: Move, lock: float, end: float, passage: Passage) -> float:
        """The seconds lost on a route. A train that has time to spare loses only by waiting."""
        if self._driving and (passage.pace.cruise or label.pace.cruise or inf) < inf:
            return lock - label.ask
        return end + passage.lead - label.ask - label.lead - move.least

    def _try(
        self, label: Label, move: Move, after: Reservation | None
    ) -> tuple[Label | None, Reservation]:
        """Make a move at the first chance, or the first ``after`` some reservation.

        Returns the label after it if that is of use and keeps all deadlines, and after which
        reservation to try again.
        """
        train, sections, to = self._train, self._sections, label.node.reach(move)
        wanted = lock = label.ask if move.kind == "route" else earliest(move, label.ask)
        if after is not None:
            lock = after.end
            self.met[after.train] = None
        elif self._obstacles:
            lock = max(lock, self._facts.clear_from(train, move))
        latest = label.next_due.start
        if move.sections and move.sections[0] < 0:
            lock, behind = self._in_turn(label, move, lock)
            latest = min([latest, *(later.start for later in behind.values())])
        while lock < latest or lock == wanted == label.next_due.start:
            following: list[Reservation] = []
            begun = lock + SAME_S
            for section in move.sections[::-1]:
                order, other = sections[section], NOBODY
                if order[0].end > begun or order[-1].end > begun:
                    other = order[0]
                    if other.end <= begun:
                        other = order[bisect_right(order, begun, 1, key=_end)]
                    if other.train == train:
                        other = next(iter(self._schedule.after(other)), NOBODY)
                    if other.start <= begun:
                        break
                    if other is order[0]:
                        if (first := self._recall(other, begun)) is None:
                            break
                        other = first
                if not following and (to, label.steps + move.steps, other) in self._seen:
                    return None, other if other.end < latest else NOBODY
                following.append(other)
            else:
                break
            self.met[other.train] = None
            lock = other.end
        else:
            return None, NOBODY
        following.reverse()
        child, again = self.after(label, move, lock, following)
        if child is not None and lock > wanted:
            child.waited += lock - wanted
            child.cost += 0.0 if move.kind == "route" else lock - wanted
        return child, again

    def _in_turn(
        self, label: Label, move: Move, lock: float
    ) -> tuple[float, dict[int, Reservation]]:
        """When a move may pass its gates, and whom it must go before, on a first pass."""
        behind: dict[int, Reservation] = {}
        passed = {
            s for _, stages, _ in label.parts() for stage in stages for s in stage[0].sections
        }
        for gate in (section for section in move.sections if section < 0 and section not in passed):
            opens, later = self._facts.turn_at(self._schedule, self._train, gate)
            lock = max(lock, opens)
            behind.update({gate: later} if later else {})
        return lock, behind

    def _run_free(self, label: Label) -> tuple[Label | None, float]:
        """The label after a free run, if nobody is in its way, and the least that others lose."""
        node, cruise, driving = label.node, label.pace.cruise, self._driving
        if driving and cruise is None and (node.detours or node.explore()):
            if node.move(0).kind == "route":
                cruise = driving.cruise(node.move(0), node.index, label.pace, label.ask)
        run: FreeRun | None = node.free_run(label.pace, cruise)
        if run is None:
            return None, 0.0
        if driving and driving.limits and any(driving.is_limited(s[0]) for s in run.stages):
            return None, 0.0
        ask, sections, train, loss = label.ask, self._sections, self._train, run.detour
        for other, release in zip(label.following, run.releases):  # noqa: B905
            if ask + release > other.start + 2 * SAME_S:
                return None, 0.0
        following = label.following[:]
        for section, lock, release in run.blocks:
            order, other = sections[section], NOBODY
            lock += ask + SAME_S
            if order[0].end > lock and order[0].train != train:
                return None, 0.0
            if order[-1].end > lock and order[-1].train != train:
                other = order[bisect_right(order, lock, 1, key=_end)]
                if other.start < ask + release or other.train == train:
                    return None, 0.0
                if other.end - lock < loss:
                    loss = other.end - lock
            following.append(other)
        dues = following[len(label.following) :]
        del following[: len(run.releases)]
        facts, passage, move, ready = self._facts, run.passage, run.stages[-1][0], ask + run.seconds
        last_lock = ask + run.stages[-1][3]
        if self._obstacles and any(facts.clear_from(train, s[0]) > ask for s in run.stages):
            return None, 0.0
        ready = ready_after(facts, train, move, last_lock, ready)
        due = _next_due(following, passage, ready)
        if due.start < ready:
            return None, 0.0
        self.work += 1
        cost = label.cost
        if not cruise or cruise == inf:
            cost += run.seconds + passage.lead - label.lead - run.least
        return Label(
            node.reach(move), passage.pace, ready, following, label.steps + run.steps, due, cost,
            label.waited, label.progress + run.least, passage.lead, label, move,
            (ask, run.stages, run.releases), last_lock, label.pushed, dues,
        ), loss  # fmt: skip

    def _recall(self, granted: Reservation, time: float) -> Reservation | None:
        """What a train would go before at some time, if that is granted only in advance."""
        if plan := self._schedule.peek(granted.train):
            first, stage = plan.overlap_before(granted) or granted, self._facts.needed_stages(plan)
            if stage <= first.stage and first.start > time:
                self.recalled[granted.train] = stage
                return first
        return None


def _next_due(following: list[Reservation], passage: Passage, ready: float) -> Reservation:
    """The first of the reservations behind a train that it would be in the way of, if refused."""
    first = NOBODY
    for i, other in enumerate(following):
        if other.start < first.start:
            if passage.pace.clears[i] > 0 or (
                other.start < ready + passage.braking
                and other.start + 2 * SAME_S < ready + brake(passage.pace).cleared[i]
            ):
                first = other
    return first
