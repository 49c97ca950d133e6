"""Plans as stairways of blocking times, laid along the way that one train takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishplate.engine.studies.booking import Booking
from fishplate.sim.infrastructure import Element
from fishplate.sim.studies import FOR_GOOD_S
from fishplate.sim.traffic import Plan
from fishplate.track import track_of

Floats = NDArray[np.float64]

SAMPLE_M = 250.0
"""A train's line has a point at least so often."""
BESIDE_M = 1000.0
"""How far a train's line is drawn beyond the track that it shares, as to another platform."""


class Journey:
    """A plan, as its legs."""

    def __init__(self, booking: Booking, plan: Plan) -> None:
        self.plan, self._study = plan, booking.study
        self.legs = list(self._split(booking))

    @staticmethod
    def of(booking: Booking, plan: Plan) -> "Journey":
        """It is made once, and kept with the railway."""
        memo, key = booking.rail.memo, (Journey, id(plan))
        journey: Journey = memo.get(key) or memo.keep(key, Journey(booking, plan))
        return journey

    @cached_property
    def samples(self) -> tuple[Floats, Floats]:
        """Times, and the train's odometer at each."""
        marks = set[float]()
        for element, end in (piece for leg in self.legs for piece in leg.pieces if piece[1] > 0):
            length = min(element.end - element.start, end)
            steps = ceil(length / SAMPLE_M)
            marks.update(end - length * step / steps for step in range(steps))
        times, odometer = np.array(self._study.times(self.plan, sorted(marks))).T
        return times, np.maximum.accumulate(odometer)

    def _split(self, booking: Booking) -> Iterator["Leg"]:
        leg, odometer, seen = Leg(self, self.plan.stages[0].lock), 0.0, set[int]()
        for index, stage in enumerate(self.plan.stages):
            move, last = stage.move, leg.pieces[-1][0].section if leg.pieces else None
            again = any(e.section in seen and e.section != last for e in move.elements)
            if leg.metres and (again or move.kind == "place"):
                leg.until = stage.lock
                yield leg
                leg, seen = Leg(self, stage.lock), set()
            elements = move.elements
            if move.kind == "place":
                body = move.to.placement.body
                elements = booking.rail.infrastructure.elements.under(body, 0, ends_step=False)
                leg.pieces, seen = [], set()
                odometer -= sum(each.end - each.start for each in elements)
            for element in elements:
                odometer += element.end - element.start
                leg.pieces.append((element, odometer))
                seen.add(element.section)
            leg.metres, leg.until = leg.metres + move.run.length, stage.ask
            for own in self.plan.of_stage(index):
                end = own.end if own.end - own.start < FOR_GOOD_S else inf
                locks = leg.locks.setdefault(own.section, [])
                if locks and own.start <= locks[-1][1]:
                    locks[-1] = locks[-1][0], max(locks[-1][1], end)
                else:
                    locks.append((own.start, end))
        yield leg


@dataclass(eq=False)
class Leg:
    """What a train does until it changes ends, or comes round to track that it has been on."""

    journey: Journey
    since: float
    until: float = inf
    metres: float = 0.0
    pieces: list[tuple[Element, float]] = field(default_factory=list)
    """Its track, each with the odometer's reading at the end."""
    locks: dict[int, list[tuple[float, float]]] = field(default_factory=dict)
    """By section, from when until another train could have it. An overlap may be locked twice."""

    @cached_property
    def blocks(self) -> dict[int, tuple[float, float]]:
        """By section, from the start of its first lock to the end of its last."""
        return {section: (locks[0][0], locks[-1][1]) for section, locks in self.locks.items()}

    @property
    def train(self) -> int:
        """Its train's number."""
        return self.journey.plan.train

    @cached_property
    def samples(self) -> tuple[Floats, Floats]:
        """Those of its journey that fall in it."""
        times, odometer = self.journey.samples
        own = (times >= self.since - 1e-6) & (times <= self.until + 1e-6)
        return times[own], odometer[own]

    def entry(self, section: int) -> float:
        """When the front comes into a section, or moves off if it stands there at first."""
        return self._entries.get(section, self.blocks[section][1])

    @cached_property
    def _entries(self) -> dict[int, float]:
        times, odometer = self.samples
        starts = [end - (element.end - element.start) for element, end in self.pieces]
        at = np.interp(np.maximum(starts, odometer[0]) + 1e-6, odometer, times)
        pairs = zip(self.pieces[::-1], at[::-1].tolist(), strict=True)
        return {element.section: time for (element, _), time in pairs}

    @cached_property
    def tracks(self) -> dict[int, frozenset[int]]:
        """By section, those that it runs on there."""
        found: dict[int, frozenset[int]] = {}
        for element, _ in self.pieces:
            found[element.section] = found.get(element.section, frozenset()) | {
                track_of(element.way)
            }
        return found


class Stairway(NamedTuple):
    """A leg on a line."""

    train: int
    boxes: list[tuple[float, float, float, float]]
    """For each of the line's sections that it blocks: from when to when, and its two ends."""
    runs: list[tuple[Floats, Floats]]
    """The times and the places of its front."""


class Line:
    """A leg as a line of route, on which distances are metres from where that leg's tail starts."""

    def __init__(self, booking: Booking, leg: Leg) -> None:
        self.leg, self._booking, self._lengths = leg, booking, booking.rail.network.lengths
        self.sections: dict[int, tuple[float, float]] = {}
        """In order, each with its two ends."""
        self._zeros: dict[tuple[int, int], tuple[int, float]] = {}
        """By section and track: the line's way there, and where that begins."""
        first, zero = leg.pieces[0]
        zero -= first.end - first.start
        for element, end in leg.pieces:
            start = end - zero - (element.end - element.start)
            self.sections[element.section] = (
                self.sections.get(element.section, [start])[0],
                end - zero,
            )
            key = element.section, track_of(element.way)
            self._zeros.setdefault(key, (element.way, start - element.start))
        self.length = leg.pieces[-1][1] - zero

    @classmethod
    def along(cls, booking: Booking, plan: Plan) -> "Line":
        """That of a plan's longest leg."""
        return cls(booking, max(Journey.of(booking, plan).legs, key=lambda leg: round(leg.metres)))

    def legs(self, plans: Iterable[Plan], since: float = -inf, until: float = inf) -> list[Leg]:
        """Those of some plans that block any of its sections between two times."""
        sections, found = self.sections, list[Leg]()
        for plan in plans:
            times = (r for r in plan.reservations if r.start < until and r.end > since)
            if any(each.section in sections for each in times):
                found += (
                    leg
                    for leg in Journey.of(self._booking, plan).legs
                    if any(
                        s in sections and a < until and b > since
                        for s, (a, b) in leg.blocks.items()
                    )
                )
        return found

    def stations(self) -> list[tuple[float, str]]:
        """Where each station is that has a platform on it, in order, with its name."""
        scenario, found = self._booking.scenario, dict[str, float]()
        pieces: dict[int, list[Element]] = {}
        for element, _ in self.leg.pieces:
            pieces.setdefault(element.way, []).append(element)
        for station in scenario.stations:
            poses = (p for spot in station.platforms for p in scenario.network.geometry.poses(spot))
            for pose in poses:
                for element in pieces.get(pose.way, ()):
                    if element.start - 1e-3 <= pose.along <= element.end + 1e-3:
                        zero = self._zeros[element.section, track_of(pose.way)][1]
                        found.setdefault(station.name or station.id, zero + pose.along)
        return sorted((metres, name) for name, metres in found.items())

    def stairway(self, leg: Leg, shift: float = 0.0, sections: Iterable[int] = ()) -> Stairway:
        """A leg, perhaps at another time and on only some sections."""
        own = [section for section in sections or self.sections if section in leg.blocks]
        boxes = [(a + shift, b + shift, *self.sections[s]) for s in own for a, b in leg.locks[s]]
        return Stairway(leg.train, boxes, [(t + shift, y) for t, y in self._runs(leg, own)])

    def _runs(self, leg: Leg, sections: list[int]) -> Iterator[tuple[Floats, Floats]]:
        wanted, runs = set(sections), list[tuple[int, list[tuple[float, float]]]]()
        for element, end in leg.pieces:
            found = self._zeros.get((element.section, track_of(element.way)))
            if found and element.section in wanted:
                sign, length = 1 if found[0] == element.way else -1, element.end - element.start
                metres = found[1] + (
                    element.end if sign > 0 else self._lengths[element.way] - element.end
                )
                if not runs or runs[-1][0] != sign or sign * (metres - runs[-1][1][-1][1]) < -1:
                    runs.append((sign, []))
                runs[-1][1].extend([(end - length, metres - sign * length), (end, metres)])
        for sign, anchors in runs:
            (times, odometer), (known, places) = leg.samples, np.array(anchors).T
            beyond = odometer - np.clip(odometer, known[0], known[-1])
            placed = np.interp(odometer, known, places) + sign * beyond
            near = (abs(beyond) <= BESIDE_M) & (placed > -1) & (placed < self.length + 1)
            if near.sum() > 1:
                yield times[near], placed[near]
