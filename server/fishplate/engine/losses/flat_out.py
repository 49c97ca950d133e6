"""How long a train would take along some track if nothing hindered it."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf

from fishplate.scenarios.model import Disruption
from fishplate.sim.dynamics.envelope import measured_from
from fishplate.sim.dynamics.pacing import seconds_for
from fishplate.sim.dynamics.ride import Ending
from fishplate.sim.dynamics.traction import Traction
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.infrastructure.profiles import profile_over
from fishplate.track import Span, track_of

RUN_ON_M = 20_000.0
"""Track that ends in no stop is taken to go on so far, in which any train is back at its speed."""


class FlatOut:
    """Some elements that begin at position ``start``, under any temporary ``limits``.

    ``ending`` is None if they lead to no stop. ``rate`` and ``caps`` are what orders ask for.
    """

    def __init__(
        self,
        plant: Infrastructure,
        elements: Sequence[Element],
        start: float,
        ending: Ending | None,
        rate: float | None,
        caps: Sequence[float],
        limits: Sequence[Disruption] = (),
    ) -> None:
        by_track: dict[int, list[tuple[Span, float]]] = {}
        for limit in limits:
            for span in limit.spans:
                by_track.setdefault(track_of(span[0]), []).append((span, limit.speed or inf))
        self._end = start + sum(e.end - e.start for e in elements) + (0.0 if ending else RUN_ON_M)
        self._changes = measured_from(
            profile_over(plant, elements, start, by_track, caps), self._end
        )
        self._rate = rate
        self._ending: Ending = ending or "runs_off"

    def seconds(self, traction: Traction, top: float, s: float, v: float, to: float = inf) -> float:
        """From a position and a speed to the end, or to position ``to``. Infinite if it stalls."""
        s = min(s - self._end, 0.0)
        changes = self._changes[bisect_right(self._changes, (s - traction.length, inf)) - 1 :]
        top = min(top, traction.max_speed)
        leg = traction, top, self._rate, changes, s, v, self._ending
        return seconds_for(leg, max(min(to - self._end, 0.0), s))
