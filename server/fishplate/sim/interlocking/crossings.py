"""Level crossings, as trains see them: closed in time, crossed only when clear, then given back."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from fishplate.sim.core.clock import Clock
from fishplate.sim.dynamics.envelope import brake_rate, reached
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.interlocking.refusals import CrossingInUse
from fishplate.sim.interlocking.waits import Waits
from fishplate.sim.train import Fleet, Train
from fishplate.track import TOUCH_M, Point, Span, Spot, track_of

HALF_WIDTH_M = 3.0
SLOWEST_WALKER_MPS = 1.0
LONGEST_WARNING_S = 60.0
"""How far ahead, in running time, a train looks for crossings that must close."""


class Crossing(Protocol):
    """A place where a footpath crosses one or more tracks."""

    @property
    def id(self) -> str:
        """What clients call it."""

    @property
    def length(self) -> float:
        """Metres between its barriers."""

    @property
    def at(self) -> Point:
        """Where it is drawn."""

    @property
    def spots(self) -> Sequence[Spot]:
        """Where it meets each track."""


class Barriers(Protocol):
    """The other side of the level crossings, which is the people's."""

    @property
    def crossings(self) -> Sequence[Crossing]:
        """All of them. A crossing is known by its index here."""

    def request_crossing(self, crossing: int, train: str) -> bool:
        """Close a crossing for a train, and say whether it is clear."""

    def release_crossing(self, crossing: int, train: str) -> None:
        """A train has passed a crossing, or no longer wants it."""

    def stands_on(self, crossing: int) -> None:
        """A train that a crossing is closed for is at rest, perhaps for good."""

    def first_on(self, crossing: int) -> str | None:
        """The id of someone who is between a crossing's barriers."""


class LevelCrossings:
    """Which crossings are closed for which trains."""

    barriers: Barriers

    def __init__(self, plant: Infrastructure, clock: Clock, fleet: Fleet, waits: Waits) -> None:
        self._network, self._kept = plant.network, plant.kept
        self._clock, self._fleet, self._waits = clock, fleet, waits
        self.on_track: dict[int, list[tuple[Span, int]]] = {}
        """By track, the part of it that each crossing takes up. Empty if there are none."""
        self.closed_for: dict[int, list[int]] = {}
        """By train number."""
        self.on = lru_cache(1 << 14)(self._on)
        """The crossings on a span, each with its own span along the same way."""

    def connect(self, barriers: Barriers) -> None:
        """Learn of the crossings, once there are people."""
        self.barriers = barriers
        self.on.cache_clear()
        if LevelCrossings not in self._kept:
            reach = self._network.overhang or HALF_WIDTH_M
            for number, crossing in enumerate(barriers.crossings):
                for spot in crossing.spots:
                    span = (2 * spot.track, spot.offset - reach, spot.offset + reach)
                    self.on_track.setdefault(spot.track, []).append((span, number))
        self.on_track = self._kept.setdefault(LevelCrossings, self.on_track)

    def restore(self, closed_for: dict[int, list[int]]) -> None:
        """Be as a snapshot says."""
        self.closed_for = closed_for

    def _on(self, span: Span) -> list[tuple[int, Span]]:
        network, parts = self._network, self.on_track.get(track_of(span[0]), ())
        return [(n, network.as_way(p, span[0])) for p, n in parts if network.overlap(span, p)]

    def any_on(self, element: Element) -> bool:
        """Whether an element has a crossing on it."""
        return element.way >> 1 in self.on_track and bool(self.on(element.span))

    def request(self, train: Train, start: float, end: float) -> CrossingInUse | None:
        """Close the crossings between two positions, and say if anyone is still on one."""
        busy = [n for n, _ in self._between(train, start, end) if not self._close(train, n)]
        return CrossingInUse(busy[0]) if busy else None

    def request_spans(self, train: Train, spans: Iterable[Span]) -> CrossingInUse | None:
        """The same for the track on which a train is to enter."""
        busy = [n for span in spans for n, _ in self.on(span) if not self._close(train, n)]
        return CrossingInUse(busy[0]) if busy else None

    def cleared(self, crossing: int) -> None:
        """Wake the trains that were refused a crossing because people were on it."""
        for train in self._waits.trains.values():
            if crossing in self.closed_for.get(train.number, ()):
                self._fleet.wake(train)

    def review(self, train: Train) -> None:
        """Keep closed the crossings that a train holds or is about to ask for; open the rest."""
        s, v = train.motion.state(self._clock.now)
        refusal, needed = train.waiting.refusal, set()
        for number, end in self._between(train, s - train.length, train.path.authority):
            if reached(s) < end + train.length:
                needed.add(number)
                self._fleet.mark(train, end + train.length, "crossing")
        closed = self.closed_for.setdefault(train.number, [])
        if isinstance(refusal, CrossingInUse):
            needed.update(closed)
        elif refusal is None and train.motion.moving and not train.path.last_granted.stops:
            needed.update(self._about_to_ask(train, s, v))
        for number in sorted(needed.difference(closed)):
            self._close(train, number)
        for number in [number for number in closed if number not in needed]:
            closed.remove(number)
            self.barriers.release_crossing(number, train.id)
        for number in () if train.motion.moving else closed:
            self.barriers.stands_on(number)

    def release_all(self, train: Train) -> None:
        """Open every crossing that is closed for a train."""
        for number in reversed(self.closed_for.pop(train.number, [])):
            self.barriers.release_crossing(number, train.id)

    def _between(self, train: Train, start: float, end: float) -> Iterator[tuple[int, float]]:
        """The crossings on a train's path between two positions, with where each ends."""
        path, on_track = train.path, self.on_track
        for i in range(path.index_after(start), path.index_at(end) + 1):
            if (element := path.elements[i]).way >> 1 in on_track:
                origin = path.ends[i] - element.end
                for number, (_, low, high) in self.on(element.span):
                    if origin + high > start + TOUCH_M and origin + low < end - TOUCH_M:
                        yield number, min(origin + high, path.ends[i], end)

    def _close(self, train: Train, number: int) -> bool:
        closed = self.closed_for.setdefault(train.number, [])
        if number not in closed:
            closed.append(number)
        return self.barriers.request_crossing(number, train.id)

    def _about_to_ask(self, train: Train, s: float, v: float) -> Iterator[int]:
        """The crossings that must close now if they are to be empty when the train has to brake."""
        path, (_, limit, grade, mu, _) = train.path, train.path.profile[-1]
        v = max(v, train.wanted_speed(min(limit, train.top_speed)))
        brake = brake_rate(train.traction, train.duty.rate, grade, mu)
        braking, route_start = v * v / 2 / brake, path.authority
        horizon, on_track = route_start + braking + LONGEST_WARNING_S * v, self.on_track
        for i in range(path.granted, len(path.elements)):
            element = path.elements[i]
            for number, _ in self.on(element.span) if element.way >> 1 in on_track else ():
                warning = self.barriers.crossings[number].length / SLOWEST_WALKER_MPS
                close_at = route_start - braking - v * warning
                if close_at <= reached(s) or number in self.closed_for[train.number]:
                    yield number
                else:
                    self._fleet.mark(train, close_at, "crossing")
            if element.may_wait:
                route_start = path.ends[i]
                if element.stops or route_start > horizon:
                    return
