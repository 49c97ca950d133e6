"""A search in which a train may also take gaps that are too short, so that others wait for it.

Two trains that reach a loop together must each wait a little. No search that leaves the others'
times alone can find that.

The orders stay free of cycles. Among the other trains, whatever waits for something is locked later
than that is. So a cycle through this train would need it to wait for a grant that comes no sooner
than one which it holds up. Each label keeps the latest grant that it waits for, and forbids that.
"""

from bisect import bisect_right
from collections.abc import Callable
from math import inf
from operator import attrgetter

from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.schedule import SAME_S, Plan, Reservation, Schedule
from fishplate.sim.traffic.search import NOBODY, Label, Search
from fishplate.sim.traffic.timing import Facts, earliest, perform, ready_after

_end = attrgetter("end")


class PushingSearch(Search):
    """``weight`` gives what a second of another train's time counts, by its number."""

    def __init__(
        self,
        schedule: Schedule,
        facts: Facts,
        train: int,
        weight: Callable[[int], float],
    ) -> None:
        super().__init__(schedule, facts, train)
        self._weight = weight
        self._grants: dict[Reservation, float] = {}

    def after(
        self, label: Label, move: Move, lock: float, following: list[Reservation]
    ) -> tuple[Label | None, Reservation]:
        passage, arrival, releases = perform(
            move, label.node.index, label.pace, label.ask, lock, self._driving
        )
        ready = ready_after(self._facts, self._train, move, lock, arrival)
        held, pushed, cost = label.following + following, label.pushed, label.cost
        again, first, clears = NOBODY, NOBODY, passage.pace.clears
        for i, due in enumerate(held):
            if due is not NOBODY:
                still = i >= len(releases)
                if still and clears[i - len(releases)] > 0 and due.start < first.start:
                    first = due
                late = (ready if still else releases[i]) - due.start
                if late > SAME_S and i >= len(label.following) and due.end < again.end:
                    again = due
                if late > pushed.get(due.train, SAME_S):
                    cost += (late - pushed.get(due.train, 0.0)) * self._weight(due.train)
                    pushed = {**pushed, due.train: late}
        if first in following and first.end < again.end:
            again = first
        if move.kind == "route":
            cost += move.detour + self._lost(label, move, lock, arrival, passage)
        part = 0.0, [(move, label.pace, label.ask, lock, arrival)], releases
        return Label(
            label.node.reach(move), passage.pace, ready, held[len(releases) :],
            label.steps + move.steps, first, cost, label.waited + cost - label.cost,
            label.progress + move.least - move.detour, passage.lead, label, move, part,
            label.floor, pushed, following,
        ), again  # fmt: skip

    def _try(
        self, label: Label, move: Move, after: Reservation | None
    ) -> tuple[Label | None, Reservation]:
        wanted = earliest(move, label.ask)
        lock = after.end if after else wanted
        if self._obstacles and not after:
            lock = max(lock, self._facts.clear_from(self._train, move))
        behind: dict[int, Reservation] = {}
        if move.sections and move.sections[0] < 0:
            lock, behind = self._in_turn(label, move, lock)
        while True:
            following: list[Reservation] = []
            floor = label.floor
            for section in move.sections:
                order = self._sections[section]
                place = bisect_right(order, lock + SAME_S, 1, key=_end)
                place = min(place, order.index(behind[section])) if section in behind else place
                floor = max(floor, self._grant_that_frees(order[place - 1]))
                following.append(order[place] if place < len(order) else NOBODY)
                if order[0].train != self._train and order[0].end > lock + SAME_S:
                    following, floor = [order[0]], inf
                    break
            stuck = [due for due in following if due.start < floor + SAME_S]
            if floor < inf and label.next_due.start < floor + SAME_S:
                return None, NOBODY
            if not stuck:
                break
            lock = max(max(due.end for due in stuck), lock + 2 * SAME_S)
            if lock == inf or any(due in stuck for due in behind.values()):
                return None, NOBODY
        child, again = self.after(label, move, lock, following)
        if child is not None:
            child.floor = floor
            child.cost += 0.0 if move.kind == "route" else lock - wanted
        return child, again

    def _grant_that_frees(self, reservation: Reservation) -> float:
        """When the last stage is locked that a train needs in order to clear a section."""
        if reservation not in self._grants:
            plan, other = self._schedule.peek(reservation.train), reservation.train != self._train
            self._grants[reservation] = _freed_by(plan, reservation) if plan and other else -inf
        return self._grants[reservation]


def _freed_by(plan: Plan, reservation: Reservation) -> float:
    """A train that is taken to go on from the end of its plan must at least get there."""
    stages, first = plan.stages, reservation.stage
    left = stages[first].move.run.clears[reservation.index - stages[first].first]
    for index in range(first, len(stages)):
        move = stages[index].move
        left -= move.run.length
        if left <= reached(0.0) or (move.kind != "route" and index > first):
            break
    else:
        if reservation.end == inf:
            return inf
    return stages[index].lock if index >= plan.next else -inf
