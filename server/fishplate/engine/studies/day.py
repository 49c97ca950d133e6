"""A plan for every train that keeps its times, with as few of them overlapping as can be found."""

from collections.abc import Iterator
from copy import copy

from fishplate.engine.studies.booking import Booking
from fishplate.sim.studies import FOR_GOOD_S, Study
from fishplate.sim.traffic import Plan, Reservation
from fishplate.track import track_of

SAME_S = 0.02
"""A shorter overlap is the noise of arithmetic."""


class Day:
    """The dispatcher plans all that it can keep to time. The rest then go through regardless."""

    def __init__(self, booking: Booking) -> None:
        self.booking, self.trains = booking, booking.trains
        self.alone: dict[int, Plan] = {}
        """By number, what each train would do with no other about."""
        self._study, self._plans = Study(booking.rail.dispatcher), dict[int, Plan]()
        for number, train in self.trains.items():
            alone = self._study.alone(train)
            if alone is None or is_barred(alone):
                booking.notes.append(f"{train.id} cannot get through even on an empty railway.")
            if alone is not None:
                self.alone[number] = alone

    @property
    def plans(self) -> dict[int, Plan]:
        """By number. They are made when they are first needed."""
        if len(self._plans) < len(self.alone):
            self._study, self._plans = Study(self.booking.rail.dispatcher), {}
            for plan in self._study.dispatched(self.alone).values():
                self._book(plan)
            for number in [number for number in self.alone if number not in self._plans]:
                self._force(number)
            self._plans = {number: self._plans[number] for number in self.alone}
        return self._plans

    def undispatched(self) -> "Day":
        """The same day, on which each train does what it would alone."""
        day = copy(self)
        day._study, day._plans = Study(self.booking.rail.dispatcher), {}
        for plan in self.alone.values():
            day._book(plan)
        return day

    def overlaps(self, plan: Plan) -> Iterator[tuple[Reservation, Reservation, float]]:
        """Those of a plan with others: the reservation that begins first, the other, and the end.

        Plans allow for a switch to move after each train. None does for the same way again.
        """
        sections, rules = self.booking.rail.infrastructure.sections, self.booking.scenario.rules
        for own, other in self._study.overlaps(plan):
            first, second = sorted((own, other), key=lambda each: (each.start, each.train))
            end = min(own.end, other.end)
            if rules.switch_time and sections.is_junction(own.section):
                if _tracks(plan, own) == _tracks(self._plans[other.train], other):
                    end -= rules.switch_time
            if end > second.start + SAME_S:
                yield first, second, end

    def _force(self, number: int) -> None:
        """Those that are due no sooner were planned without this train, so they may avoid it."""
        study, train, alone = self._study, self.trains[number], self.alone[number]
        plan = study.least_overlap(train, alone) if any(self.overlaps(alone)) else None
        self._book(plan or alone)
        for other in self._met(number):
            if self.alone[other].stages[0].ask >= alone.stages[0].ask:
                study.lift((old := self._plans[other]).reservations)
                self._book(study.clear_and_on_time(self.trains[other], self.alone[other]) or old)

    def _book(self, plan: Plan) -> None:
        self._plans[plan.train] = plan
        self._study.book(plan.reservations)

    def _met(self, number: int) -> list[int]:
        """The trains that one overlaps."""
        pairs = (
            (first.train, second.train) for first, second, _ in self.overlaps(self._plans[number])
        )
        return [*{other: None for pair in pairs for other in pair if other != number}]


def _tracks(plan: Plan, junction: Reservation) -> set[int]:
    """Those on which a train crosses a junction. It may have locked that as an overlap before."""
    elements = (e for stage in plan.stages[junction.stage :][:3] for e in stage.move.elements)
    return {track_of(each.way) for each in elements if each.section == junction.section}


def is_barred(plan: Plan) -> bool:
    """Whether a train waits for good on its way, as at a manual switch that lies against it."""
    return any(s.lock - s.ask > FOR_GOOD_S and s.move.kind != "park" for s in plan.stages)
