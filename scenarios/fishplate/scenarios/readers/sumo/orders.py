"""From a journey to a program that makes a train take just that route, as SUMO would drive it."""

from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.scenarios.errors import ScenarioError
from fishplate.scenarios.model import Drive, Leave, Order, Place, Turn, Wait
from fishplate.scenarios.readers.sumo.course import Course, Mark
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork
from fishplate.scenarios.readers.sumo.journeys import Journey
from fishplate.scenarios.readers.sumo.stops import Stop
from fishplate.scenarios.readers.sumo.train_types import TrainType
from fishplate.track import TOUCH_M, Pose, reverse

CLEAR_M = 0.1
"""How far beyond a switch the rear of a train is, at the least, when it turns."""


class TooLong(Exception):
    """A train cannot start or turn on its route. The message gives both lengths."""


class Orders(NamedTuple):
    """How a train enters, and what it then does."""

    start: Pose
    station: str | None
    program: tuple[Order, ...]
    speed: float


def orders_for(net: EdgeNetwork, journey: Journey, kind: TrainType) -> Orders:
    """The orders of a train. Raises ScenarioError if its edges or its stops do not follow on."""
    for a, b in pairwise(journey.ways):
        if b != reverse(a) and b not in net.network.onward[a]:
            raise ScenarioError(f"edge {net.edge_of[a]} does not lead to edge {net.edge_of[b]}")
    return _Writer(net, journey, kind).orders()


def place_name(net: EdgeNetwork, pose: Pose, station: str | None) -> str:
    """What a program and its events call a place."""
    return station or f"{net.edge_of[pose.way]} at {pose.along:g} m"


class _Writer:
    def __init__(self, net: EdgeNetwork, journey: Journey, kind: TrainType) -> None:
        self._net, self._journey, self._kind = net, journey, kind
        self._course = Course(net, journey, kind)
        self._length = kind.vehicle.length
        self._program: list[Order] = []

    def orders(self) -> Orders:
        course, journey, program = self._course, self._journey, self._program
        wanted = Mark(0, self._length if journey.start is None else journey.start)
        if journey.endless and course.stops:
            wanted = course.stops[0][0]
        here = start = self._with_room(wanted)
        for mark, stop in course.stops:
            here = self._run(here, mark, stop)
            program.append(Wait(stop.seconds, stop.until))
        if journey.endless:
            del program[-1:]
        else:
            self._run(here, course.end, None)
            if program and isinstance(program[-1], Drive) and journey.arrival_speed != 0:
                program[-1] = replace(program[-1], stop=False)
            program.append(Leave())
        at_stop = course.stops and course.stops[0][0] <= start
        moving = program and isinstance(program[0], Drive)
        return Orders(
            course.pose(start),
            course.stops[0][1].station if at_stop else None,
            tuple(program),
            self._entry_speed(start) if moving else 0.0,
        )

    def _entry_speed(self, start: Mark) -> float:
        return min(self._journey.depart_speed, self._course.limit(start.step))

    def _with_room(self, wanted: Mark) -> Mark:
        """``wanted``, or the first point after it with track under the whole train."""
        course = self._course
        mark = Mark(wanted.step, min(wanted.along, course.lengths[wanted.step]))
        if self._net.network.ways_under(course.pose(mark), self._length):
            return mark
        last = next(iter(self._reversals(0, len(course.ways) - 1)), len(course.ways) - 1)
        room = course.metres(Mark(last, course.lengths[last]))
        if self._length > room:
            raise TooLong(f"{self._length:g} m, with room for {room:g} m at its start")
        return max(mark, course.mark(self._length))

    def _reversals(self, first: int, last: int) -> list[int]:
        """The steps from one up to another after which the route doubles back."""
        ways = self._course.ways
        return [i for i in range(first, last) if ways[i + 1] == reverse(ways[i])]

    def _run(self, start: Mark, end: Mark, stop: Stop | None) -> Mark:
        """Add the orders from one point of the journey to another, and say where the front is."""
        course = self._course
        for step in self._reversals(start.step, end.step):
            tip = self._turning_point(start, step, end)
            self._drive(start, tip, None)
            self._program.append(Turn())
            far_end = course.metres(Mark(step + 1, 0.0))
            start = course.mark(2 * far_end - course.metres(tip) + self._length)
        self._drive(start, end, stop)
        return max(start, end)

    def _turning_point(self, start: Mark, step: int, goal: Mark) -> Mark:
        """Where a train turns whose route doubles back after ``step``.

        As in SUMO, it brakes once it is on that edge and stands wholly on track that it will go
        back over, but draws forward far enough to have its next stop still ahead.
        """
        course, ways = self._course, self._course.ways
        far_end, here = course.metres(Mark(step + 1, 0.0)), course.metres(start)
        first = step  # of the ways that it goes back over
        while first and (back := 2 * step + 2 - first) < len(ways):
            if ways[back] != reverse(ways[first - 1]):
                room = far_end - course.metres(Mark(first, 0.0))
                if self._length > room:
                    raise TooLong(f"{self._length:g} m, with room for {room:g} m where it turns")
                break
            first -= 1
        clear = course.metres(Mark(first, 0.0)) + self._length + CLEAR_M
        brakes_at = max(here, course.metres(Mark(step, 0.0)), clear)
        kind, length = self._kind, self._length
        speed = kind.speed_after(
            0.0 if self._program else self._entry_speed(start), brakes_at - here
        )
        for i in range(start.step, step + 1):  # each limit holds until the rear has left it
            beyond = brakes_at - length - course.metres(Mark(i + 1, 0.0))
            speed = min(speed, kind.speed_after(course.limit(i), max(beyond, 0.0)))
        for_goal = 2 * far_end - course.metres(goal) + self._length
        return course.mark(min(max(brakes_at + kind.braking_distance(speed), for_goal), far_end))

    def _drive(self, start: Mark, end: Mark, stop: Stop | None) -> None:
        """Add a run that neither stops nor turns, with a passing point where its cap changes."""
        course = self._course
        if course.metres(end) - course.metres(start) <= TOUCH_M:
            return
        *parts, (_, last_cap) = course.stretches(start, end)
        for mark, cap in parts:
            to = self._place(course.pose(mark))
            self._program.append(Drive(to, self._via(start, mark), cap, stop=False))
            start = mark
        to = self._place(course.pose(end), stop and stop.station)
        due = stop.due if stop else None
        self._program.append(Drive(to, self._via(start, end), last_cap, due=due))

    def _via(self, start: Mark, end: Mark) -> tuple[Place, ...]:
        """A place beyond each switch where a train has a choice, or on a ring, on every way."""
        network, ways = self._net.network, self._course.ways[start.step : end.step + 1]
        ring = len(set(ways)) < len(ways)
        return tuple(
            self._place(Pose(way, network.lengths[way] / 2))
            for before, way in pairwise(ways[:-1])
            if ring or len(network.onward[before]) > 1
        )

    def _place(self, pose: Pose, station: str | None = None) -> Place:
        name = place_name(self._net, pose, station)
        return Place((self._net.network.geometry.spot(pose),), name, station)
