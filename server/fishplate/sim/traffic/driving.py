"""What a plan assumes of a train that runs to time, or that meets a temporary speed limit."""

from functools import lru_cache
from math import inf

from msgspec import structs

from fishplate.scenarios.model import Drive
from fishplate.sim.dynamics.envelope import TIDY, Change, measured_from
from fishplate.sim.dynamics.pacing import cruising_speed, in_hand
from fishplate.sim.dynamics.running import Pace, Run, heeded, rate_for
from fishplate.sim.infrastructure import ANY_STEP, Infrastructure
from fishplate.sim.infrastructure.profiles import TemporaryLimits, profile_over
from fishplate.sim.traffic.moves import Move
from fishplate.sim.train.duty import Duty
from fishplate.track import track_of

LONGEST_LEG = 2000
"""Moves. It only ends the following of a ring on which the stop cannot be made."""


class Driving:
    """For one train."""

    def __init__(self, plant: Infrastructure, limits: TemporaryLimits, duty: Duty) -> None:
        self._plant, self.limits, self._duty = plant, limits, duty

    def run_of(self, move: Move) -> Run:
        """A route's run, with any temporary limits."""
        limits = self.limits
        if not (limits and any(track_of(element.way) in limits for element in move.elements)):
            return move.run
        caps = self._duty.itinerary.program.caps
        changes = profile_over(self._plant, move.elements, 0.0, limits, caps)
        return structs.replace(move.run, changes=tuple(changes))

    def cruise(self, move: Move, step: int, pace: Pace, time: float) -> float | None:
        """The speed that the train chooses, at some step, if it is granted a route at some time.

        A plan aims at the next stop by the best way, whatever passing times there are.
        """
        duty = self._duty
        if duty.practice is None or duty.practice.driving == "fastest":
            return None
        run, stop = self._leg(move) if self.limits else move.leg or self._leg(move)
        order = duty.itinerary.program.steps[step if stop == ANY_STEP else stop].order
        if run.ending == "asks" or not isinstance(order, Drive) or order.due is None:
            return inf
        if (seconds := order.due + duty.shift_s - time) <= 0:
            return inf
        return _cruise(pace, run, in_hand(seconds))

    def _leg(self, first: Move) -> tuple[Run, int]:
        changes: list[Change] = []
        move, length = first, 0.0
        for _ in range(LONGEST_LEG):
            run = self.run_of(move) if self.limits else move.run
            if run.changes:
                changes += [(at + length, a, b, c, d) for at, a, b, c, d in run.changes]
            length += run.length
            if move.stop is not None or not (move.to.detours or move.to.explore()):
                break
            move = move.to.move(0)
        leg = structs.replace(run, length=length, changes=tuple(changes), clears=()), move.stop or 0
        if not self.limits:
            first.leg = leg
        return leg


@lru_cache(1 << 15)
def _cruise(pace: Pace, run: Run, seconds: float) -> float:
    changes = measured_from(heeded(pace) + run.changes, run.length)
    start = pace.s - run.length + TIDY - TIDY, pace.v or pace.rolling
    leg = pace.traction, min(pace.top, run.speed), rate_for(pace, run), changes, *start, run.ending
    return cruising_speed(leg, 0.0, seconds)
