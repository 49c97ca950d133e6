"""The parts of a course: the places where a train may wait, and the moves between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from math import inf
from operator import itemgetter
from threading import Lock
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, structs

from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.dynamics.running import Pace, Passage, Run, go_on
from fishplate.sim.infrastructure import ANY_STEP, Element
from fishplate.sim.infrastructure.routes import Route
from fishplate.track import track_of

if TYPE_CHECKING:
    from fishplate.sim.traffic.course import Course

_FIRST = Lock()
"""Plans know moves by identity, so of two threads that make the same one only the first counts."""


class Move(Struct, eq=False):
    """What a train does from one time that it asks for track to the next.

    A ``route`` adds to what it holds. The other kinds replace all that it holds: to ``place`` is to
    enter, turn, split or join. A course ends with ``leave``, ``park``, or a ``pause`` after which
    the program goes on in a way that cannot be known yet.
    """

    kind: Literal["route", "place", "leave", "park", "pause"]
    to: Node
    """Where it leads. That may be on a ``Leg``, so ``Node.reach`` finds it on a train's course."""
    sections: tuple[int, ...]
    """What it reserves, in the order of ``run.clears``."""
    run: Run
    steps: int = 0
    """How many steps of the program it completes."""
    waits: tuple[int, ...] = ()
    """The ``wait`` steps that follow it."""
    stop: int | None = None
    """The step whose stop it ends at."""
    elements: Sequence[Element] = ()
    """Those of a route."""
    least: float = 0.0
    """Its seconds at line speed."""
    detour: float = 0.0
    """What it adds to the least cost of the train's step."""
    at_junction: bool = True
    """Whether the order of trains can change here. On plain line it cannot."""
    rests: int | None = None
    """If the train enters or makes a stop by it, the step that follows."""
    fleeting: bool = False
    """Whether the train may give up all its track, as by turning or leaving, as soon as it ends."""
    leg: tuple[Run, int, frozenset[int]] | None = None
    """Once known: this and the best moves after it to a stop, that stop's step, and the tracks."""
    rank: int = 0
    """Which of the ``detours`` of its node it goes with."""
    switches: dict[int, tuple[tuple[int, int], ...]] | None = None
    """Once they are known: by junction, the toe and the leg to set of each switch."""
    _tracks: tuple[int, ...] | None = None

    @property
    def tracks(self) -> tuple[int, ...]:
        """Those of its elements."""
        if self._tracks is None:
            self._tracks = tuple({track_of(element.way) for element in self.elements})
        return self._tracks


Timed = tuple[Move, Pace, float, float, float]
"""A move, the train as it asks for that, and the times of asking, of the lock and of its end."""
LONGEST_FREE_RUN = 12
"""Moves. In a crowd a free run is seldom of use, and this bounds the work that is wasted."""

_FREE_RUNS_KEPT = 32


class FreeRun(Struct, frozen=True):
    """The best moves from a node to the next stop, with no wait. Times count from the start."""

    stages: list[Timed]
    blocks: list[tuple[int, float, float]]
    """Each section that it reserves, its lock, and its release or else the end of the run."""
    releases: list[float]
    """Of the sections held at the start, and then of those."""
    passage: Passage
    seconds: float
    least: float
    steps: int
    detour: float
    """The least of any other move from its nodes."""


Option = tuple[float, Route | Callable[[], Move]]
"""No more than a move's detour, and its route or else how to make it."""


class Node:
    """A train that stands, or could, with a step of its program still to do."""

    __slots__ = (
        "_footprint",
        "_free_runs",
        "_moves",
        "arrivals",
        "course",
        "detours",
        "entrances",
        "index",
        "placement",
        "to_go",
        "twin",
    )

    def __init__(
        self, course: Course, index: int, placement: Placement, entrances: Sequence[Placement] = ()
    ) -> None:
        self.course, self.index, self.placement = course, index, placement
        self.entrances = entrances
        """For a train that has yet to enter, how it may stand when it does."""
        self.detours: tuple[float, ...] | None = None
        """The first part of each ``Option`` from here, the least first, once they are explored."""
        self.to_go = 0.0
        """The least cost of its step from here, once they are."""
        self.arrivals: tuple[Placement, ...] = ()
        """On a ``Leg``, how the moves from here that make its stop would leave the train."""
        self.twin = course.twin(self)
        """The same place on the ``Leg`` for its step, if there is one."""
        self._free_runs: dict[tuple[Pace, float | None], FreeRun | None] | None = None
        self._footprint: Sequence[int] | None = () if entrances else None

    def explore(self) -> tuple[float, ...]:
        """The ``detours``, which are found if they have not been."""
        if self.detours is not None:
            return self.detours
        if twin := self.twin:
            detours = twin.explore()
            if not twin.arrivals:
                self._moves: list[Move | Route | Callable[[], Move]] = twin._moves
                self.detours = detours
                return detours
        options = sorted(self.course.options(self), key=itemgetter(0))
        with _FIRST:
            if self.detours is None:
                self._moves = [how for _, how in options]
                self.detours = tuple([detour for detour, _ in options])
        return self.detours

    def move(self, k: int) -> Move:
        """The move that goes with one of the ``detours``."""
        if self.detours is None:
            self.explore()
        if isinstance(how := self._moves[k], Move):
            return how
        if self.twin and not self.twin.arrivals:
            return self.twin.move(k)
        move = self.course.along(self, how) if isinstance(how, Route) else how()
        with _FIRST:
            if isinstance(first := self._moves[k], Move):
                return first
            self._moves[k], move.rank = move, k
        return move

    def reach(self, move: Move) -> Node:
        """Where a move from here leads, on the same course."""
        to = move.to
        return to if to.index != ANY_STEP else self.course.node(self.index, to.placement)

    def all_moves(self) -> list[Move]:
        """Every move from here, the best first."""
        moves = map(self.move, range(len(self.detours or self.explore())))
        return [move for move in moves if move.detour < inf]

    def free_run(self, pace: Pace, cruise: float | None) -> FreeRun | None:
        """How a train would go on from here if it were alone, unless that is no route."""
        if self._free_runs is None:
            self._free_runs = {}
        known = self._free_runs
        if (key := (pace, cruise)) not in known:
            if len(known) >= _FREE_RUNS_KEPT:
                known = self._free_runs = {}
            known[key] = _free_run(self, pace, cruise)
        return known[key]

    @property
    def footprint(self) -> Sequence[int]:
        """The sections that the train covers here."""
        if self._footprint is None:
            self._footprint = self.course.covered(self.index, self.placement)
        return self._footprint


def _free_run(node: Node, pace: Pace, cruise: float | None) -> FreeRun | None:
    """On a ``Leg`` it ends before the stop is in reach, since there each course has its own say."""
    stages: list[Timed] = []
    locks: list[tuple[int, float, float]] = []
    releases: list[float] = []
    held, time, detour, least, steps = len(pace.clears), 0.0, inf, 0.0, 0
    if node.twin and (run := node.twin.free_run(pace, cruise)):
        if len(run.stages) == LONGEST_FREE_RUN:
            return run
        stages, locks, releases, passage = (
            run.stages[:],
            run.blocks[:],
            run.releases[:],
            run.passage,
        )
        node, pace = node.reach(stages[-1][0]), passage.pace
        time, detour, least = run.seconds, run.detour, run.least
    settled = max(len(releases) - held, 0)
    while len(stages) < LONGEST_FREE_RUN and (detours := node.detours or node.explore()):
        if node.arrivals:
            break
        move = node.move(0)
        if move.kind != "route" or move.detour > 1e-6 or min(move.sections, default=0) < 0:
            break
        passage = go_on(pace if stages else structs.replace(pace, cruise=cruise), move.run)
        stages.append((move, pace, time, time, time + passage.seconds))
        locks += [(section, time, inf) for section in move.sections]
        releases += [time + seconds for seconds in passage.cleared]
        node = move.to if node.index == ANY_STEP else node.reach(move)
        pace, time, least, steps = (
            passage.pace,
            time + passage.seconds,
            least + move.least,
            steps + move.steps,
        )
        detour = min(detour, detours[1]) if len(detours) > 1 else detour
        if move.stop is not None:
            break
    if not stages:
        return None
    ends = chain(releases[held + settled :], repeat(time))
    locks[settled:] = [
        (s, lock, end) for (s, lock, _), end in zip(locks[settled:], ends, strict=False)
    ]
    return FreeRun(stages, locks, releases, passage, time, least, steps, detour)
