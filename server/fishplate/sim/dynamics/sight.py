"""What a driver knows under lineside signals, and so when a train needs its next route.

A driver runs on at speed only past a green signal. So the track must be clear for as many blocks as
there are caution aspects, from where the signal is first seen. Having passed a caution, the driver
knows no better until the next signal is in sight. Positions count from the end of the authority.
"""

from functools import lru_cache, reduce
from math import inf

from msgspec import Struct, structs

from fishplate.sim.dynamics.envelope import TIDY, Advice, Change, brake_rate
from fishplate.sim.dynamics.traction import Traction

CAUTION_SHARE = 2 / 3
"""Of the speed that a train could otherwise do, what a driver keeps to under a caution."""
LONGEST_WARNING_M = 3000.0
"""A block longer than this is taken to have a distant signal so far before its end."""


class Sight(Struct, frozen=True, cache_hash=True, array_like=True, gc=False):
    """With no ``signals``, there is one distant signal at the braking distance."""

    sighting: float
    signals: tuple[float, ...]
    """Those before the end of the authority that show a caution for it, the first first."""
    warned: bool = False
    """Whether the train has been refused its next route."""

    @staticmethod
    def unknown(sighting: float, blocks: int) -> "Sight":
        """For a train that starts from a stand, and so has passed any warnings."""
        return Sight(sighting, tuple(LONGEST_WARNING_M * k for k in range(-blocks, 0)))

    def onward(self, length: float) -> "Sight":
        """After a route of some length has been granted."""
        back = min(length, LONGEST_WARNING_M)
        signals = [at - back + TIDY - TIDY for at in (*self.signals, 0.0)[1:]]
        return Sight(self.sighting, tuple(signals))

    def afresh(self) -> "Sight":
        """After a stop."""
        return Sight.unknown(self.sighting, len(self.signals))

    def refused(self) -> "Sight":
        """After a refusal."""
        return structs.replace(self, warned=True)

    def lead(self, traction: Traction, top: float, changes: tuple[Change, ...]) -> float:
        """How far before the end of its authority a train asks for more."""
        return self.sighting - self._warnings(traction, top, changes)[0]

    def caution(self, top: float, changes: tuple[Change, ...], until: float = inf) -> Advice:
        """How a driver runs who has seen one."""
        return ((-inf, until, CAUTION_SHARE * min(top, max(change[1] for change in changes))),)

    def remembered(
        self, traction: Traction, top: float, changes: tuple[Change, ...], s: float
    ) -> Advice:
        """What is left of a caution when the route is granted, with the train at ``s``."""
        first, *others = self._warnings(traction, top, changes)
        seen_from = next((at for at in (*others, 0.0) if at >= s), 0.0) - self.sighting
        return self.caution(top, changes, seen_from) if first < s < seen_from else ()

    def _warnings(
        self, traction: Traction, top: float, changes: tuple[Change, ...]
    ) -> tuple[float, ...]:
        _, limit, grade, mu, _ = changes[-1]
        return self.signals or (
            -(min(top, limit) ** 2) / 2 / brake_rate(traction, None, grade, mu),
        )


@lru_cache(1 << 14)
def sight_after(sight: Sight, lengths: tuple[float, ...]) -> Sight:
    """After routes of some lengths have been granted."""
    return reduce(Sight.onward, lengths, sight)
