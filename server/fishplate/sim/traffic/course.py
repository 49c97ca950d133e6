"""A program as a graph of the moves by which it could be carried out, found as they are needed.

A course knows no times and no other trains, so all trains that make the same stops share one. And
all courses that make one stop share the moves that lead there, as a ``Leg``.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from typing import Protocol

from msgspec import structs

from fishplate.scenarios.model import Drive
from fishplate.scenarios.programs.itinerary import Itinerary, Placement, Unworkable
from fishplate.scenarios.programs.steps import MOVES, Step
from fishplate.sim.dynamics.ride import Ending
from fishplate.sim.dynamics.running import Run, shared
from fishplate.sim.infrastructure import ANY_STEP, Element, Infrastructure
from fishplate.sim.infrastructure.profiles import profile_over
from fishplate.sim.infrastructure.routes import Measures, Route, measure
from fishplate.sim.infrastructure.times import CostToGo, LineTimes
from fishplate.sim.traffic.moves import Move, Node, Option
from fishplate.sim.traffic.precedence import Gate
from fishplate.track import TOUCH_M, Body, Pose, Span, reverse

_Pieces = list[tuple[int, list[Span]]]
"""The spans of a route, by the step of the program that they serve."""

SIGHT_S = 120.0
"""A detour longer than this is measured only if it is taken, which keeps searches local."""


class Store(Protocol):
    """Where courses are kept."""

    def leg(self, step: Step, top: float) -> "Leg": ...
    def note_node(self) -> None: ...


class Course:
    """The graph of one itinerary, for trains of one top speed that pass the same gates.

    With ``goes_on``, the itinerary is only the first part of the train's program.
    """

    def __init__(
        self,
        plant: Infrastructure,
        itinerary: Itinerary,
        top: float,
        gates: tuple[Gate, ...],
        goes_on: bool,
        store: Store,
    ) -> None:
        self._plant, self._network = plant, plant.network
        self.itinerary, self.program, self.top, self.gates = (
            itinerary,
            itinerary.program,
            top,
            gates,
        )
        self.nodes: dict[object, Node] = {}
        self._store, self._borrows = store, not (gates or self.program.caps or type(self) is Leg)
        self._legs: dict[int, Leg | None] = {}
        self._goals: dict[object, tuple[dict[int, list[float]], LineTimes, CostToGo]] = {}
        self.goes_on, steps, again = goes_on, self.program.steps, self.program.repeat_from
        ends = [i for i, step in enumerate(steps) if step.do in ("couple", "leave")]
        self._last_end = max(ends, default=-1)
        self.lap = len(steps) - again if again is not None and self._last_end < again else 0
        """How many steps go round for ever."""

    def is_endless(self, index: int) -> bool:
        """Whether the course has no end after some step."""
        return self.lap > 0 and index > self._last_end

    def works(self, index: int, placement: Placement) -> bool:
        """Whether the course can be run from a step on."""
        return self.itinerary.works(index, self._rejoined(index, placement))

    def node(self, index: int, placement: Placement, entrances: Sequence[Placement] = ()) -> Node:
        """The one node for a step and a placement, or for a train that has yet to enter."""
        key = index, placement, entrances
        if (node := self.nodes.get(key)) is None:
            self._store.note_node()
            node = self.nodes.setdefault(key, Node(self, *key))
        return node

    def twin(self, node: Node) -> Node | None:
        """The same place on the leg of a node's step, if that is a plain drive."""
        index, steps = node.index, self.program.steps
        if not self._borrows or node.entrances or node.placement.wagons:
            return None
        if index not in self._legs:
            plain = index < len(steps) and steps[index].do == "drive" and not self._after_via(index)
            self._legs.setdefault(index, self._store.leg(steps[index], self.top) if plain else None)
        leg = self._legs[index]
        return None if leg is None else leg.node(ANY_STEP, node.placement)

    def covered(self, index: int, placement: Placement) -> list[int]:
        """The sections under a train and any wagons of its shunt, and those of its overlap."""
        sections, body = self._plant.sections, placement.body
        found = self._under(body)
        if sections.overlap and not sections.is_junction(found[0]):
            way, start, _ = body.spans(self._network)[0]
            behind = sections.within_overlap(reverse(way), self._network.lengths[way] - start)
            found += [section for section, _ in behind if not sections.is_junction(section)]
        return found + self._wagons(index, placement)

    def placing(self, index: int, placement: Placement, steps: int = 0) -> Move:
        """The move by which a train comes to stand somewhere, with a step to do next."""
        placement = rounded(placement)
        under = self._plant.elements.under(placement.body, index, ends_step=False)
        return self.holding(index, placement, under, steps)

    def holding(
        self, index: int, placement: Placement, held: Sequence[Element], steps: int = 0
    ) -> Move:
        """The move by which a train comes to hold some elements, up to the front of a placement."""
        start = -sum(element.end - element.start for element in held)
        _, clears, changes = measure(held, placement.body.length, start)
        clears = self._with_wagons(clears, 0.0, index, placement)
        run = Run(0.0, changes, tuple(clears.values()), lags=self._plant.sections.lags(clears))
        return self.arriving(Move("place", self.node(index, placement), tuple(clears), run, steps))

    def arriving(self, move: Move) -> Move:
        """Lead a move on past the steps after it that go nowhere and change nothing."""
        steps, node, index = self.program.steps, move.to, move.to.index
        for _ in steps:
            action = steps[index].do if index < len(steps) else None
            if action == "wait":
                move.waits += (index,)
            elif action != "couple" or not self._goes_on_as_it_is(index, node.placement):
                break
            index, move.steps = self.program.after(index), move.steps + 1
        move.to, move.run = self.node(index, node.placement), shared(move.run)
        move.fleeting = index < len(steps) and steps[index].do not in MOVES
        return move

    def options(self, node: Node) -> Iterator[Option]:
        """What a train can do next."""
        steps, index, placement = self.program.steps, node.index, node.placement
        action = steps[index].do if index < len(steps) else "pause" if self.goes_on else "park"
        if node.entrances:
            several = node.entrances if len(node.entrances) > 1 else ()
            for start in [start for start in several if self.works(0, start)] or node.entrances:
                yield 0.0, partial(self._entering, start)
        elif action == "park" or action == "leave" or action == "pause":
            yield 0.0, partial(Move, action, node, (), Run())
        elif action == "wait" or (action == "couple" and placement.wagons is None):
            yield 0.0, partial(Move, "pause", node, (), Run())
        elif (twin := node.twin) and all(self._can_go_on(index, at) for at in twin.arrivals):
            for k, detour in enumerate(twin.detours or ()):
                yield detour, partial(self._borrowed, index, twin, k)
        elif action in MOVES:
            yield from self._routes(node)
        else:
            try:
                after = self.itinerary.standing(index, self._rejoined(index, placement))
            except Unworkable:  # the order will fail when the train comes to it
                yield 0.0, partial(Move, "pause", node, (), Run())
            else:
                yield 0.0, partial(self.placing, self.program.after(index), after, 1)

    def along(self, node: Node, route: Route) -> Move:
        """The move over a route that has no goal on it."""
        index, (_, times, to_go) = node.index, self._goal(node.index, node.placement)
        after = self.node(index, Placement(route.end, node.placement.vehicles))
        order, elements = self.program.steps[index].order, route.elements
        if self.program.caps or self._after_via(index):
            elements = [structs.replace(element, step=index) for element in elements]
        if (
            self.gates
            or self.program.caps
            or (isinstance(order, Drive) and (order.speed or order.accel))
        ):
            move = self._moving(after, elements, route.measures, index, "asks")
        else:
            if route.run is None:
                length, clears, changes = route.measures
                lags = self._plant.sections.lags(clears)
                run = Run(length, changes, tuple(clears.values()), "asks", lags=lags)
                route.run = tuple(clears), shared(run)
            sections, run = route.run
            move = Move("route", after, sections, run, elements=elements)
            move.at_junction = min(sections) < self._plant.sections.junctions
        move.least = route.times(times)[0]
        move.detour = max(route.cost(times, to_go) - node.to_go, 0.0)
        return move

    def _after_via(self, index: int) -> bool:
        return index > 0 and self.program.steps[index - 1].do == "via"

    def _borrowed(self, index: int, twin: Node, k: int) -> Move:
        """A move of a leg. One that makes the stop leads on to the rest of this course."""
        move = twin.move(k)
        if move.stop is None:
            return move
        after, last = self.program.after(index), structs.replace(move.elements[-1], step=index)
        end, elements = self.node(after, move.to.placement), [*move.elements[:-1], last]
        return self.arriving(
            structs.replace(move, to=end, elements=elements, stop=index, rests=after, leg=None)
        )

    def _entering(self, placement: Placement) -> Move:
        move = self.placing(0, placement)
        move.rests = 0
        return move

    def _routes(self, node: Node) -> Iterator[Option]:
        """The routes from a node, cut short at stops, and without those that lead nowhere."""
        index, placement, body = node.index, node.placement, node.placement.body
        goals, times, to_go = self._goal(index, placement)
        best = node.to_go = to_go.at(body.ways[-1], body.along)
        if best == inf:
            return
        seen = []
        for route in self._plant.routes.beyond(body) or [
            Route(self._network, body, (), body.ways[-1:])
        ]:
            if not placement.wagons and not route.passes(goals):
                if route.elements:
                    yield route.cost(times, to_go, best + SIGHT_S) - best, route
                continue
            for pieces, stops in self._cut(node, route.spans):
                if (pieces not in seen if stops else route.elements) and not self._fouls_wagons(
                    node, pieces, stops
                ):
                    seen.append(pieces)
                    yield (
                        self._time(placement, pieces, SIGHT_S)[0],
                        partial(self._route, node, pieces, stops),
                    )

    def _cut(self, node: Node, spans: list[Span]) -> Iterator[tuple[_Pieces, bool]]:
        """A route as far as each stop on it, and whole if a train has cause to run through."""
        index, placement, pieces = node.index, node.placement, _Pieces()
        piece: list[Span] = []
        for count, (way, start, end) in enumerate(spans, 1):
            ways = [way for way, _, _ in spans[:count]]
            while True:
                goals = self._goal(index, placement)[0].get(way, [])
                reached = [
                    max(along, start)
                    for along in goals
                    if start - TOUCH_M <= along <= end + TOUCH_M
                    if self._may_stop(node, index, self._moved(placement, ways, along))
                ]
                if not reached or self.program.steps[index].do != "via":
                    break
                pieces.append((index, [*piece, (way, start, reached[0])]))
                index, piece, start = index + 1, [], reached[0]
            for along in reached:
                yield [*pieces, (index, [*piece, (way, start, along)])], True
            if reached and goals[-1] <= end + TOUCH_M:
                return
            piece.append((way, start, max(start, end)))
        yield [*pieces, (index, piece)], False

    def _time(self, placement: Placement, pieces: _Pieces, most: float) -> tuple[float, float]:
        """The detour that a route is, measured up to about ``most``, and its least time."""
        detour = least = 0.0
        for index, spans in pieces:
            _, times, to_go = self._goal(index, placement)
            best = to_go.at(*spans[0][:2])
            detour += to_go.at(spans[-1][0], spans[-1][2], best + most) - best
            for span in spans:
                seconds, cost = times.over(*span)
                least, detour = least + seconds, detour + cost
        return max(detour, 0.0), least

    def _route(self, node: Node, pieces: _Pieces, stops: bool) -> Move:
        """The move over a route that has a goal on it, or that wagons stand near."""
        index, start, steps = pieces[-1][0], node.placement, self.program.steps
        elements = self._lay(start, pieces, stops)
        ways = [start.body.ways[-1], *(e.way for e in elements if e.start == 0 and e.end > 0)]
        after = (
            index
            if not stops
            else len(steps)
            if steps[index].do == "couple"
            else self.program.after(index)
        )
        end = self.node(after, rounded(self._moved(start, ways, elements[-1].end)))
        order = steps[index].order
        ending: Ending = (
            "asks"
            if not stops
            else "runs_off"
            if isinstance(order, Drive) and not order.stop
            else "stops"
        )
        move = self._moving(end, elements, measure(elements, start.body.length), index, ending)
        move.steps, move.stop = len(pieces) - 1 + stops, index if stops else None
        move.rests = after if stops else None
        move.detour, move.least = self._time(start, pieces, inf)
        return self.arriving(move)

    def _moving(
        self, end: Node, elements: Sequence[Element], measures: Measures, index: int, ending: Ending
    ) -> Move:
        """A move over some elements, for the step with an index."""
        (length, clears, changes), order = measures, self.program.steps[index].order
        if end.placement.wagons:
            clears = self._with_wagons(clears, length, index, end.placement)
        for gate in self.gates:
            if self._passes(elements, gate, index):
                clears = {gate.number: min(clears.values(), default=0.0), **clears}
        speed, rate = (order.speed, order.accel) if isinstance(order, Drive) else (None, None)
        lags = self._plant.sections.lags(clears)
        if caps := self.program.caps:
            speed, changes = None, tuple(profile_over(self._plant, elements, 0.0, {}, caps))
        run = shared(Run(length, changes, tuple(clears.values()), ending, speed or inf, rate, lags))
        at_junction = min(clears, default=0) < self._plant.sections.junctions
        return Move("route", end, tuple(clears), run, elements=elements, at_junction=at_junction)

    def _lay(self, placement: Placement, pieces: _Pieces, stops: bool) -> list[Element]:
        """The elements of a route that has a goal on it, or that wagons stand near."""
        plant, length = self._plant, placement.body.length
        under = plant.elements.under(placement.body, 0, ends_step=False)
        laid = under[-1:]
        for index, spans in pieces:
            count = len(laid)
            laid += plant.elements.along(spans, laid[-1], length, index)
            if len(laid) == count and stops and index == pieces[-1][0]:  # it is there already
                here = structs.replace(laid[-1], start=laid[-1].end, step=index, changes=())
                laid.append(structs.replace(here, switch_from=None, already_held=True))
            if len(laid) > count:
                laid[-1].ends_step = stops or index != pieces[-1][0]
        for element in laid[1:]:  # a route is granted and recalled whole, even if a via divides it
            element.may_wait = False
        laid[-1].may_wait, laid[-1].stops = True, stops
        if len(laid) > 1 and not placement.wagons:
            laid[-1] = plant.elements.with_overlap(under, laid[1:], length)
        wagons = self._under(placement.wagons.body) if placement.wagons else ()
        for element in laid[1:]:
            if element.section in wagons and element.end > element.start:
                element.already_held = element.call_on = True
        return laid[1:]

    def _with_wagons(
        self, clears: dict[int, float], end: float, index: int, placement: Placement
    ) -> dict[int, float]:
        """Add the sections of a shunt's wagons. Each move reserves them until the next has."""
        wagons = dict.fromkeys(self._wagons(index, placement), end + placement.body.length)
        return {section: at for section, at in clears.items() if section not in wagons} | wagons

    def _goal(
        self, index: int, placement: Placement
    ) -> tuple[dict[int, list[float]], LineTimes, CostToGo]:
        """For a step that moves: by way, where it may end; and how long it takes to get there."""
        key = index, placement.wagons
        if key not in self._goals:
            network, order = self._network, self.program.steps[index].order
            poses = []
            for goal in self.itinerary.goals(self.program.steps[index], placement):
                behind = network.joined[reverse(goal.way)] if goal.along <= TOUCH_M else ()
                poses += [Pose(reverse(way), network.lengths[way]) for way in behind] or [goal]
            on_way: dict[int, list[float]] = {}
            for pose in sorted(poses):
                on_way.setdefault(pose.way, []).append(pose.along)
            speed = order.speed if isinstance(order, Drive) else None
            times = self._plant.line_times(min(self.top, speed or inf))
            self._goals[key] = on_way, times, times.to(tuple(poses))
        return self._goals[key]

    def _may_stop(self, node: Node, index: int, placement: Placement) -> bool:
        """Whether a move from a node may end a step so."""
        return self._can_go_on(index, placement)

    def _can_go_on(self, index: int, placement: Placement) -> bool:
        """Whether the rest of the program can be run if a step that moves ends so."""
        return self.program.steps[index].do == "couple" or self.works(
            self.program.after(index), placement
        )

    def _rejoined(self, index: int, placement: Placement) -> Placement:
        """A locomotive that has come back to its wagons is one train with them."""
        back = placement.wagons and index > 0 and self.program.steps[index - 1].do == "recouple"
        return self.itinerary.recoupled(placement) if back else placement

    def _goes_on_as_it_is(self, index: int, placement: Placement) -> bool:
        """Whether to guess that a train will be joined where it stands, and then go on."""
        once = self.program.repeat_from is None and placement.wagons is None
        return once and self.itinerary.works(index + 1, placement)

    def _fouls_wagons(self, node: Node, pieces: _Pieces, stops: bool) -> bool:
        """Whether a route meets standing wagons, or enters a junction that they stand in."""
        if node.placement.wagons is None:
            return False
        wagons, network = node.placement.wagons.body, self._network
        spans = [span for _, spans in pieces for span in spans]
        if any(network.overlap(span, under) for span in spans for under in wagons.spans(network)):
            return True
        entered = [s for span in spans for s in self._plant.sections.on(*span)]
        couples = stops and self.program.steps[pieces[-1][0]].do in ("couple", "recouple")
        allowed = self._under(node.placement.body)[-1:] + (entered[-1:] if couples else [])
        junctions = filter(self._plant.sections.is_junction, self._under(wagons))
        return any(section in entered and section not in allowed for section in junctions)

    def _passes(self, elements: Sequence[Element], gate: Gate, index: int) -> bool:
        """Whether some elements take a train past a gate, or to its last stop there."""
        last = all(step.place is None for step in self.program.rest(index)[1:])
        return any(gate.on(e, for_good=e.stops and last) is not None for e in elements)

    def _under(self, body: Body) -> list[int]:
        on = self._plant.sections.on
        return [section for span in body.spans(self._network) for section in on(*span)]

    def _wagons(self, index: int, placement: Placement) -> list[int]:
        """The sections under the wagons of a shunt. A train to couple to reserves its own."""
        steps = self.program.steps[max(index - 1, 0) : index + 1]
        if placement.wagons and any(len(step.where) > 1 for step in steps):
            return self._under(placement.wagons.body)
        return []

    def _moved(self, start: Placement, ways: Sequence[int], along: float) -> Placement:
        """How a train stands after it has run over some ways, the first of which it is on."""
        body = Body.on(self._network, (*start.body.ways, *ways[1:]), along, start.body.length)
        return Placement(body, start.vehicles, start.wagons)


class Leg(Course):
    """The course of one drive, whatever comes before it and after it. Its step is ``ANY_STEP``."""

    def _may_stop(self, node: Node, index: int, placement: Placement) -> bool:
        node.arrivals += (placement,)
        return True


def rounded(placement: Placement) -> Placement:
    """A placement without the noise of the arithmetic that led to it."""
    wagons = rounded(placement.wagons) if placement.wagons else None
    return Placement(placement.body.rounded(), placement.vehicles, wagons)
