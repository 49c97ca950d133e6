"""Whether a plan keeps time.

It does if its train enters, leaves and arrives no later than it is booked to, or than it would with
no other train about. The train is free to take another track or to wait, so long as it does.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf

from fishplate.scenarios.model import Drive, Wait
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.schedule import LEAST_WAIT_S, SAME_S, Plan
from fishplate.sim.traffic.search import Label
from fishplate.sim.traffic.timing import earliest
from fishplate.sim.train import Train

DETOUR_S = 120.0
"""A detour is tried if it costs less than this, or than its train could have to spare. This is for
a short way against a track's preferred direction, which costs more than it takes."""


class Limits:
    """The latest times at which a train keeps time. A *leg* runs from one stop to the next."""

    def __init__(self, train: Train, alone: Plan) -> None:
        steps, shift = train.duty.itinerary.program.steps, train.duty.shift_s
        self.entry = alone.stages[0].lock
        self.arrivals: dict[int, float] = {}
        """By the step of each stop."""
        timed, least, self._furthest = {0}, [0.0], 0
        for stage in alone.stages:
            least[-1] += stage.move.least
            if (stop := stage.move.stop) is not None:
                order = steps[stop].order
                due = order.due if isinstance(order, Drive) else None
                self.arrivals[stop] = max(stage.arrival, -inf if due is None else due + shift)
                least.append(0.0)
            waits = (steps[index].order for index in stage.move.waits)
            if any(isinstance(wait, Wait) and wait.until is not None for wait in waits):
                timed.add(len(self.arrivals))
        self._stops, self._latest = [*self.arrivals], [*self.arrivals.values()]
        starts = [*_starts(alone)]
        self._departures = {leg: time for leg, time in enumerate(starts) if leg in timed}
        spare = (
            end - start - run for start, end, run in zip(starts, self._latest, least, strict=False)
        )
        self.detours = [*(max(seconds, DETOUR_S) for seconds in spare), DETOUR_S]
        """By leg, the longest that is worth trying."""

    @property
    def last(self) -> float:
        """The time by which it has entered, and made all its stops."""
        return max([self.entry, *self._latest])

    def departure(self, stop: int | None) -> float:
        """When it must leave the stop of some step, or with None where it enters."""
        return self._departures.get(0 if stop is None else bisect_right(self._stops, stop), inf)

    def is_short_of_its_end(self, stop: int | None) -> bool:
        """Whether it has more stops to make after that of some step, or with None any."""
        return bool(self._stops) and stop != self._stops[-1]

    def leg(self, node: Node) -> int:
        """How many stops a train has made."""
        return bisect_left(self._stops, node.index)

    def rule_out(self, label: Label, move: Move | None = None) -> bool:
        """Whether a label or its next move is late, or others are two stops further on."""
        leg = self.leg(label.node)
        if (move and move.detour > self.detours[leg]) or self._is_late(label):
            return True
        self._furthest = max(self._furthest, leg)
        return leg < self._furthest - 1

    def _is_late(self, label: Label) -> bool:
        before, (time, moves, _) = label.before, label.part
        if not (before and label.move and label.move.kind == "route"):
            return bool(before and before.node.entrances and moves[0][3] > before.ask + SAME_S)
        leg, last = self.leg(before.node), before.move
        if last and (last.kind != "route" or last.stop is not None):
            if time + moves[0][3] > self._departures.get(leg, inf) + LEAST_WAIT_S:
                return True
        return leg < len(self._latest) and time + moves[-1][4] > self._latest[leg] + LEAST_WAIT_S

    def are_kept(self, plan: Plan) -> bool:
        """Another track may cost a train too little to show. Being held must cost it nothing."""
        stages = plan.stages
        held = any(stage.lock > earliest(stage.move, stage.ask) + SAME_S for stage in stages)
        late = [s.arrival - self.arrivals[s.move.stop] for s in stages if s.move.stop is not None]
        late += [time - self._departures.get(leg, inf) for leg, time in enumerate(_starts(plan))]
        return max([stages[0].lock - stages[0].ask, *late]) <= (1e-4 if held else LEAST_WAIT_S)


def _starts(plan: Plan) -> Iterator[float]:
    """When a train sets off on each leg."""
    standing = True
    for stage in plan.stages:
        if stage.move.kind == "route":
            if standing:
                yield stage.lock
            standing = stage.move.stop is not None
