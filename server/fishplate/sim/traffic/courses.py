"""One course for all the trains whose programs differ only in their times."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from fishplate.scenarios.model import Couple, Decouple, Drive
from fishplate.scenarios.programs.itinerary import Itinerary
from fishplate.scenarios.programs.steps import Program, Step
from fishplate.sim.core.memo import Memo
from fishplate.sim.infrastructure import Infrastructure
from fishplate.sim.traffic.course import Course, Leg
from fishplate.sim.traffic.precedence import Gate

LEAST_NODES, NODES_A_SECTION = 100_000, 50
"""Courses grow with every new program and every odd place that a train is stopped at. All are
forgotten once they have so many nodes, which is twice what any timetable that was tried needs."""


class Courses:
    """All the worlds of a scenario share them, on any thread.

    Forgetting one is harmless: plans keep theirs, and another would be the same.
    """

    def __init__(self, plant: Infrastructure) -> None:
        self._plant = plant
        self._most_nodes = max(LEAST_NODES, NODES_A_SECTION * plant.sections.count)
        self._outlines, self._alike = Memo[Program, int](), Memo[object, int]()
        self._count = count(1)
        self._forget()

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
        if (course := self._courses.get(key)) is None:
            course = self._courses[key] = Course(self._plant, itinerary, *key[1:], self)
        return course

    def leg(self, step: Step, top: float) -> Leg:
        """The leg of a drive, for trains of some top speed."""
        if (leg := self._legs.get(key := (step.place, _manner(step.order), top))) is None:
            itinerary = Itinerary(self._plant.scenario, Program((step,)))
            leg = self._legs[key] = Leg(self._plant, itinerary, top, (), True, self)
        return leg

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """Forget afterwards the courses and legs that are new, as those of a program tried once."""
        marks = [(known, len(known)) for known in (self._courses, self._legs)]
        yield
        for known, size in marks:
            for key in [*known][size:]:
                self._nodes -= len(known.pop(key).nodes)

    def note_node(self) -> None:
        """Some course has grown."""
        self._nodes += 1
        if self._nodes > self._most_nodes:
            self._forget()

    def _forget(self) -> None:
        self._courses, self._legs, self._nodes = dict[object, Course](), dict[object, Leg](), 0

    def _outline(self, program: Program) -> int:
        """A number for a program without its times."""
        if (number := self._outlines.get(program)) is None:
            steps = [(s.do, len(s.where), s.place, _manner(s.order)) for s in program.steps]
            key = program.repeat_from, *steps
            number = self._alike.get(key) or self._alike.keep(key, next(self._count))
            self._outlines.keep(program, number)
        return number


def _manner(order: object) -> object:
    if isinstance(order, Drive):
        return order.speed, order.accel, order.stop
    return order if isinstance(order, Decouple | Couple) else None
