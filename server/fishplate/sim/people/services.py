"""Which stations can be reached from which, without a change of train."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

from fishplate.sim.people.footways import Footways

Pattern = tuple[str, ...]
"""The stations that a train calls at, in order."""


class Services:
    """The calling patterns as people last learnt them. They ask again only after `forget`."""

    def __init__(
        self, footways: Footways, ask: Callable[[], Iterable[Pattern]], known: list[Pattern] | None
    ) -> None:
        self._ask = ask
        self.known = known
        """Sorted, or None if they are to be asked for."""
        self._indexed: list[Pattern] | None = None
        self._edition = 0
        self._through: dict[str, list[Pattern]] = {}
        self._onward: dict[str, dict[str, float]] = {}
        self._apart = cache(lambda a, b: footways.metres(footways.point(a), footways.point(b)))

    def forget(self) -> None:
        """Note that the trains may have changed."""
        self.known = None

    def edition(self) -> int:
        """A number that changes whenever the patterns do."""
        if self.known is None:
            self.known = sorted(set(self._ask()))
        if self.known is not self._indexed:
            if self.known != self._indexed:
                self._edition += 1
                self._onward = {}
                self._through = defaultdict(list)
                for pattern in self.known:
                    for station in dict.fromkeys(pattern):
                        self._through[station].append(pattern)
            self._indexed = self.known
        return self._edition

    def onward(self, station: str) -> dict[str, float]:
        """The stations that a train from this one will call at, and roughly how far each is."""
        self.edition()
        if station not in self._onward:
            reached = self._onward[station] = {}
            for pattern in self._through[station]:
                metres = 0.0
                for a, b in pairwise(pattern[pattern.index(station) :]):
                    metres += self._apart(a, b)
                    if b == station:
                        metres = 0.0
                    else:
                        reached[b] = min(metres, reached.get(b, metres))
        return self._onward[station]
