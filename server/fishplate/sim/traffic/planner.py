"""Giving one train a plan, on the live schedule or on a draft."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from operator import attrgetter

from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.course import Course
from fishplate.sim.traffic.moves import Node
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.pushing import PushingSearch
from fishplate.sim.traffic.schedule import SAME_S, Plan, Reservation, Schedule
from fishplate.sim.traffic.search import EXACT_WORK, NOBODY, Label, Search
from fishplate.sim.traffic.timing import NOTICED_S, Retiming
from fishplate.sim.train import Train

Goal = tuple[Node, int] | Callable[[Node], bool] | None
"""Where a plan is to end, and after how many more steps; or which places will do, after one step or
more. None is the end of the course."""

PURSE = 50_000
"""The work that may be done in a burst, in moves tried or retimed. That is about half a second."""
EARNED_PER_S = 1.0
"""What a simulated second adds to the purse. Only mending has to wait for it."""

_start = attrgetter("start")


def goal_of(plan: Plan) -> Goal:
    """What is left of a plan, as a goal for another."""
    return None if plan.complete else (plan.end, plan.steps_left)


class Planner:
    """A method that fails leaves the train with no plan, or with the one that it was extending."""

    def __init__(self, outlook: Outlook) -> None:
        self.outlook = outlook
        self.full_at = 0.0
        """When the purse will be full again."""
        self.spent = 0
        self.met: dict[int, None] = {}
        """The trains that the last search found in its way."""

    @property
    def share_left(self) -> float:
        """How full the purse is, from 0 to 1."""
        return 1 - max(self.full_at - self.outlook.now, 0.0) * EARNED_PER_S / PURSE

    def spend(self, work: int) -> None:
        """Take some work from the purse."""
        now, self.spent = self.outlook.now, self.spent + work
        self.full_at = min(max(self.full_at, now) + work / EARNED_PER_S, now + PURSE / EARNED_PER_S)

    def is_booked_ahead(self, train: Train) -> bool:
        """Whether a train has times to keep, and is not due yet.

        The work for such a train is bounded by itself and not by the purse. So its plan depends
        only on the trains that it meets, and not on how hard the rest of the day has been.
        """
        duty = train.duty
        return duty.booked_ns > self.outlook.clock.now and duty.itinerary.program.is_timed

    @contextmanager
    def working_for(self, train: Train) -> Iterator[None]:
        """Take nothing from the purse for a train that is booked ahead, or at short notice."""
        full_at = self.full_at
        yield
        if self.is_booked_ahead(train) or train.duty.at_short_notice:
            self.full_at = full_at

    def plan(
        self,
        schedule: Schedule,
        train: Train,
        goal: Goal,
        course: Course | None,
        *,
        since: float = 0.0,
        exact_work: int = EXACT_WORK,
    ) -> bool:
        """Plan a train from where it is, by default on the course that its program now gives.

        It does nothing before the time ``since``.
        """
        search = self._search(schedule, train)
        search.exact_work = exact_work
        node, pace, move = tracking.start(self.outlook, train, course)
        plan = schedule.open(train.number, node, self.outlook.now)
        ready = max(self.outlook.ready(train), since)
        start: Label | None = Label(node, pace, ready, [])
        if start and move:
            orders = (schedule.sections[section] for section in move.sections)
            following = [order[1] if len(order) > 1 else NOBODY for order in orders]
            start = search.after(start, move, ready, following)[0]
        if self._book(schedule, plan, search, start and self._to(search, start, goal, inf)):
            return True
        schedule.drop(train.number)
        return False

    def push(
        self,
        schedule: Schedule,
        train: Train,
        goal: Goal,
        weight: Callable[[int], float],
        most_work: float,
    ) -> bool:
        """Add to the plan of a train that is taken to go on at once, and has not been yet.

        It may make others wait, at some ``weight`` for each by its number.
        """
        plan = schedule.plan(train.number)
        search = PushingSearch(schedule, self.outlook, train.number, weight)
        start = self._end_of(schedule, plan)
        start.floor = plan.stages[-1].lock if plan.goes_on else -inf
        label = self._book(schedule, plan, search, self._to(search, start, goal, most_work))
        if label is None:
            return False
        dues = list[Reservation]()
        while label:
            dues[:0], label = label.dues, label.before
        retiming, dues = Retiming(schedule, self.outlook), start.following + dues
        for own, due in zip(
            plan.reservations[len(plan.reservations) - len(dues) :], dues, strict=True
        ):
            if due.start < own.end + 2 * SAME_S:
                schedule.put_before(own, due)
            if due.start < own.end:
                retiming.touch(schedule.plan(due.train), due.stage)
        self.spend(retiming.run())
        return True

    def extend(self, schedule: Schedule, train: Train, goal: Goal) -> bool:
        """Add to the plan of a train that would otherwise stay at its end."""
        plan, search = schedule.plan(train.number), self._search(schedule, train)
        found = self._to(search, self._end_of(schedule, plan), goal, inf)
        return self._book(schedule, plan, search, found) is not None

    def stand(
        self, schedule: Schedule, train: Train, course: Course | None = None, until: float = inf
    ) -> None:
        """Give a train a plan to go no further than its authority, whoever else is due there."""
        node, pace, move = tracking.start(self.outlook, train, course)
        plan, ready = schedule.open(train.number, node, self.outlook.now), self.outlook.ready(train)
        label = Label(node, pace, ready, [])
        if move is not None:
            search = Search(schedule, self.outlook, train.number)
            held = search.after(label, move, ready, [NOBODY] * len(move.sections))[0]
            assert held is not None
            label = held
        schedule.book(plan, label.parts(), label.pace, label.ask, max(until, label.ask))

    def _search(self, schedule: Schedule, train: Train) -> Search:
        search = Search(schedule, self.outlook, train.number)
        self.met = search.met
        return search

    def _end_of(self, schedule: Schedule, plan: Plan) -> Label:
        assert plan.pace is not None
        following = [next(iter(schedule.after(own)), NOBODY) for own in plan.held_at_end]
        start = Label(plan.end, plan.pace, max(plan.ready, self.outlook.now), following)
        holding = zip(following, plan.pace.clears, strict=True)
        start.next_due = min((due for due, at in holding if at > 0), key=_start, default=NOBODY)
        return start

    def _to(self, search: Search, start: Label, goal: Goal, most_work: float) -> Label | None:
        if goal is None:
            return search.run(start, most_work=most_work)
        if callable(goal):

            def will_do(label: Label) -> bool:
                return label.steps > start.steps and label.next_due is NOBODY and goal(label.node)

            most = start.steps + len(start.node.course.program.steps)
            return search.run(start, will_do, most, most_work, start.steps + 1)
        node, lap = goal[0], goal[0].course.lap
        fewest = start.steps + (goal[1] if lap else node.index - start.node.index)

        def is_goal(label: Label) -> bool:
            return label.node is node and label.steps >= fewest and label.next_due is NOBODY

        return search.run(start, is_goal, fewest + max(lap - 1, 0), most_work, fewest)

    def _book(
        self, schedule: Schedule, plan: Plan, search: Search, found: Label | None
    ) -> Label | None:
        count = len(plan.stages)
        if found:
            for number, stage in search.recalled.items():
                schedule.rewind(schedule.plan(number), stage)
            schedule.book(plan, found.parts(), found.pace, found.ask)
            if any(stage.move.detour > NOTICED_S for stage in plan.stages[count:]):
                plan.avoided = tuple(search.met) or plan.avoided or ()
        self.spend(search.work + (len(plan.stages) - count) // 2)  # booking is half a try's work
        return found
