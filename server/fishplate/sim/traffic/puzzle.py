"""Finding an order of moves in which a group of trains can all finish, or all go on for ever.

Here there are no times. Each train stands at a node, and may make any move over sections that no
other covers. The search is depth first, and watches for a set of states that lead to each other and
in which every train that cannot finish makes a lap (Couvreur's algorithm).
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from fishplate.sim.traffic.course import SIGHT_S
from fishplate.sim.traffic.moves import Move, Node

AT_HOME = 2
"""The least merit of a place on the line where a train stood at first."""


class Hop(NamedTuple):
    """One train goes on as far as plain line takes it."""

    train: int
    """Its index in the group."""
    to: Node | None
    """None is the end of its course."""
    steps: int
    laps: bool


class Solution(NamedTuple):
    """Hops that get as far as can be got, and then hops that lead back to the same state."""

    approach: list[Hop]
    cycle: list[Hop]
    solved: set[int]
    """The trains that finish in the approach, or make a lap in the cycle."""


class _Place(NamedTuple):
    """Where one train is. Sets of sections are the bits of a number."""

    node: Node | None
    covers: int


_State = tuple[_Place, ...]
_Chain = list[tuple[int, _Place, Hop]]
"""Moves in a row: the sections entered so far, the place reached, and the hop to there."""


class Puzzle:
    """``is_barred`` says of a train's index and a move whether something else is in the way.

    A cycle is entered where the trains' places have the most ``merit``.
    """

    def __init__(
        self,
        starts: Sequence[Node],
        is_barred: Callable[[int, Move], bool],
        merit: Callable[[int, Node], int],
        meanwhile: Callable[[], object],
    ) -> None:
        self._is_barred, self._merit, self._meanwhile = is_barred, merit, meanwhile
        self._bits: dict[int, int] = {}
        self._chains: dict[tuple[int, Node], list[tuple[bool, _Chain]]] = {}
        self._start = tuple(_Place(node, self._mask(node.footprint)) for node in starts)
        self._edges: dict[_State, list[tuple[_State, Hop]]] = {}
        self._given_up = self._jammed(self._start)

    def blockers(self, train: int) -> list[int]:
        """The trains that stand where a train's moves from its start would soon take it."""
        node, found, seen = self._start[train].node, dict[int, None](), set[Node]()
        queue = deque([node] if node else [])
        while queue:
            for _, chain in self._chains_from(train, queue.popleft()):
                entered, (end, _), _ = chain[-1]
                others = [
                    k for k, at in enumerate(self._start) if k != train and at.covers & entered
                ]
                found.update(dict.fromkeys(others))
                if not others and end and end not in seen and len(seen) < 100:
                    seen.add(end)
                    queue.append(end)
        return list(found)

    def solve(self, most_states: int) -> Solution:
        """A solution for all, or failing that for as many as possible."""
        return self._in_turn() or self._search(most_states)

    def _in_turn(self) -> Solution | None:
        """The solution in which each train makes a whole lap while the others stay at home."""
        state, approach = list(self._start), list[Hop]()
        for _ in range(2):  # a first lap may end a little way from where it began
            before, hops = state[:], []
            for k in range(len(state)):
                if (lap := self._lap_alone(k, state)) is None:
                    return None
                state[k], hop = lap
                hops.append(hop)
            if state == before:
                return Solution(approach, hops, set(range(len(state))))
            approach += hops
        return None

    def _lap_alone(self, train: int, state: list[_Place]) -> tuple[_Place, Hop] | None:
        """How a train gets home again while no other moves."""
        (start, own), others = state[train], 0
        for place in state:
            others |= place.covers & ~own
        lap, seen = start.course.lap if start else 0, set[tuple[Node, int]]()
        trail = [(start, 0)] if start and start.course.is_endless(start.index) else []
        while trail:
            node, steps = trail.pop()
            for is_detour, chain in self._chains_from(train, node)[::-1]:
                for entered, place, hop in () if is_detour else chain:
                    if entered & others or hop.to is None or steps + hop.steps > lap:
                        break
                    if steps + hop.steps == lap and self._merit(train, hop.to) >= AT_HOME:
                        return place, Hop(train, hop.to, lap, True)
                    if place is chain[-1][1] and (hop.to, steps + hop.steps) not in seen:
                        trail.append((hop.to, steps + hop.steps))
                        seen.add(trail[-1])
        return None

    def _search(self, most_states: int) -> Solution:
        start, edges = self._start, self._edges
        numbers, found, active = {start: 0}, [start], [start]
        roots = [[0, 0, 0]]  # a component's first state, the laps within it, and those into it
        trail = [(start, self._onward(start, (0,) * len(start), 0), (0,) * len(start), 0)]
        edges[start] = []
        best, best_score = (start, 0, {start}), (0, 0)
        while trail and len(numbers) < most_states:
            self._meanwhile()
            state, onward, laps, steps = trail[-1]
            after, hop = next(onward, (state, None))
            if hop is None:
                trail.pop()
                if roots[-1][0] == numbers[state]:
                    roots.pop()
                    while numbers[state] >= 0:
                        numbers[active.pop()] = -1
                continue
            edges[state].append((after, hop))
            lapped, finished = hop.laps << hop.train, _finished(after)
            if after not in numbers:
                numbers[after], edges[after] = len(numbers), []
                found.append(after)
                active.append(after)
                roots.append([numbers[after], 0, lapped])
                laps = (*laps[: hop.train], laps[hop.train] + hop.laps, *laps[hop.train + 1 :])
                trail.append((after, self._onward(after, laps, hop.train), laps, steps + hop.steps))
                score, root, lapped = (finished.bit_count(), steps + hop.steps), after, 0
            elif numbers[after] >= 0:
                while roots[-1][0] > numbers[after]:
                    _, within, into = roots.pop()
                    lapped |= within | into
                lapped = roots[-1][1] = roots[-1][1] | lapped
                score = (finished | lapped).bit_count(), 0
                root = found[roots[-1][0]]
            else:
                continue
            if score > best_score:
                members = {s for s in active if numbers[s] >= numbers[root]} if lapped else {root}
                best, best_score = (root, lapped, members), score
                if score[0] == len(start) - len(self._given_up):
                    break
        return self._solution(*best)

    def _solution(self, root: _State, lapped: int, members: set[_State]) -> Solution:
        def merit(state: _State) -> int:
            return sum(self._merit(k, node) for k, (node, _) in enumerate(state) if node)

        root = max((state for state in self._edges if state in members), key=merit)
        approach = (
            self._way(self._start, lambda state, _: state == root, None)[1]
            if root != self._start
            else []
        )
        solved = {k for k in range(len(root)) if (lapped | _finished(root)) >> k & 1}
        state, cycle = root, list[Hop]()
        for train in (k for k in solved if lapped >> k & 1):
            if not any(hop.train == train and hop.laps for hop in cycle):
                state, hops = self._way(state, partial(_laps, train), members)
                cycle += hops
        if state != root:
            cycle += self._way(state, lambda after, _: after == root, members)[1]
        return Solution(_merged(approach), _merged(cycle), solved)

    def _way(
        self, start: _State, ends: Callable[[_State, Hop], bool], within: set[_State] | None
    ) -> tuple[_State, list[Hop]]:
        """The fewest known hops from a state up to one that ``ends`` the way."""
        came: dict[_State, tuple[_State, Hop]] = {}
        queue = deque([start])
        while True:
            self._meanwhile()
            state = queue.popleft()
            for after, hop in self._edges[state]:
                if within is not None and after not in within:
                    continue
                if ends(after, hop):
                    hops = [hop]
                    while state != start:
                        state, hop = came[state]
                        hops.append(hop)
                    return after, hops[::-1]
                if after not in came and after != start:
                    came[after] = state, hop
                    queue.append(after)

    def _onward(
        self, state: _State, laps: Sequence[int], last: int
    ) -> Iterator[tuple[_State, Hop]]:
        """The hops from a state, in an order in which states soon come round again.

        Trains take turns by laps. Closing up behind another train comes later, and detours last.
        """
        order = sorted(range(len(state)), key=lambda k: (laps[k], k != last))
        covered, checked, later = 0, False, list[tuple[bool, int, _Place, Hop]]()
        for place in state:
            covered |= place.covers
        for k in order:
            node, own = state[k]
            others = covered & ~own
            for is_detour, chain in self._chains_from(k, node) if node else ():
                free = bisect_left(chain, True, key=partial(_meets, others))
                if free == len(chain) and not is_detour:
                    yield (*state[:k], chain[-1][1], *state[k + 1 :]), chain[-1][2]
                elif free:
                    later.append((is_detour, k, *chain[free - 1][1:]))
                elif not checked and (checked := True) and self._jammed(state) != self._given_up:
                    return
        for _, k, place, hop in sorted(later, key=itemgetter(0)):
            yield (*state[:k], place, *state[k + 1 :]), hop

    def _jammed(self, state: _State) -> set[int]:
        """The trains that will never move again, because only such trains are in their way."""
        jammed = set(range(len(state)))
        while True:
            covered = 0
            for k in jammed:
                covered |= state[k].covers
            free = {
                k
                for k in jammed
                if (node := state[k].node)
                and any(
                    not c[0][0] & covered & ~state[k].covers for _, c in self._chains_from(k, node)
                )
            }
            if not free:
                return {k for k in jammed if state[k].node}
            jammed -= free

    def _chains_from(self, train: int, node: Node) -> list[tuple[bool, _Chain]]:
        """For each move from a node: whether it is a long way round, and where it leads on to."""
        if (train, node) not in self._chains:
            self._meanwhile()
            self._chains[train, node] = [
                (move.detour >= SIGHT_S, self._chain(train, node, move))
                for move in node.all_moves()
                if not self._is_barred(train, move)
            ]
        return self._chains[train, node]

    def _chain(self, train: int, node: Node, move: Move) -> _Chain:
        chain, entered, steps = _Chain(), 0, 0
        while True:
            entered, steps = entered | self._mask(move.sections), steps + move.steps
            to = node.reach(move)
            after = to if move.kind in ("route", "place") else None
            covers = 0 if move.kind == "leave" else self._mask(to.footprint)
            laps = node.index + move.steps >= len(node.course.program.steps) and bool(
                node.course.lap
            )
            chain.append((entered, _Place(after, covers), Hop(train, after, steps, laps)))
            moves = after.all_moves() if after and not laps else []
            if len(moves) != 1 or (moves[0].at_junction and moves[0].sections):
                return chain
            node, move = to, moves[0]
            if self._is_barred(train, move) or any(
                at.node is to.reach(move) for _, at, _ in chain[:-1]
            ):
                return chain

    def _mask(self, sections: Sequence[int]) -> int:
        bits = self._bits
        return sum({1 << bits.setdefault(section, len(bits)) for section in sections})


def _meets(covered: int, link: tuple[int, _Place, Hop]) -> bool:
    return bool(link[0] & covered)


def _laps(train: int, _: _State, hop: Hop) -> bool:
    return hop.laps and hop.train == train


def _finished(state: _State) -> int:
    return sum(1 << k for k, place in enumerate(state) if place.node is None)


def _merged(hops: list[Hop]) -> list[Hop]:
    """Make one hop of those that a train makes in a row."""
    merged: list[Hop] = []
    for hop in hops:
        if merged and merged[-1].train == hop.train:
            hop = hop._replace(steps=merged.pop().steps + hop.steps)
        merged.append(hop)
    return merged
