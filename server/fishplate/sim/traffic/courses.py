"""One course for all the trains whose programs differ only in their times."""

from itertools import count

from fishplate.scenarios.model import Couple, Decouple, Drive
from fishplate.scenarios.programs.itinerary import Itinerary
from fishplate.scenarios.programs.steps import Program, Step
from fishplate.sim.core.memo import Memo
from fishplate.sim.infrastructure import Infrastructure
from fishplate.sim.traffic.course import Course, Leg
from fishplate.sim.traffic.precedence import Gate

MOST_COURSES = 2000
"""More stopping patterns than any timetable that has been tried."""
MOST_LEGS = 20_000
"""And more stops."""
MOST_NODES = 200_000
"""A course grows with every odd place that a train is stopped at, so it is renewed at this size."""


class Courses:
    """All the worlds of a scenario share them, on any thread.

    Forgetting one is harmless: plans keep theirs, and another would be the same.
    """

    def __init__(self, plant: Infrastructure) -> None:
        self._plant = plant
        self._outlines: Memo[Program, int] = Memo(5 * MOST_COURSES)
        self._numbers, self._count = Memo[object, int](MOST_COURSES), count(1)
        self._courses, self._legs = Memo[object, Course](MOST_COURSES), Memo[object, Leg](MOST_LEGS)

    @staticmethod
    def on(plant: Infrastructure) -> "Courses":
        """Those of some track."""
        courses: Courses = plant.kept.setdefault(Courses, Courses(plant))
        return courses

    def of(
        self, itinerary: Itinerary, top: float, gates: tuple[Gate, ...], steps: int | None = None
    ) -> Course:
        """The course of an itinerary, or of only its first steps."""
        if steps is not None:
            itinerary = Itinerary(self._plant.scenario, Program(itinerary.program.steps[:steps]))
        key = self._outline(itinerary.program), top, gates, steps is not None
        course = self._courses.get(key)
        if course is None or len(course.nodes) > MOST_NODES:
            course = self._courses.keep(key, Course(self._plant, itinerary, *key[1:], self._leg))
        return course

    def _leg(self, step: Step, top: float) -> Leg:
        leg = self._legs.get(key := (step.place, _manner(step.order), top))
        if leg is None or len(leg.nodes) > MOST_NODES:
            itinerary = Itinerary(self._plant.scenario, Program((step,)))
            leg = self._legs.keep(key, Leg(self._plant, itinerary, top, (), goes_on=True))
        return leg

    def _outline(self, program: Program) -> int:
        """A number for a program without its times."""
        if (number := self._outlines.get(program)) is None:
            steps = [(s.do, len(s.where), s.place, _manner(s.order)) for s in program.steps]
            key = program.repeat_from, *steps
            number = self._numbers.get(key) or self._numbers.keep(key, next(self._count))
            self._outlines.keep(program, number)
        return number


def _manner(order: object) -> object:
    if isinstance(order, Drive):
        return order.speed, order.accel, order.stop
    return order if isinstance(order, Decouple | Couple) else None
