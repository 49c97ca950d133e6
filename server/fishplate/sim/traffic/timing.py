"""The times of a move, and pushing changed times through the schedule with every order kept."""

from collections.abc import Container
from heapq import heappop, heappush
from math import inf
from typing import Protocol

from msgspec.structs import astuple, replace

from fishplate.sim.core.clock import Clock
from fishplate.sim.dynamics.running import Pace, Passage, go_on, wait
from fishplate.sim.dynamics.traction import traction_of
from fishplate.sim.traffic.driving import Driving
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.schedule import (
    SAME_S,
    Plan,
    Reservation,
    Schedule,
    Stage,
    far,
    standing_releases,
)

NOTICED_S = 2.0
"""A plan is this accurate, so a smaller deviation is no news."""
BLINK_S = 4 * SAME_S
"""The least that a reservation lasts. If it could last no time, times would not give the order."""
PAUSE_S = 120.0
"""How long a train is reckoned to stay where its course ends but its program does not."""


class Facts(Protocol):
    """What timing needs to know of the world."""

    clock: Clock

    def after_waits(
        self, train: int, waits: tuple[int, ...], rests: int | None, time: float
    ) -> float:
        """When a train is expected to go on, if it ends a move at a time. See ``Move``."""

    def driving(self, train: int) -> Driving | None:
        """How a train is driven, unless that is flat out over the track as it was built."""

    def needed_stages(self, plan: Plan) -> int:
        """How many stages of its plan a train would have asked for by now."""

    def turn_at(
        self, schedule: Schedule, train: int, gate: int
    ) -> tuple[float, Reservation | None]:
        """When a train may pass a gate, and the reservation that it must go before."""

    def has_obstacles(self, train: int) -> bool:
        """Whether ``clear_from`` has anything to find."""

    def clear_from(self, train: int, move: Move) -> float:
        """When nothing that is outside the schedule will bar a move any longer."""


def earliest(move: Move, ask: float) -> float:
    """When a move would be made if nothing were in its way."""
    return far(ask) if move.kind == "park" else ask + PAUSE_S if move.kind == "pause" else ask


def ready_after(facts: Facts, train: int, move: Move, lock: float, arrival: float) -> float:
    """When a train asks for its next move, if one is granted at some time and ends at another."""
    least = lock + BLINK_S if move.fleeting and arrival < lock + BLINK_S else arrival
    if move.waits or move.rests is not None:
        return max(facts.after_waits(train, move.waits, move.rests, arrival), least)
    return least


def perform(
    move: Move, step: int, pace: Pace, ask: float, lock: float, driving: Driving | None
) -> tuple[Passage, float, list[float]]:
    """A train at some step, that asked for a move at one time, is granted it at another.

    Returns its passage, when that ends, and when it releases each of the first few sections.
    """
    releases: list[float] = []
    run, waited = move.run, lock > ask + SAME_S
    if move.kind != "route":
        releases = [lock + lag for lag in pace.lags] or [lock] * len(pace.clears)
        if pace.profile:
            traction = traction_of(move.to.placement.vehicles, pace.traction.rates)
            pace = Pace(traction, pace.top, (), (), sight=pace.sight)
        if move.kind != "place":
            return Passage(pace, 0.0, (), 0.0, 0.0), lock, releases
    elif waited and pace.rolling:
        pace = replace(pace, rolling=0.0)
    elif waited and (pace.v or pace.s):
        braked = wait(pace, lock - ask)
        pace, lock = braked.pace, max(lock, ask + braked.seconds)
        releases = [ask + seconds for seconds in braked.cleared]
    if driving and move.kind == "route":
        run = driving.run_of(move) if driving.limits else run
        if waited or pace.cruise is None:
            pace = replace(pace, cruise=driving.cruise(move, step, pace, lock))
    passage = go_on(pace, run)
    for seconds in passage.cleared:
        releases.append(lock + seconds)
    return passage, lock + passage.seconds, releases


class Retiming:
    """Makes each stage as early as its train and the order of its sections allow.

    Only the stages that are touched are looked at, and those after them for as long as times
    change. It ends because the orders have no cycle. What would come less than ``early`` seconds
    sooner keeps its time, which saves spreading small gains.
    A reader may want ``only`` some trains retimed.
    """

    def __init__(
        self,
        schedule: Schedule,
        facts: Facts,
        early: float = NOTICED_S,
        only: Container[int] | None = None,
    ) -> None:
        self._schedule, self._facts, self._early, self._only = schedule, facts, early, only
        self._due: list[tuple[float, int, int]] = []
        self._touched: set[tuple[int, int]] = set()
        self._known: dict[int, tuple[Driving | None, bool]] = {}
        self.delayed: dict[int, int] = {}
        """The trains that have been made later, each with the first train that made it so."""
        self.disturbed: dict[int, None] = {}
        """The trains whose waits have changed."""

    def touch(self, plan: Plan, stage: int) -> None:
        """Have a stage looked at."""
        if plan.next <= stage < len(plan.stages) and (plan.train, stage) not in self._touched:
            self._touched.add((plan.train, stage))
            heappush(self._due, (plan.stages[stage].lock, plan.train, stage))

    def release(self, plan: Plan, reservations: list[Reservation], ends: list[float]) -> None:
        """Change when some reservations end, and touch what waited for them or now must."""
        early, only = self._early, self._only
        for old, end in zip(reservations, ends):  # noqa: B905 - the rest are still held
            if end > old.end + SAME_S or end < old.end - early:
                after = self._schedule.retime(plan, old, old.start if old.start < end else end, end)
                if after and after.start - early - SAME_S < (end if end > old.end else old.end):
                    if after.train != old.train and (only is None or after.train in only):
                        self.touch(self._schedule.plan(after.train), after.stage)

    def asks(self, plan: Plan, index: int, pace: Pace, ask: float) -> None:
        """Change how and when a train asks for a stage, or is ready at the end of its plan."""
        if index < len(plan.stages):
            stage = plan.stages[index]
            if not stage.ask - self._early <= ask <= stage.ask + SAME_S or _differ(
                pace, stage.pace
            ):
                plan.stages[index] = replace(stage, pace=pace, ask=ask)
                self.touch(plan, index)
        else:
            plan.pace, plan.ready = pace, ask
            held = plan.held_at_end
            stays = bool(held) and held[-1].end == inf
            self.release(plan, held, standing_releases(pace, ask, inf if stays else ask))

    def run(self) -> int:
        """Look at the stages in the order of their times until none is left, and count them."""
        count = 0
        while self._due:
            count += 1
            _, train, index = heappop(self._due)
            self._touched.remove((train, index))
            self._retime(self._schedule.plan(train), index)
        return count

    def _retime(self, plan: Plan, index: int) -> None:
        self._facts.clock.meanwhile()
        schedule, train = self._schedule, plan.train
        if train not in self._known:
            self._known[train] = self._facts.driving(train), self._facts.has_obstacles(train)
        driving, obstacles = self._known[train]
        move, step, pace, ask, planned, _, first = astuple(plan.stages[index])
        own = plan.reservations[first : first + len(move.sections)]
        lock, cause = ask if move.kind == "route" else earliest(move, ask), None
        if obstacles:
            lock = max(lock, self._facts.clear_from(train, move))
        for reservation in own:
            order = schedule.sections[reservation.section]
            if place := order.index(reservation):
                ahead = order[place - 1]
                if ahead.end > lock + SAME_S and ahead.train != train:
                    lock, cause = ahead.end, ahead.train
        if planned - self._early <= lock <= planned + SAME_S:
            lock = planned if planned > ask else ask
        else:
            for old in own:
                schedule.retime(plan, old, lock, old.end)
            if (change := abs(lock - planned)) > NOTICED_S:
                plan.disturbed, self.disturbed[train] = max(plan.disturbed, change), None
            if cause is not None and lock > planned + NOTICED_S:
                self.delayed.setdefault(train, cause)
        passage, arrival, releases = perform(move, step, pace, ask, lock, driving)
        plan.stages[index] = Stage(move, step, pace, ask, lock, arrival, first)
        first -= len(pace.clears)
        self.release(plan, plan.reservations[first : first + len(releases)], releases)
        ready = ready_after(self._facts, train, move, lock, arrival)
        self.asks(plan, index + 1, passage.pace, ready)


def _differ(a: Pace, b: Pace) -> bool:
    """Whether a train would go on noticeably differently from two paces."""
    same = len(a.clears) == len(b.clears) and a.top == b.top and a.cruise == b.cruise
    x, y = a.traction, b.traction
    same = same and (x is y or (x.rates == y.rates and x.vehicles == y.vehicles))
    return not (same and abs(a.v - b.v) < 1e-3)
