"""The least headways on a line, and how much of its time a timetable takes up.

Occupancy is by the compression of UIC leaflet 406: trains keep their order and their running times,
and are pushed together until their blocking times touch, the first following the last once more.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import filterfalse, pairwise, product
from math import inf

import numpy as np

from fishplate.engine.studies.day import SAME_S, Day
from fishplate.engine.studies.legs import Leg, Line
from fishplate.sim.traffic import Reservation

MOST_KINDS = 100
"""Headways are for the commonest so many kinds of train."""
_TO_MOVE_S = 0.1
"""So that a train which is booked for just when a period begins is in that period."""

_Before = dict[Leg, dict[Leg, None]]
"""By leg, those that are next before it on some section."""
_Users = dict[int, list[Leg]]
"""By section, the legs that block it, in their order."""


@dataclass(frozen=True)
class Headway:
    """How soon after one kind of train another can come on to the track that they share."""

    first: int
    second: int
    """Their indexes among the kinds."""
    seconds: float
    section: int
    """Where their blocking times then touch."""
    shift: float
    """How far the second's leg is moved for that."""


@dataclass(frozen=True)
class Stretch:
    """A part of a line on which no train overtakes or meets another, and its compression."""

    sections: list[int]
    seconds: float
    """From when the first train blocks it until that train could do so again."""
    shifts: dict[Leg, float]
    """How far each leg is moved, if the first blocking time is to begin at 0."""


class Usage:
    """The trains that come on to each stretch of a line from one time until another."""

    def __init__(self, day: Day, line: Line, since: float | None, until: float | None) -> None:
        self._day, self.line = day, line
        self._sections = day.booking.rail.infrastructure.sections
        self._window = -inf if since is None else since, inf if until is None else until
        near = [leg for leg in line.legs(day.plans.values(), *self._window) if leg.metres]
        self.clashing = {pair for a, b in self._clashes(near) for pair in ((a, b), (b, a))}
        """The pairs of legs that are in conflict on the line, both ways round."""
        parts = [self._within(part) for part in self._parts(near)]
        self.stretches = [self._compressed(part) for part in parts]
        self.legs = sorted({leg: 0 for s in self.stretches for leg in s.shifts}, key=self._entry)
        times = [time for leg in self.legs for s in self._own(leg) for time in self._block(leg, s)]
        self.since = min(times, default=day.booking.scenario.start) if since is None else since
        self.until = max(times, default=self.since) if until is None else until

    def kinds(self) -> list[list[Leg]]:
        """The legs that block the line alike when each runs alone, the commonest first."""
        kinds: dict[object, list[Leg]] = defaultdict(list)
        legs = (
            leg for leg in self.line.legs(self._day.alone.values(), *self._window) if leg.metres
        )
        for leg in sorted((leg for leg in legs if self._counts(self._entry(leg))), key=self._entry):
            zero = self._entry(leg) - 0.01  # so that times in round seconds are not on an edge
            times = ((s, *(round(t - zero) for t in self._block(leg, s))) for s in self._own(leg))
            kinds[tuple(times)].append(leg)
        return sorted(kinds.values(), key=lambda legs: -len(legs))

    def headways(self, kinds: list[Leg]) -> Iterator[Headway]:
        """For each pair of some legs that share a section."""
        sections, ways = list(self.line.sections), dict[object, int]()
        start, end, entry, way = np.full((4, len(kinds), len(sections)), np.nan)
        for i, leg in enumerate(kinds):
            for k, section in enumerate(sections):
                if section in leg.blocks:
                    start[i, k], end[i, k] = self._block(leg, section)
                    entry[i, k] = leg.entry(section)
                    way[i, k] = ways.setdefault(leg.tracks.get(section), len(ways))
        spare = np.array([self._switch_time(section) for section in sections])
        for i in range(len(kinds)):
            needed = end[i] - spare * (way == way[i]) - start
            for j in np.flatnonzero(~np.isnan(needed).all(axis=1)).tolist():
                shared = ~np.isnan(needed[j])
                k = int(np.nanargmax(needed[j].round(3)))
                seconds = needed[j, k] - entry[i, shared].min() + entry[j, shared].min()
                yield Headway(i, j, float(seconds), sections[k], float(needed[j, k]))

    def _clashes(self, legs: list[Leg]) -> Iterator[tuple[Leg, Leg]]:
        by_train = defaultdict[int, list[Leg]](list)
        for leg in legs:
            by_train[leg.train].append(leg)

        def holding(held: Reservation) -> Iterator[Leg]:
            for leg in by_train.get(held.train, ()):
                if any(a <= held.start < b for a, b in leg.locks.get(held.section, ())):
                    yield leg

        for number in by_train:
            for first, second, _ in self._day.overlaps(self._day.plans[number]):
                if first.section in self.line.sections and second.start < self._day.booking.until:
                    yield from product(holding(first), holding(second))

    def _parts(self, legs: list[Leg]) -> list[_Users]:
        """The line, cut wherever the order of trains changes."""
        parts, before = list[_Users](), _Before()
        rank: dict[Leg, int] = {}
        for section in self.line.sections:
            users = _in_turn(legs, section)
            for i in range(1, len(users)):  # one that is booked to run through another stays behind
                while i and (users[i - 1], users[i]) in self.clashing:
                    if not rank.get(users[i], inf) < rank.get(users[i - 1], -inf):
                        break
                    users[i - 1], users[i], i = users[i], users[i - 1], i - 1
            if not parts or any(a not in before.get(b, ()) for a, b in pairwise(users)):
                try:
                    before, rank = _ordered(before, users)
                except CycleError:
                    parts.append({})
                    before, rank = _ordered({}, users)
            parts = parts or [{}]
            parts[-1][section] = users
        return parts

    def _within(self, part: _Users) -> _Users:
        """Without the legs that come on to it too soon or too late."""
        entries: dict[Leg, float] = {}
        for section, users in part.items():
            for leg in users:
                entries[leg] = min(entries.get(leg, inf), leg.entry(section))
        return {
            s: [leg for leg in users if self._counts(entries[leg])] for s, users in part.items()
        }

    def _counts(self, entry: float) -> bool:
        return self._window[0] <= entry + _TO_MOVE_S < self._window[1]

    def _compressed(self, part: _Users) -> Stretch:
        """Times are shifts of the legs, and an edge says how much more one must be than another."""
        edges: dict[Leg, dict[Leg, float]] = defaultdict(dict)
        rounds: dict[tuple[Leg, Leg], float] = {}
        least: dict[Leg, float] = {}
        for section, users in part.items():
            for a, b in pairwise(users):
                edges[b][a] = max(edges[b].get(a, -inf), self._needed(a, b, section))
            for last, first in zip(users[-1:], users, strict=False):
                needed = self._needed(last, first, section)
                rounds[last, first] = max(rounds.get((last, first), -inf), needed)
            for leg in users:
                least[leg] = max(least.get(leg, -inf), -leg.blocks[section][0])
        order = list(TopologicalSorter({leg: edges[leg] for leg in least}).static_order())

        def pushed(shifts: dict[Leg, float]) -> dict[Leg, float]:
            for b in order:
                shifts[b] = max(
                    [shifts.get(b, -inf), *(shifts[a] + w for a, w in edges[b].items())]
                )
            return shifts

        # It can be repeated as often as the slowest cycle through its first trains allows.
        firsts = list(dict.fromkeys(first for _, first in rounds))
        once = np.full((len(firsts), len(firsts)), -inf)
        for i, first in enumerate(firsts):
            shifts = pushed({first: 0.0})
            for (last, again), needed in rounds.items():
                k = firsts.index(again)
                once[i, k] = max(once[i, k], shifts[last] + needed)
        seconds, power = 0.0, once
        for count in range(1, len(firsts) + 1):
            seconds = max(seconds, float(power.diagonal().max()) / count)
            power = (power[:, :, None] + once).max(axis=1)
        return Stretch(list(part), seconds, pushed(least))

    def _needed(self, first: Leg, second: Leg, section: int) -> float:
        same = first.tracks.get(section) == second.tracks.get(section)
        end = self._block(first, section)[1] - same * self._switch_time(section)
        return end - second.blocks[section][0]

    def _switch_time(self, section: int) -> float:
        return self._day.booking.scenario.rules.switch_time * self._sections.is_junction(section)

    def _own(self, leg: Leg) -> list[int]:
        return [section for section in leg.blocks if section in self.line.sections]

    def _entry(self, leg: Leg) -> float:
        return min(leg.entry(section) for section in self._own(leg))

    @staticmethod
    def _block(leg: Leg, section: int) -> tuple[float, float]:
        """A train that stays for good counts until it has arrived."""
        start, end = leg.blocks[section]
        return start, end if end < inf else leg.until


def _in_turn(legs: list[Leg], section: int) -> list[Leg]:
    """Those that block a section, in order, but for any that gives it up to let another pass."""
    users = [leg for leg in legs if section in leg.locks]
    starts = [leg.blocks[section][0] for leg in users]

    def is_passed(leg: Leg) -> bool:
        gaps = ((a[1] - SAME_S, b[0]) for a, b in pairwise(leg.locks[section]))
        return any(since <= start < until for since, until in gaps for start in starts)

    return sorted(filterfalse(is_passed, users), key=lambda leg: leg.blocks[section])


def _ordered(before: _Before, users: list[Leg]) -> tuple[_Before, dict[Leg, int]]:
    """Who comes before whom, with some more in a row, and a rank for each. Raises CycleError."""
    before = before | {b: before.get(b, {}) | {a: None} for a, b in pairwise(users)}
    return before, {leg: n for n, leg in enumerate(TopologicalSorter(before).static_order())}
