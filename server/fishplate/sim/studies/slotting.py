"""The quickest way through a timetable for one more train, which no signal may check.

Such a train waits only where it is booked to stand. From one stand to the next its blocking times
are fixed but for a shift, so the search follows all shifts at once: a ``Hop`` has a range of times,
and each move narrows or divides that. This is safe-interval path planning with interval projection.
"""

from bisect import insort
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from math import inf

from msgspec.structs import replace

from fishplate.sim.dynamics.envelope import brake_rate
from fishplate.sim.dynamics.running import Pace
from fishplate.sim.studies.hops import AS_QUICK_S, Hop, Stride
from fishplate.sim.studies.taken import Taken
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import Plan
from fishplate.sim.traffic.timing import earliest, perform, ready_after

HALT_S = 2.0
"""A train waits at a stop that it makes anyway, unless another place saves it this much."""
DETOUR_SHARE = 0.01
"""What counts of a detour that turns out to cost no time. It only breaks ties."""
EXACT_WORK = 20_000
"""Moves tried, after which a search gives up being exact. That is about a quarter of a second."""
FIRST_HASTE, HASTE_WORK = 0.1, 1000
"""From then on a second of progress makes up for so much loss, doubled after each so many moves."""
MOST_WORK = 45_000
"""Then it gives up altogether."""
FREE_WORK = 10
"""So many do not count for each move that gets further than any before, as a long working needs."""
_NEW, _FIRST_GAP = -1, -inf
"""For a hop that has not been looked at, in place of a move's index; and in place of a time."""


class Slotting:
    """One search, for a train that is given as what it would do ``alone``. It is never endless."""

    def __init__(
        self, outlook: Outlook, taken: Taken, alone: Plan, window: tuple[float, float], until: float
    ) -> None:
        """It enters within the ``window``, and is to arrive by ``until``."""
        self._outlook, self._taken, self._train = outlook, taken, alone.train
        self._steps, self._until = alone.origin.course.program.steps, until
        entry, stops = alone.stages[0], (s for s in alone.stages if s.move.stop is not None)
        self._arrivals = {stage.move.stop: stage.arrival - entry.lock for stage in stops}
        self._strides: dict[tuple[Node, Pace, int, bool], Stride | None] = {}
        self._heap: list[tuple[float, int, Hop, int, bool, float]] = []
        self._count, self._haste, self._work = 0, 0.0, 0
        first, last = window
        self._opens, self._later = first, AS_QUICK_S / max(last - first, 1.0)
        outside = Stride(entry.move, alone.origin, entry.pace, (), 0.0, 0.0, [], 0.0, False, False)
        self._push(Hop(outside, None, window, first, last, last - first, []))

    @property
    def is_exact(self) -> bool:
        """Whether it has passed over nothing so far."""
        return not self._haste

    def __iter__(self) -> Iterator[list[Hop]]:
        """The ways that there are, the quickest first, and of those as quick the earliest."""
        heap, seen = self._heap, dict[tuple[Node, bool], list[Hop]]()
        patience, furthest = EXACT_WORK, 0.0
        while heap and self._work < MOST_WORK:
            _, _, hop, k, halts, since = heappop(heap)
            if k != _NEW:
                self._try(hop, k, halts, since)
            elif hop.before and not hop.stride.pace.profile:
                yield hop.way()
            else:
                others = seen.setdefault((hop.stride.node, hop.stride.stands), [])
                if (time := hop.beaten_until(others)) == hop.first:
                    insort(others, hop, key=Hop.passing)
                    if hop.progress > furthest:
                        furthest, self._work = hop.progress, self._work - FREE_WORK
                    self._try(hop, 0, False, _FIRST_GAP)
                elif time <= hop.last and time < self._until:
                    hop.put_off(time)
                    self._push(hop)
            if self._work > patience:
                more, patience = self._haste or FIRST_HASTE, patience + HASTE_WORK
                heap[:] = [(each[0] - more * each[2].progress, *each[1:]) for each in heap]
                heapify(heap)
                self._haste += more

    def _push(
        self,
        hop: Hop,
        more: float = 0.0,
        k: int = _NEW,
        halts: bool = False,
        since: float = _FIRST_GAP,
    ) -> None:
        """Have a hop looked at, or one of its moves tried, which would lose so much ``more``."""
        cost = hop.lost + hop.fuss + more - self._haste * hop.progress
        cost += self._later * (hop.first - hop.seconds - self._opens)
        self._count -= 1
        heappush(self._heap, (cost // 1e-4 * 1e-4, self._count, hop, k, halts, since))

    def _try(self, hop: Hop, k: int, halts: bool, since: float) -> None:
        """Make a move in the first gap ``since`` some time. Other choices are left for later."""
        node, self._work = hop.stride.node, self._work + 1
        if (key := (node, hop.stride.pace, k, halts)) not in self._strides:
            self._strides[key] = self._stride(hop.stride, k, halts)
        stride, first_try = self._strides[key], since == _FIRST_GAP and not halts
        if first_try and k + 1 < len(detours := node.detours or ()):
            self._push(hop, detours[k + 1], k + 1)
        if stride is None:
            return
        move = stride.move
        time, deadlines = self._taken.gap(move.sections, max(since, hop.first), hop.last)
        if time == inf:
            return
        if first_try and move.kind == "route" and move.stop is None:
            braking = stride.pace.v / 2 / brake_rate(stride.pace.traction, None, 0.0, None)
            self._push(hop, move.detour + HALT_S + braking, k, True)
        if deadlines and (again := min(deadlines)) <= hop.last and again < self._until:
            idle = max(again - hop.first - hop.spare, 0.0)
            later = self._later * (again - idle - hop.first)
            self._push(hop, move.detour + HALT_S * halts + idle + later, k, halts, again)
        if child := self._after(hop, stride, time, hop.deadlines + deadlines):
            self._push(child)

    def _after(self, hop: Hop, stride: Stride, time: float, deadlines: list[float]) -> Hop | None:
        """A train makes a stride at some time or later, but soon enough to keep all deadlines."""
        move, ready, last, free = stride.move, stride.ready, hop.last, inf
        for deadline, release in zip(deadlines, stride.releases):  # noqa: B905 - the rest are held
            if deadline - release < last:
                last = deadline - release
        del deadlines[: len(stride.releases)]
        if deadlines and (free := min(deadlines)) - ready < last:
            last = free - ready
        if time > last or (move.kind == "route" and time + stride.arrival > self._until):
            return None
        spare = hop.first + hop.spare - time
        idle, spare = (0.0, min(spare, last - time)) if spare > 0 else (-spare, 0.0)
        lost = hop.lost + idle + move.detour
        if move.stop in self._arrivals:
            lost = hop.seconds + idle + stride.arrival - self._arrivals[move.stop]
        elif stride.halts or hop.stride.halts:
            lost += max(ready + stride.lead - hop.stride.lead - move.least, 0.0)
        fuss = hop.fuss + HALT_S * stride.halts + DETOUR_SHARE * move.detour
        progress = hop.progress + move.least - move.detour
        return Hop(
            stride, hop, (time, last), time + ready, free if stride.stands else last + ready, spare,
            deadlines, hop.seconds + idle + ready, lost, fuss, progress,
        )  # fmt: skip

    def _stride(self, last: Stride, k: int, halts: bool) -> Stride | None:
        """One of the moves that can follow a stride, if a train can be booked to make it so."""
        outlook, train, node, pace = self._outlook, self._train, last.node, last.pace
        if k >= len(node.explore()) or (move := node.move(k)).detour == inf:
            return None
        if outlook.has_obstacles(train) and outlook.clear_from(train, move):
            return None
        if self._meets_its_tail(last, move):
            return None
        if halts and self._is_shunting(node.index + move.steps):
            return None
        made = replace(move, run=replace(move.run, ending="stops")) if halts else move
        lock = earliest(move, 0.0)
        passage, arrival, releases = perform(made, node.index, pace, 0.0, lock, None)
        ready = ready_after(outlook, train, move, lock, arrival)
        calls = move.stop is not None and move.run.ending == "stops"
        stands = halts or (calls and not self._is_shunting(move.stop or 0))
        after = node.reach(move), passage.pace, (last.held + move.sections)[len(releases) :]
        return Stride(move, *after, arrival, ready, releases, passage.lead, halts, stands)

    def _meets_its_tail(self, last: Stride, move: Move) -> bool:
        """Whether a train would be refused a junction that it comes back to and has not left."""
        overlap = last.move.elements[-1].overlap if last.move.elements else None
        again = (e.section for e in move.elements if not e.already_held and e.section in last.held)
        return any(s != overlap and self._outlook.plant.sections.is_junction(s) for s in again)

    def _is_shunting(self, step: int) -> bool:
        return len(self._steps[step].where) > 1
