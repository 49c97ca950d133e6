"""What a timetable needs of a railway: line speeds, blocks, tracks and platforms.

All is worked out for each mode's usual trains and signalling, from blocking times. So a study that
varies the trains or the signalling runs every variant on one railway.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from fishplate.scenarios.presets import Signalling
from fishplate.scenarios.readers.gtfs.corridors import Corridor, CorridorEnd
from fishplate.scenarios.readers.gtfs.efforts import (
    ROUNDING_S,
    SPEED_STEP,
    Effort,
    Leg,
    Line,
    lateness,
    least_speed,
)
from fishplate.scenarios.readers.gtfs.running_times import cruising_speed
from fishplate.scenarios.readers.gtfs.sites import Site, Visit
from fishplate.scenarios.readers.gtfs.workings import Working
from fishplate.scenarios.readers.modes import MODES, SERVICES

EARLY_S = 30.0
"""A train enters at its first platform at least this long before it is to depart."""
SPEED_MARGIN = 1.05
HEADWAY_MARGIN = 2.0
"""Blocks are as long as lets trains follow this many times closer than any are booked to."""
BLOCK_RANGE = (0.5, 3.0)
"""The shortest and the longest blocks, as multiples of the mode's usual one."""
MOST_TRACKS = 3
"""In one direction."""
MOST_PLATFORMS = 16


class Capacity(NamedTuple):
    """One direction of a corridor, as it is to be built."""

    tracks: int
    block_length: float
    headway: float
    """The least seconds between trains that this allows, at their usual speed."""
    closest: float
    """The least seconds that are booked between them on one track."""


class Demand:
    """The use that some workings make of corridors and sites, and what must be built for that."""

    def __init__(
        self,
        workings: Iterable[tuple[Working, list[Visit]]],
        signalling: Signalling,
        lengths: Mapping[str, float],
    ) -> None:
        """``lengths`` are those of each mode's longest train."""
        self._signalling, self._rules, self._lengths = signalling, signalling.rules, lengths
        self._speeds: dict[Corridor, float] = defaultdict(float)
        self._lines: dict[tuple[str, float], Line] = {}
        self._judged: set[tuple[object, ...]] = set()
        self._passages: dict[CorridorEnd, list[tuple[float, float]]] = defaultdict(list)
        self._stays: dict[tuple[Site, int], list[tuple[float, float]]] = defaultdict(list)
        for working, visits in workings:
            self._note_speeds(working, visits)
            self._note_times(working, visits)

    def speed(self, corridor: Corridor) -> float:
        """The mode's usual limit, or the next 10 km/h that the timetable needs."""
        rounded = math.ceil(self._speeds[corridor] / SPEED_STEP - 1e-9) * SPEED_STEP
        return min(max(rounded, MODES[corridor.mode].speed_limit), SERVICES[corridor.mode].fastest)

    def platforms(self, site: Site, direction: int) -> int:
        """How many trains of one direction have their route into a site, or are in it, at once."""
        stays = self._stays[site, direction]
        starts, ends = sorted(stay[0] for stay in stays), sorted(stay[1] for stay in stays)
        at_once = (n - bisect_left(ends, start) for n, start in enumerate(starts, 1))
        return min(max(at_once, default=0), MOST_PLATFORMS)

    def capacity(self, entry: CorridorEnd) -> Capacity:
        """The fewest tracks, and on those the longest blocks, that let trains keep their times."""
        corridor, passages = entry[0], sorted(self._passages[entry])
        shortest, longest = (share * MODES[corridor.mode].block_length for share in BLOCK_RANGE)
        if not passages:
            return Capacity(1, longest, 0.0, math.inf)
        times = sorted(leaves - enters for enters, leaves in passages)
        speed = corridor.length / max(
            times[len(times) // 2], corridor.length / self.speed(corridor)
        )
        too_close = max(self._headway(corridor.mode, shortest, speed) - ROUNDING_S, 0.0)
        lasts: list[tuple[float, float]] = []
        closest = math.inf
        for enters, leaves in passages:
            for track, last in enumerate(lasts):
                if (gap := min(enters - last[0], leaves - last[1])) >= too_close:
                    closest, lasts[track] = min(closest, gap), (enters, leaves)
                    break
            else:
                lasts.append((enters, leaves))
                del lasts[:-MOST_TRACKS]
        block, wanted = longest, closest / HEADWAY_MARGIN if len(lasts) == 1 else 0.0
        while block > shortest and self._headway(corridor.mode, block, speed) > wanted:
            block -= shortest
        return Capacity(len(lasts), block, self._headway(corridor.mode, block, speed), closest)

    def _headway(self, mode: str, block: float, speed: float) -> float:
        """The blocking time of one block, for a train that runs through at a steady speed."""
        rules = self._rules
        beyond = rules.margin if self._signalling.moving_block else block + rules.overlap
        metres = self._approach(mode, block, speed) + beyond + self._lengths[mode]
        return rules.route_setting + metres / speed + rules.release

    def _approach(self, mode: str, block: float, speed: float) -> float:
        """How far before a signal a train needs the route beyond it."""
        warning = self._rules.sighting + self._signalling.warning_blocks * block
        return max(warning, speed**2 / (2 * SERVICES[mode].decel))

    def _note_speeds(self, working: Working, visits: list[Visit]) -> None:
        calls, mode = working.calls, working.mode
        stops = [i for i, call in enumerate(calls) if visits[i].turn or not call.passes]
        legs, routes = [], []
        for i, j in pairwise(dict.fromkeys((0, *stops, len(calls) - 1))):
            routes.append(tuple(corridor for visit in visits[i:j] for corridor, _ in visit.onward))
            metres = sum(corridor.length for corridor in routes[-1])
            if (mode, metres) not in self._lines:
                self._lines[mode, metres] = Line([(metres, _worth_building(mode, metres))])
            dwell = calls[i].departure - calls[i].arrival if i else math.inf
            seconds = calls[j].arrival - calls[i].departure
            legs.append(Leg(self._lines[mode, metres], dwell, visits[i].turn, seconds))
        if (key := (*legs, *routes)) not in self._judged:
            self._judged.add(key)
            effort, legs = least_speed(legs, mode)
            for route, speed in zip(routes, _speeds(legs, effort, mode), strict=True):
                for corridor in route:
                    self._speeds[corridor] = max(self._speeds[corridor], speed)

    def _note_times(self, working: Working, visits: list[Visit]) -> None:
        mode, rules, shifts = working.mode, self._rules, working.shifts
        service, length = SERVICES[mode], self._lengths[mode]
        clearing = math.sqrt(2 * (length + rules.overlap) / service.accel) + rules.release
        coming = EARLY_S
        for call, after, visit in zip(
            working.calls, [*working.calls[1:], None], visits, strict=True
        ):
            arrives = call.arrival if visit is not visits[0] else call.departure
            leaves = max(call.departure, arrives + service.min_dwell) + clearing + ROUNDING_S
            self._stays[visit.site, visit.direction] += [
                (arrives - coming + s, leaves + s) for s in shifts
            ]
            if after is None:
                break
            metres, time = sum(corridor.length for corridor, _ in visit.onward), call.departure
            speed = metres / max(after.arrival - time, metres / service.fastest)
            for entry in visit.onward:
                enters, time = time, time + entry[0].length / speed
                self._passages[entry] += [(enters + s, time + s) for s in shifts]
            run_in = self._approach(mode, MODES[mode].block_length, speed) + rules.overlap + length
            coming = min(run_in, metres) / speed + rules.route_setting + rules.switch_time


def _worth_building(mode: str, metres: float) -> float:
    """The highest limit between two stops: one that a usual train can hold for half of the way."""
    service = SERVICES[mode]
    held = math.sqrt(metres / (1 / service.accel + 1 / service.decel))
    return min(max(held, MODES[mode].speed_limit), service.fastest)


def _speeds(legs: list[Leg], effort: Effort, mode: str) -> Iterable[float]:
    """The speed that each leg needs: enough to be on time, if the train ever needs that much."""
    for leg, late in zip(legs, [0.0, *lateness(legs, effort)], strict=False):
        seconds = leg.seconds - max(late + effort.min_dwell - leg.dwell, 0.0)
        if seconds == math.inf:
            yield 0.0
        else:
            speed = cruising_speed(leg.line.metres, seconds, effort.accel, effort.decel)
            yield min(
                speed * SPEED_MARGIN, effort.max_speed, _worth_building(mode, leg.line.metres)
            )
