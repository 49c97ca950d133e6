"""The way of a train that keeps time whoever is in it, for finding where a timetable fails."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from fishplate.sim.studies.keeping_time import Limits
from fishplate.sim.traffic.driving import leg_of
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import FAR_S, Reservation
from fishplate.sim.traffic.search import Label
from fishplate.sim.traffic.timing import earliest, perform, ready_after
from fishplate.sim.train import Train

During = Callable[[int, float, float], list[Reservation]]
"""Gives the reservations of a section that overlap a time."""

FOR_GOOD_S = FAR_S / 2
"""A reservation that is longer than this has no known end."""
_SLIGHT = 1e-4
"""What a second of detour weighs against one of overlap. It only breaks ties."""


class _Try(Struct):
    """A train that has made some moves without waiting, whoever was in its way."""

    label: Label
    held: list[tuple[int, float]]
    """The sections that it holds, and since when."""
    overlap: float = 0.0
    """In seconds, on those that it has released."""
    detour: float = 0.0
    stop: "_Try | None" = None
    moves: tuple[Move, ...] = ()
    """Its last stop, and what it has done since."""


class Regardless:
    """A search for one train, which goes through others rather than wait for them."""

    def __init__(self, outlook: Outlook, train: Train, during: During) -> None:
        self._outlook, self._number, self._during = outlook, train.number, during
        self._driving = outlook.driving(train.number)

    def run(self, first: Label, limits: Limits) -> Iterator[Label]:
        """The ends of the course, by their overlap."""
        heap, serial, seen = [(0.0, 0, _Try(first, []), -1)], 0, set[object]()
        while heap:
            price, _, at, k = heappop(heap)
            label, leg, node = at.label, at.stop or at, at.label.node
            if limits.rule_out(label):
                continue
            if k >= 0:
                move = node.move(k)
                if move.detour < inf and self._outlook.clear_from(self._number, move) <= label.ask:
                    at = self._make(at, move)
                    at = at if move.stop is None else self._arrive(at)
                    price = at.overlap + self._cost(at.held, [at.label.ask] * len(at.held))
                    heappush(heap, (price + _SLIGHT * at.detour, serial := serial - 1, at, -1))
            elif label.move and not label.pace.profile:
                yield label
            elif (key := (node, at.detour > leg.detour, round(leg.label.ask))) not in seen:
                seen.add(key)
                for k, detour in [*enumerate(node.detours or node.explore())][::-1]:
                    if at.detour - leg.detour + detour < limits.detours[limits.leg(node)]:
                        heappush(heap, (price + _SLIGHT * detour, serial := serial - 1, at, k))

    def _make(self, at: _Try, move: Move) -> _Try:
        node, pace, ask = at.label.node, at.label.pace, at.label.ask
        lock = earliest(move, ask)
        passage, arrival, ends = perform(move, node.index, pace, ask, lock, self._driving)
        ready = ready_after(self._outlook, self._number, move, lock, arrival)
        part = 0.0, [(move, pace, ask, lock, arrival)], ends
        label = Label(
            node.reach(move), passage.pace, ready, [], before=at.label, move=move, part=part
        )
        held = at.held + [(section, lock) for section in move.sections]
        made = _Try(
            label, held[len(ends) :], at.overlap + self._cost(held, ends), at.detour + move.detour
        )
        if move.kind == "route":
            made.stop, made.moves = at.stop or at, (*at.moves, move)
        return made

    def _arrive(self, at: _Try) -> _Try:
        """A plan paces a train for the best way, but its driver does so for the one it takes."""
        stop, moves = at.stop, at.moves
        if stop and self._driving and any(move.detour > 1e-6 for move in moves[1:]):
            pace, aim = stop.label.pace, replace(moves[0], leg=leg_of(moves))
            pace = replace(
                pace, cruise=self._driving.cruise(aim, stop.label.node.index, pace, stop.label.ask)
            )
            at = replace(stop, label=replace(stop.label, pace=pace))
            for move in moves:
                at = self._make(at, move)
        return replace(at, stop=None, moves=())

    def _cost(self, held: list[tuple[int, float]], ends: list[float]) -> float:
        seconds = 0.0
        for (section, since), end in zip(held, ends, strict=False):
            for other in self._during(section, since, end):
                seconds += min(min(end, other.end) - max(since, other.start), FOR_GOOD_S)
        return seconds
