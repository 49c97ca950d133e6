"""Plans for trains that cannot be planned one at a time.

A plan that does not finish a train's course ends where the train can stay for good. Such ends can
bar each other's way: those of endless programs, and those of trains that start face to face. A
``Puzzle`` then finds an order of moves, and the plans are extended in that order. For endless
programs the moves lead back to where they began, which proves that those ends are safe.
"""

from collections.abc import Iterable
from math import inf

from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.planner import Goal, Planner
from fishplate.sim.traffic.puzzle import AT_HOME, Puzzle, Solution
from fishplate.sim.traffic.schedule import FAR_S, Plan, Schedule
from fishplate.sim.traffic.timing import Retiming
from fishplate.sim.train import Train
from fishplate.track import reverse

SMALL_GROUP = 8
"""So many trains are always solved together, so that none moves to where it dooms another."""
MOST_STATES = 30_000
"""Enough for the hardest starts of five trains that have been found, and under a second's work."""


class Untangler:
    """Works on any schedule, live or draft."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._outlook = planner, planner.outlook
        self._trains = planner.outlook.trains
        self.live: dict[int, None] = {}
        """The trains that have been shown to be able to go on for ever."""
        self.given_up: dict[int, None] = {}
        """Those that cannot go on beside them."""
        self.blockers: dict[int, tuple[int, ...]] = {}
        """By train, who was in its way when it last could not be moved on."""

    def clear_the_way(self, schedule: Schedule, train: Train) -> list[Train]:
        """Let a train stand where it is for good, by stopping all who were due there, and so on.

        Returns the trains that have lost their plans.
        """
        stopped = [train]
        for standing in stopped:
            for reservation in schedule.plan(standing.number).reservations:
                for later in schedule.after(reservation):
                    other = self._trains[later.train]
                    if later.start < reservation.end and other not in stopped:
                        self._planner.stand(schedule, other)
                        stopped.append(other)
        return stopped[1:]

    def has_many(self, schedule: Schedule) -> bool:
        """Whether endless programs are under way, and too many to be solved together."""
        return bool(self.live) and len(self._open(schedule)) > SMALL_GROUP

    def is_berth(self, schedule: Schedule, node: Node) -> bool:
        """Whether a train on its lap could stay at a node, and still be passed by any other."""
        plant, again = self._outlook.plant, node.course.program.repeat_from or 0
        lines = {plant.lines.of(way) for way in node.placement.body.ways}
        return (
            node.index >= again
            and len(lines) == 1
            and any(
                all(
                    schedule.sections[s][-1].end < inf
                    for way in ways
                    for s in plant.sections.along[way]
                )
                for ways in plant.lines.bypasses(*lines)
            )
        )

    def plan_ahead_of_followers(
        self, schedule: Schedule, train: Train, goal: Goal, until: float
    ) -> bool:
        """Plan a train to stand no longer than ``until``, and have those due there wait for it.

        That fails if it would make one of them wait for another train that has no plan to move.
        """
        self._planner.stand(schedule, train, until=min(until, self._outlook.now + FAR_S * 4))
        self._retime_followers(schedule, train)
        if not self._planner.plan(schedule, train, goal, None):
            return False
        self._retime_followers(schedule, train)
        return all(plan.ready < inf for plan in schedule.plans.values() if plan)

    def move_on(self, schedule: Schedule, train: Train, *, at_once: bool = False) -> list[Train]:
        """Extend a train's plan, with any others that must move for that, and return all that have.

        Trains that are held, and obstacles, are counted on to go in the end only if nothing else
        works, and never ``at_once``.
        """
        if train.number in self.given_up:
            return []
        group, solution = self._solve(schedule, train, patient=False)
        if 0 not in solution.solved and not at_once:
            if self._outlook.has_obstacles(train.number) or any(
                map(self._outlook.is_held, self._open(schedule))
            ):
                group, solution = self._solve(schedule, train, patient=True)
        stopped = [t for k, t in enumerate(group) if k not in solution.solved]
        if 0 in solution.solved:  # if it is not moved on after all, that is for their sake
            self.blockers[train.number] = tuple(t.number for t in stopped or group[1:])
        elif not train.on_track:
            return []  # it stays out, so nobody need move for it
        if (at_once and stopped) or any(t.number in self.live for t in stopped if t is not train):
            if not at_once and train.on_track:
                self.live.pop(train.number, None)
                self.given_up[train.number] = None
            return []
        hops, draft = solution.approach + solution.cycle, schedule.draft()
        for member in group:
            _drop_spare_laps(draft, draft.plan(member.number))
        had = {member.number: _stages(draft, member) for member in group}
        for hop in hops:
            if not self._planner.extend(
                draft, group[hop.train], (hop.to, hop.steps) if hop.to else None
            ):
                return []
        self.live.update({member.number: None for member in group if member not in stopped})
        for member in stopped:
            self.live.pop(member.number, None)
            if solution.cycle and member.on_track:
                self.given_up[member.number] = None
                self.blockers[member.number] = tuple(t.number for t in group if t not in stopped)
            if member in (group[hop.train] for hop in hops):
                _end_at_a_stop(draft, draft.plan(member.number))
        moved = [t for t in group if _stages(draft, t) > had[t.number]]
        if moved:  # otherwise it would wake trains that can do nothing but ask for this again
            draft.commit()
        return moved

    def drop_the_far_future(self, schedule: Schedule) -> list[int]:
        """End every plan where it would wait for an unknown time, and say whose."""
        horizon, shortened = self._outlook.now + FAR_S, []
        for number in list(self._trains):
            if plan := schedule.plans[number]:
                later = (
                    i for i in range(plan.next, len(plan.stages)) if plan.stages[i].lock > horizon
                )
                if (index := next(later, None)) is not None:
                    schedule.shorten(plan, index)
                    shortened.append(number)
        return shortened

    def _solve(
        self, schedule: Schedule, train: Train, *, patient: bool
    ) -> tuple[list[Train], Solution]:
        """Solve for a train with those that it cannot do without, and then with more if need be."""
        group = [train]
        for member in group:
            group += self._in_the_way(schedule, member, group, patient=patient)
        everyone = self._open(schedule)
        while True:
            solution, walls = self._puzzle(schedule, group, group, patient=patient)
            if len(solution.solved) < len(group):
                more = walls[: len(group)]
            elif solution.approach and len(everyone) <= SMALL_GROUP:
                more = [
                    t for t in everyone if t not in group and self._can_move(t, patient=patient)
                ]
            else:
                more = []
            if not more:
                return group, solution
            group += more

    def _in_the_way(
        self, schedule: Schedule, train: Train, group: list[Train], *, patient: bool
    ) -> list[Train]:
        """Who else must move before a train could get through, if its group were not there.

        None is named that it could go round, since each one multiplies the states of a puzzle.
        """
        others: list[Train] = []
        while True:
            solution, walls = self._puzzle(schedule, [train], group + others, patient=patient)
            if solution.solved or not walls:
                break
            others.append(walls[0])
        for other in others[:-1] if solution.solved else ():
            rest = [each for each in others if each is not other]
            if self._puzzle(schedule, [train], group + rest, patient=patient)[0].solved:
                others = rest
        return others

    def _puzzle(
        self, schedule: Schedule, movers: list[Train], group: list[Train], *, patient: bool
    ) -> tuple[Solution, list[Train]]:
        """A solution for some of a group, and the trains outside the group that were in the way."""
        members, walls = {train.number for train in group}, dict[int, None]()

        def is_barred(k: int, move: Move) -> bool:
            for section in move.sections:
                last = schedule.sections[section][-1]
                if last.end == inf and last.train not in members:
                    walls[last.train] = None
                    return True
            far = self._outlook.now + FAR_S
            return not patient and self._outlook.clear_from(movers[k].number, move) > far

        def merit(k: int, node: Node) -> int:
            """A train is least in the way where it first stood, or else where it can be passed."""
            way, start = node.placement.body.ways[-1], starts[k].placement.body.ways[-1]
            if lines.of(way) in (lines.of(start), lines.of(reverse(start))):
                return AT_HOME + (node is starts[k])
            return bool(lines.bypasses(lines.of(way)))

        starts, lines = [schedule.plan(t.number).end for t in movers], self._outlook.plant.lines
        puzzle = Puzzle(starts, is_barred, merit, self._outlook.clock.meanwhile)
        solution = puzzle.solve(self._most_states(movers[0]))
        if 0 not in solution.solved:
            self.blockers[movers[0].number] = (
                *(movers[k].number for k in puzzle.blockers(0)),
                *walls,
            )
        others = (self._trains[number] for number in walls)
        return solution, [other for other in others if self._can_move(other, patient=patient)]

    def _most_states(self, train: Train) -> int:
        """Trains that have been refused entry share a search's work, since any news wakes all."""
        if train.on_track or not train.waiting.refusal:
            return MOST_STATES
        others = (t for t in self._outlook.fleet.entering.values() if t is not train)
        return MOST_STATES // (1 + sum(other.waiting.refusal is not None for other in others))

    def _can_move(self, train: Train, *, patient: bool) -> bool:
        return train.number not in self.given_up and (patient or not self._outlook.is_held(train))

    def _open(self, schedule: Schedule) -> list[Train]:
        """The trains on the track whose plans do not finish their courses."""
        trains: Iterable[Train] = self._outlook.fleet.on_track.values()
        return [t for t in trains if (plan := schedule.peek(t.number)) and not plan.complete]

    def _retime_followers(self, schedule: Schedule, train: Train) -> None:
        retiming = Retiming(schedule, self._outlook)
        for reservation in schedule.plan(train.number).reservations:
            for later in schedule.after(reservation)[:1]:
                retiming.touch(schedule.plan(later.train), later.stage)
        retiming.run()


def _stages(schedule: Schedule, train: Train) -> int:
    plan = schedule.peek(train.number)
    return len(plan.stages) if plan else 0


def _drop_spare_laps(schedule: Schedule, plan: Plan) -> None:
    """End a plan the first time that it comes to its end, and is in nobody's way there.

    Else a train that waits would collect a lap whenever others are moved on, and they would all
    have to be planned behind those.
    """
    endless = plan.origin.course.is_endless(plan.end.index)
    for index in range(max(plan.next, 1), len(plan.stages)) if endless else ():
        if plan.after(index - 1) is plan.end and _can_stay(schedule, plan, index):
            schedule.shorten(plan, index)
            return


def _can_stay(schedule: Schedule, plan: Plan, stage: int) -> bool:
    """Whether no other train is due where one waits for a stage."""
    return not any(map(schedule.after, plan.held_before(stage)))


def _end_at_a_stop(schedule: Schedule, plan: Plan) -> None:
    """Leave a train that cannot go on for long at its last stop, if it is in nobody's way there."""
    stops = [i for i, stage in enumerate(plan.stages[:-1]) if stage.move.stop is not None]
    if stops and stops[-1] + 1 >= plan.next and plan.stages[-1].move.stop is None:
        if _can_stay(schedule, plan, stops[-1] + 1):
            schedule.shorten(plan, stops[-1] + 1)
