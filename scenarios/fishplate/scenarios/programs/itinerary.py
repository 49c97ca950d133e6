"""Where a program takes a train on an empty railway, and whether it can be run at all."""

import math
from collections.abc import Iterator

from msgspec import Struct

from fishplate.scenarios.model import Decouple, Drive, Scenario, Shunt, TrainSpec, Vehicle, Wait
from fishplate.scenarios.programs.no_path import why_no_path
from fishplate.scenarios.programs.steps import Program, Step, locomotives
from fishplate.track import TOUCH_M, Body, ExtraCost, Network, Path, Pose, find_path

COUPLING_REACH_M = 50.0
"""Off drawings, a shunt's last drive may name any place this near the end of the wagons."""
SHORTEST_ROUND_S = 0.1
_REMEMBERED = 20_000


class Unworkable(Exception):
    """A program that cannot be run."""

    def __init__(self, order: tuple[int, ...], message: str) -> None:
        super().__init__(message)
        self.order = order
        """The order's index in the program, and for a shunting move its index among the moves."""
        self.message = message


class Placement(Struct, frozen=True, cache_hash=True, gc=False):
    """Where a train stands and what it is made of, between two steps of its program."""

    body: Body
    vehicles: tuple[Vehicle, ...]
    wagons: "Placement | None" = None
    """During a shunt, what the locomotive has left standing."""

    def turned(self, network: Network) -> "Placement":
        """The same train, with its other end leading."""
        return Placement(self.body.turned(network), self.vehicles[::-1], self.wagons)

    def moved(self, network: Network, path: Path) -> "Placement":
        """The same train, once it has run over a path."""
        return Placement(self.body.moved(network, path), self.vehicles, self.wagons)

    def split(self, network: Network, after: int) -> "tuple[Placement, Placement]":
        """Two trains: the first ``after`` vehicles, and the rest."""
        front, rear = self.vehicles[:after], self.vehicles[after:]
        bodies = self.body.split(network, sum(vehicle.length for vehicle in front))
        return Placement(bodies[0], front), Placement(bodies[1], rear)

    def joined(self, network: Network, ahead: "Placement") -> "Placement":
        """The train that results if this one couples to the rear of one that faces its way."""
        ways, beyond = self.body.ways, ahead.body.ways
        joint_mid_way = ahead.body.spans(network)[0][1] > TOUCH_M
        length = self.body.length + ahead.body.length
        body = Body.on(network, ways + beyond[joint_mid_way:], ahead.body.along, length)
        return Placement(body, ahead.vehicles + self.vehicles)

    def touches_rear_of(self, network: Network, other: "Placement") -> bool:
        """Whether this front is at the other's rear."""
        rear, front = other.body.approaches(network)[0], self.body.front
        if front.way == rear.way and abs(front.along - rear.along) < 1e-3:
            return True
        gap = network.lengths[front.way] - front.along + rear.along
        return gap < 1e-3 and rear.way in network.joined[front.way]


State = tuple[int, Placement]


class Itinerary:
    """Chooses the paths of a program on an empty railway.

    A train may be able to reach a place in several ways, such as by either platform. The best path
    is taken from which the rest of the program can still be run.
    """

    def __init__(self, scenario: Scenario, program: Program) -> None:
        self.program, self._scenario = program, scenario
        self._network, self._router = scenario.network, scenario.router
        self._known: dict[State, tuple[Path | None, State | None] | Unworkable] = {}
        """For each state tried: the path it takes and the state after, or why it leads nowhere."""

    def check(self, index: int, placement: Placement) -> None:
        """Raise ``Unworkable`` unless the program can be run from a step on.

        What follows a ``couple`` depends on the other train, and is not checked.
        """
        if fault := self._fault((index, placement)):
            raise Unworkable(fault.order, fault.message)
        states = [state for state, _ in self._walk((index, placement))]
        if (again := self._outcome(states[-1])[1]) is not None:
            round_ = states[states.index(again) :]
            if sum(map(self._duration, round_)) < SHORTEST_ROUND_S:
                raise Unworkable((0,), "the program repeats, but no time passes in it")

    def works(self, index: int, placement: Placement) -> bool:
        """Whether the rest of the program can be run, from step ``index`` and this placement."""
        return self._fault((index, placement)) is None

    def path(self, index: int, placement: Placement) -> Path:
        """The shortest path for a step that moves, of those after which the rest can be run.

        Where there is no such path, any will do. Raises ``Unworkable`` if there is none at all.
        """
        if self.works(index, placement):
            path = self._outcome((index, placement))[0]
        else:
            path = next(self._paths(self.program.steps[index], placement), None)
        if path is None:
            raise self.no_path(index, placement)
        return path

    def _outcome(self, state: State) -> tuple[Path | None, State | None]:
        outcome = self._known[state]
        assert not isinstance(outcome, Unworkable)
        return outcome

    def _walk(self, start: State) -> Iterator[tuple[State, Path | None]]:
        """The states of a workable run, until it ends or repeats."""
        seen = set()
        state: State | None = start
        while state is not None and state not in seen:
            seen.add(state)
            path, after = self._outcome(state)
            yield state, path
            state = after

    def _fault(self, start: State) -> Unworkable | None:
        """Why the program cannot be run on from a state, or None if it can.

        It searches depth first over the paths that each step could take, and remembers the result.
        """
        known = self._known
        if start not in known and len(known) > _REMEMBERED:
            known.clear()
        trail = [] if start in known else [(start, self._options(start))]
        faults: dict[State, Unworkable] = {}
        while trail:
            state, options = trail[-1]
            try:
                _, after = known[state] = next(options)
            except Unworkable as fault:
                known[state] = faults.get(state, fault)
                trail.pop()
                after = state
            else:
                if after is not None and after not in known:
                    trail.append((after, self._options(after)))
                    continue
            if after is None or not isinstance(outcome := known[after], Unworkable):
                break
            if trail:
                faults.setdefault(trail[-1][0], outcome)
        result = known[start]
        return result if isinstance(result, Unworkable) else None

    def _options(self, state: State) -> Iterator[tuple[Path | None, State | None]]:
        """Yield each path that a step could take and the state after it, best first.

        When there are no more it raises ``Unworkable``, with the reason.
        """
        index, placement = state
        if index == len(self.program.steps):
            yield None, None
        step, after = self.program.steps[index], self.program.after(index)
        if step.place is not None:
            if not any(vehicle.powered for vehicle in placement.vehicles):
                raise Unworkable(step.where, "the train has no locomotive")
            for path in self._paths(step, placement):
                yield path, (after, self._arrived(step, placement, path))
            raise Unworkable(step.where, self._why_no_path(index, placement))
        ends = step.do in ("couple", "leave")
        yield None, None if ends else (after, self.standing(index, placement))
        raise Unworkable(step.where, "the orders that follow cannot be carried out")

    def standing(self, index: int, placement: Placement) -> Placement:
        """How the train stands after a step that takes it nowhere."""
        step = self.program.steps[index]
        network, order, count = self._network, step.order, len(placement.vehicles)
        if step.do == "turn":
            return placement.turned(network)
        if isinstance(order, Shunt):
            if not 0 < (after := locomotives(placement.vehicles)) < count:
                raise Unworkable(step.where, "a shunt needs a locomotive at the front, and wagons")
            if not order.moves or not isinstance(order.moves[-1], Drive):
                raise Unworkable(step.where, "a shunt must end with a drive up to the wagons")
            locomotive, wagons = placement.split(network, after)
            return Placement(locomotive.body, locomotive.vehicles, wagons)
        if isinstance(order, Decouple):
            if not 0 < order.after < count:
                message = f"cannot decouple after vehicle {order.after} of a train of {count}"
                raise Unworkable(step.where, message)
            front, rear = placement.split(network, order.after)
            try:
                Itinerary(self._scenario, Program.of(order.program)).check(0, rear)
            except Unworkable as fault:
                message = f"the rear part cannot carry out its order {fault.order[0] + 1}: {fault}"
                raise Unworkable(step.where, message) from None
            return front
        return placement

    def _arrived(self, step: Step, placement: Placement, path: Path) -> Placement:
        there = placement.moved(self._network, path)
        return self.recoupled(there) if step.do == "recouple" else there

    def recoupled(self, placement: Placement) -> Placement:
        """One train of a locomotive and the wagons that it has come back to, if it has any."""
        network, wagons = self._network, placement.wagons
        if wagons is None:
            return placement
        facing_rear = placement.touches_rear_of(network, wagons)
        return placement.joined(network, wagons if facing_rear else wagons.turned(network))

    def no_path(self, index: int, placement: Placement) -> Unworkable:
        """The error for a step that moves, when no path has been found for it."""
        if self.program.steps[index].do == "couple":
            return Unworkable((), "the other train cannot be reached without a turn")
        return self._fault((index, placement)) or Unworkable(
            (), self._why_no_path(index, placement)
        )

    def goals(self, step: Step, placement: Placement) -> list[Pose]:
        """Where the front may be at the end of a step that moves.

        For a ``couple``, the other train is the placement's ``wagons``.
        """
        network = self._network
        if step.place is None:
            return list(placement.wagons.body.approaches(network)) if placement.wagons else []
        goals = network.fronts(step.place.spots)
        if step.do != "recouple" or placement.wagons is None:
            return list(goals)

        def gap(end: Pose) -> float:
            point = network.geometry.point(network.geometry.spot(end))
            named = (network.geometry.point(network.geometry.spot(goal)) for goal in goals)
            return min(network.geometry.distance(point, other) for other in named)

        end = min(placement.wagons.body.approaches(network), key=gap)
        return [end] if gap(end) <= (network.overhang * 1.5 or COUPLING_REACH_M) else []

    def _paths(self, step: Step, placement: Placement) -> Iterator[Path]:
        """The best path to each way of standing at the step's place, best first."""
        network, goals, front = self._network, self.goals(step, placement), placement.body.front
        wagons = placement.wagons and avoiding(
            network, placement.wagons.body, self._router.extra_cost
        )
        while path := (
            find_path(network, [front], goals, extra_cost=wagons)
            if wagons
            else self._router.path(front, tuple(goals))
        ):
            if len(path.ways) == 1 or not placement.body.fouls_itself(network, path):
                yield path
            way, end = path.ways[-1], path.end
            goals = [g for g in goals if g.way != way or abs(g.along - end) > 2 * TOUCH_M]

    def _why_no_path(self, index: int, placement: Placement) -> str:
        step = self.program.steps[index]
        assert step.place is not None
        name, goals = step.place.name, self.goals(step, placement)
        if not goals:
            return f"the shunt ends at {name}, which is not next to either end of the wagons"
        before = reversed(self.program.steps[:index])
        turned = next((earlier.do for earlier in before if earlier.do != "wait"), None) == "turn"
        return why_no_path(self._network, placement.body, goals, name, turned=turned)

    def _duration(self, state: State) -> float:
        """A number that is 0 if a step takes no time: its seconds of waiting or its metres."""
        order, path = self.program.steps[state[0]].order, self._outcome(state)[0]
        if isinstance(order, Wait):
            seconds = order.seconds
            if isinstance(seconds, int | float):
                return seconds
            return seconds.probability * (seconds.max or max(seconds.mean, 0.0, *seconds.values))
        return path.length if path else 0.0


def avoiding(network: Network, body: Body, extra_cost: ExtraCost) -> ExtraCost:
    """An ``ExtraCost`` that bars the track under a standing train, and is else the one given."""
    spans = body.spans(network)

    def barred(way: int, start: float, end: float) -> float:
        blocked = any(network.overlap((way, start, end), span) for span in spans)
        return math.inf if blocked else extra_cost(way, start, end)

    return barred


def path_to_couple(network: Network, own: Body, other: Body, extra_cost: ExtraCost) -> Path | None:
    """The path by which one train would draw up to either end of another."""
    ends = other.approaches(network)
    return find_path(network, [own.front], ends, extra_cost=avoiding(network, other, extra_cost))


def starting_placements(network: Network, spec: TrainSpec) -> list[Placement]:
    """The placements that a train can enter in: one for each of its starts that has room."""
    length = sum(vehicle.length for vehicle in spec.vehicles)
    bodies = (Body.behind(network, front, length) for front in spec.starts)
    return [Placement(body, spec.vehicles) for body in bodies if body]


def check_program(scenario: Scenario, spec: TrainSpec) -> None:
    """Raise ``Unworkable`` unless the train's program can be run from one of its starts."""
    itinerary = Itinerary(scenario, Program.of(spec.program, spec.repeat))
    placements = starting_placements(scenario.network, spec)
    if placements:
        itinerary.check(0, next((s for s in placements if itinerary.works(0, s)), placements[0]))
