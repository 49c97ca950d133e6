"""What a train loses between two stops.

At any moment there is an earliest time at which it could be at its stop: now, plus a run flat out
from where it is. That time stands still while nothing hinders the train, and whatever it gains is
lost to the hindrance in force. So braking and starting again count with the wait that led to them,
and the losses add up. They are worked out afterwards, over the track that the train really took.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, isfinite

from msgspec import Struct, structs

from fishplate.engine.losses.flat_out import FlatOut
from fishplate.engine.losses.hindrances import Hindrance, Loss, first_on
from fishplate.scenarios.model import Disruption, Drive
from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.core.clock import NS
from fishplate.sim.dynamics.ride import Ending
from fishplate.sim.dynamics.traction import traction_of
from fishplate.sim.infrastructure import Element
from fishplate.sim.operations import Railway
from fishplate.sim.train import Train
from fishplate.sim.train.path import TrainPath
from fishplate.track import TOUCH_M


class Situation(Struct, frozen=True, gc=False):
    """All that decides what a train is losing time to."""

    hindrance: Hindrance | None
    limits: tuple[Disruption, ...]
    """The temporary speed limits in force."""
    top: float
    """The speed that its order and the signs allow."""
    moving: bool
    aim: tuple[int, float] | None
    """If it runs to time, the step of its next timed point, and when it is due there."""


class Mark(Struct, frozen=True, gc=False):
    """Where a train was as a situation began."""

    time: float
    s: float
    v: float
    situation: Situation


class Leg:
    """One train's run from a stop to the next, or with no program a part of its run."""

    def __init__(self, rail: Railway, train: Train) -> None:
        self._rail, self._train, duty = rail, train, train.duty
        self._traction, self._rate = train.traction, duty.rate
        self._skipped, self._booked_out = train.motion.skipped, duty.due_out_s is not None
        self.itinerary, self.index, self.programmed = duty.itinerary, duty.index, duty.driving
        self.is_free = duty.driving and not duty.yard_work
        """Whether it may be sent any way to its stop."""
        self.marks: list[Mark] = []
        self.hindered = False
        self.elements: list[Element] = []
        self._ends: list[float] = []
        self._settled = train.motion.start - train.length
        """The position up to which its elements cannot change."""
        self._tracks: dict[tuple[Disruption, ...], FlatOut] = {}
        """By the limits on it, until the path is next followed."""

    @property
    def goes_on(self) -> bool:
        """Whether the train is still on it, and has not been turned, split, joined or moved."""
        train = self._train
        return self.programmed and train.duty.driving and train.motion.skipped == self._skipped

    def placement(self) -> Placement:
        """How the train stood as it set out."""
        path, traction = TrainPath(self.elements, self._ends), self._traction
        return Placement(
            path.body(self._rail.network, self.marks[0].s, traction.length), traction.vehicles
        )

    def note(self, hindrance: Hindrance | None, limits: tuple[Disruption, ...]) -> None:
        """Take in the train as it is now, just after it has been attended to."""
        train, duty = self._train, self._train.duty
        self.follow_path()
        top = duty.speed if duty.driving else train.controls.target or inf
        top = min(top, train.signs.speed_limit)
        aim = _aim(train) if duty.practice else None
        situation = Situation(hindrance, limits, top, train.motion.moving, aim)
        if not self.marks or situation != self.marks[-1].situation:
            self.marks.append(self._mark(situation))
            self.hindered |= bool(hindrance or limits)

    def follow_path(self) -> None:
        """Copy the train's path, which forgets what lies behind it."""
        path, motion = self._train.path, self._train.motion
        if path.elements and motion.skipped == self._skipped:
            first = path.index_at(self._settled)
            element = path.elements[first]
            begins = path.ends[first] - (element.end - element.start)
            kept = bisect_right(self._ends, begins + TOUCH_M)
            self.elements[kept:], self._ends[kept:] = path.elements[first:], path.ends[first:]
            self._settled = motion.start
        self._tracks.clear()

    def losses(self) -> Iterator[Loss]:
        """What it has lost up to now, to all that came and went on the way."""
        marks = [*self.marks, self._mark(self.marks[-1].situation)]
        for a, b in pairwise(marks):
            hindrance, limits = a.situation.hindrance, self._met(a.situation.limits)
            if b.time == a.time or not (limits or hindrance):
                continue
            parts = self._parts(a, b, limits)
            held_at_stop = self._booked_out and a.s == marks[0].s and not a.situation.moving
            in_hand = 0.0 if held_at_stop else max(self._spare(a), 0.0)
            for limit, seconds in zip((*limits, None), parts, strict=True):
                lost, in_hand = seconds - in_hand, max(in_hand - max(seconds, 0.0), 0.0)
                if limit and isfinite(lost):
                    start = min(self._reaches(a, limit), b.time)
                    cause = Hindrance("speed_limit", disruption=limit.id)
                    yield Loss(self._train.id, start, b.time, lost, cause)
                elif hindrance and isfinite(lost):
                    yield Loss(self._train.id, a.time, b.time, lost, hindrance)

    def handicaps(self, diversion: tuple[Sequence[Element], Hindrance] | None) -> Iterator[Loss]:
        """What a whole leg has lost to a gentle driver, and by not taking some usual way."""
        own, rates = self._traction, self._traction.rates
        if diversion is None and rates.performance == 1:
            return
        a = self._setting_out
        full = traction_of(own.vehicles, structs.replace(rates, performance=1.0))
        track, top = self._track(()), a.situation.top
        driven, least = (track.seconds(traction, top, a.s, a.v) for traction in (own, full))
        parts = [(Hindrance("performance"), driven - least, a.time)]
        if diversion:
            usual, why = diversion
            shortest = self._other_way(usual, ()).seconds(full, top, 0.0, a.v)
            parts.append((why, least - shortest, self._rail.clock.now / NS))
        late = -self._spare(a)
        for hindrance, seconds, until in parts:
            if isfinite(seconds) and seconds > 0:
                yield Loss(self._train.id, a.time, until, min(seconds, late), hindrance)
                late -= seconds

    def is_quicker_than(self, way: Sequence[Element], limits: tuple[Disruption, ...]) -> bool:
        """Whether under some limits it takes less time than another way, from the tail on."""
        a, traction = self._setting_out, self._traction
        own = self._track(self._met(limits)).seconds(traction, a.situation.top, a.s, a.v)
        return own < self._other_way(way, limits).seconds(traction, a.situation.top, 0.0, a.v)

    @property
    def _setting_out(self) -> Mark:
        return next((mark for mark in self.marks if mark.situation.moving), self.marks[0])

    def _other_way(self, way: Sequence[Element], limits: tuple[Disruption, ...]) -> FlatOut:
        under = self._traction.length
        return FlatOut(self._rail.infrastructure, way, -under, *self._orders(), limits)

    def _parts(self, a: Mark, b: Mark, limits: tuple[Disruption, ...]) -> list[float]:
        """What the earliest arrival gains between two marks: by each limit, and then otherwise."""
        traction, top, made = self._traction, a.situation.top, [0.0] * (len(limits) + 1)
        for n in range(len(made)) if a.situation.moving else ():
            seconds = self._track(limits[:n]).seconds
            made[n] = seconds(traction, top, a.s, a.v) - seconds(traction, top, b.s, b.v)
        return [*(limited - free for free, limited in pairwise(made)), b.time - a.time - made[-1]]

    def _spare(self, mark: Mark) -> float:
        """How early a train that runs to time could be from a mark. For any other, -inf."""
        if mark.situation.aim is None:
            return -inf
        step, due = mark.situation.aim
        ahead = zip(self.elements, self._ends, strict=True)
        ends = (end for e, end in ahead if e.ends_step and e.step == step and end >= mark.s)
        return due - mark.time - self._seconds_to(mark, next(ends, self._ends[-1]))

    def _reaches(self, mark: Mark, limit: Disruption) -> float:
        """When the train would get from a mark to the first element with a limit on it."""
        for element, end in zip(self.elements, self._ends, strict=True):
            if end > mark.s and first_on(self._rail.network, [limit], [element]):
                return mark.time + self._seconds_to(mark, end - (element.end - element.start))
        return mark.time

    def _seconds_to(self, mark: Mark, to: float) -> float:
        return self._track(()).seconds(self._traction, mark.situation.top, mark.s, mark.v, to)

    def _met(self, limits: tuple[Disruption, ...]) -> tuple[Disruption, ...]:
        return tuple(each for each in limits if first_on(self._rail.network, [each], self.elements))

    def _track(self, limits: tuple[Disruption, ...]) -> FlatOut:
        if limits not in self._tracks:
            start = self._ends[0] - (self.elements[0].end - self.elements[0].start)
            plant, orders = self._rail.infrastructure, self._orders()
            self._tracks[limits] = FlatOut(plant, self.elements, start, *orders, limits)
        return self._tracks[limits]

    def _orders(self) -> tuple[Ending | None, float | None, Sequence[float]]:
        """How the leg ends, the rate that its order asks for, and the speeds of its steps."""
        last, program = self.elements[-1], self._train.duty.itinerary.program
        ending: Ending | None = None
        if self.programmed and last.stops and last.step < len(program.steps):
            order = program.steps[last.step].order
            ending = "runs_off" if isinstance(order, Drive) and not order.stop else "stops"
        return ending, self._rate, program.caps

    def _mark(self, situation: Situation) -> Mark:
        now, motion = self._rail.clock.now, self._train.motion
        s, v = motion.state(now)
        return Mark(now / NS, s - (motion.skipped - self._skipped), v, situation)


def _aim(train: Train) -> tuple[int, float] | None:
    duty = train.duty
    if duty.driving and duty.practice and duty.practice.driving != "fastest":
        steps = duty.itinerary.program.steps
        for index in range(duty.index, len(steps)):
            step, order = steps[index], steps[index].order
            timed = step.do == "drive" or step.passing_point
            if timed and isinstance(order, Drive) and order.due is not None:
                return index, order.due + duty.shift_s
            if step.do != "via":
                break
    return None
