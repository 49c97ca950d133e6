"""What a plan assumes of a train that runs to time, or that meets a temporary speed limit."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from math import inf
from operator import attrgetter

from msgspec import structs

from fishplate.scenarios.model import Drive
from fishplate.sim.dynamics.envelope import TIDY, Change, measured_from
from fishplate.sim.dynamics.pacing import cruising_speed, in_hand
from fishplate.sim.dynamics.running import Pace, Run, heeded, rate_for
from fishplate.sim.infrastructure import ANY_STEP, Infrastructure
from fishplate.sim.infrastructure.profiles import TemporaryLimits, profile_over
from fishplate.sim.traffic.moves import Move
from fishplate.sim.train.duty import Duty

LONGEST_LEG = 2000
"""Moves. It only ends the following of a ring on which the stop cannot be made."""


class Driving:
    """For one train."""

    def __init__(self, plant: Infrastructure, limits: TemporaryLimits, duty: Duty) -> None:
        self._plant, self.limits, self._duty = plant, limits, duty

    def is_limited(self, move: Move) -> bool:
        """Whether a move is on some track that has a temporary limit."""
        return bool(self.limits) and not self.limits.keys().isdisjoint(move.tracks)

    def run_of(self, move: Move) -> Run:
        """A route's run, with any temporary limits."""
        if not self.is_limited(move):
            return move.run
        caps = self._duty.itinerary.program.caps
        changes = profile_over(self._plant, move.elements, 0.0, self.limits, caps)
        return structs.replace(move.run, changes=tuple(changes))

    def cruise(self, move: Move, step: int, pace: Pace, time: float) -> float | None:
        """The speed that the train chooses, at some step, if it is granted a route at some time.

        A plan aims at the next stop by the best way, whatever passing times there are.
        """
        duty = self._duty
        if duty.practice is None or duty.practice.driving == "fastest":
            return None
        if move.leg is None:
            move.leg = leg_of(_best_way(move))
        run, stop, tracks = move.leg
        if self.limits and not tracks.isdisjoint(self.limits):
            run = leg_of(_best_way(move), self.run_of)[0]
        order = duty.itinerary.program.steps[step if stop == ANY_STEP else stop].order
        if run.ending == "asks" or not isinstance(order, Drive) or order.due is None:
            return inf
        if (seconds := order.due + duty.shift_s - time) <= 0:
            return inf
        return _cruise(pace, run, in_hand(seconds))


def leg_of(
    moves: Iterable[Move], run_of: Callable[[Move], Run] = attrgetter("run")
) -> tuple[Run, int, frozenset[int]]:
    """Some moves that end at a stop, as a ``Move.leg``."""
    changes, tracks, length = list[Change](), set[int](), 0.0
    for move in moves:
        if (run := run_of(move)).changes:
            changes += [(at + length, a, b, c, d) for at, a, b, c, d in run.changes]
        length += run.length
        tracks.update(move.tracks)
    run = structs.replace(run, length=length, changes=tuple(changes), clears=())
    return run, move.stop or 0, frozenset(tracks)


def _best_way(move: Move) -> Iterator[Move]:
    for _ in range(LONGEST_LEG):
        yield move
        if move.stop is not None or not (move.to.detours or move.to.explore()):
            break
        move = move.to.move(0)


@lru_cache(1 << 15)
def _cruise(pace: Pace, run: Run, seconds: float) -> float:
    changes = measured_from(heeded(pace) + run.changes, run.length)
    start = pace.s - run.length + TIDY - TIDY, pace.v or pace.rolling
    leg = pace.traction, min(pace.top, run.speed), rate_for(pace, run), changes, *start, run.ending
    return cruising_speed(leg, 0.0, seconds)
