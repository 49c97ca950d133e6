"""When each section is taken, by whichever train."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from fishplate.sim.traffic.schedule import SAME_S, Plan, Reservation

_NOISE_S = 1e-6
_NEVER = [inf], [inf]


class Taken:
    """Made from reservations that may overlap, with a ``margin`` of seconds at each end."""

    def __init__(self, reservations: Iterable[Reservation], margin: float) -> None:
        margin -= _NOISE_S
        by_section = defaultdict[int, list[tuple[float, float]]](list)
        for each in reservations:
            if (start := each.start - margin) < (end := each.end + margin):
                by_section[each.section].append((start, end))
        self._times = {section: _merged(times) for section, times in by_section.items()}

    def gap(self, sections: Sequence[int], time: float, latest: float) -> tuple[float, list[float]]:
        """The first time from one on when some sections are all free, and when each is next taken.

        It looks no further than the ``latest``.
        """
        while time <= latest and time < inf:
            deadlines = []
            for section in sections:
                starts, ends = self._times.get(section, _NEVER)
                if starts[index := bisect_right(ends, time)] <= time:
                    time = ends[index]
                    break
                deadlines.append(starts[index])
            else:
                return time, deadlines
        return inf, []

    def is_clear(self, plan: Plan) -> bool:
        """Whether a plan overlaps none of it."""
        for own in plan.reservations:
            starts, ends = self._times.get(own.section, _NEVER)
            if starts[bisect_right(ends, own.start + SAME_S)] < own.end - SAME_S:
                return False
        return True


def _merged(times: list[tuple[float, float]]) -> tuple[list[float], list[float]]:
    """The starts and the ends of unbroken times. The last never comes."""
    starts, ends = list[float](), list[float]()
    for start, end in (*sorted(times), (inf, inf)):
        if not ends or start > ends[-1]:
            starts.append(start)
            ends.append(end)
        elif end > ends[-1]:
            ends[-1] = end
    return starts, ends
