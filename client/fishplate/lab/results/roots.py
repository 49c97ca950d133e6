"""Following a delay from train to train, back to where it began."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from fishplate.engine.losses import Hindrance, Loss
from fishplate.lab.results.calls import Working

LATE_S = 0.5
"""A train that is behind by less than this is not late."""


class Root(NamedTuple):
    """The train or the disruption where a delay began."""

    id: str
    name: str
    cause: str


@dataclass(eq=False)
class Account:
    """What one train has lost. It has no ``working`` if it has not been seen to enter."""

    train: str
    working: Working | None
    name: str = ""
    """What people call it, if it has none."""
    delays: list[Delay] = field(default_factory=list)
    """In the order in which they began."""
    owed: dict[Root, float] = field(default_factory=dict)
    """The seconds that it has yet to make up, the oldest first."""

    @property
    def behind(self) -> float:
        """All of those."""
        return sum(self.owed.values())

    def name_at(self, time: float) -> str:
        """What people called it."""
        return self.working.name_at(time) if self.working else self.name

    def owe(self, root: Root, seconds: float) -> None:
        """Fall further behind."""
        self.owed[root] = self.owed.get(root, 0.0) + seconds

    def make_up(self, seconds: float) -> None:
        """Be less behind. The oldest delay is made up first."""
        for root, owed in list(self.owed.items()):
            if owed > seconds:
                self.owed[root] = owed - seconds
                return
            seconds -= self.owed.pop(root)


@dataclass(eq=False)
class Delay:
    """The losses of one train that follow each other, to one other train or one cause."""

    account: Account
    stop: int
    losses: list[Loss]
    other: Account | None = None
    root: Root | None = None

    @property
    def start(self) -> float:
        """When it began."""
        return self.losses[0].start

    @property
    def end(self) -> float:
        """When the train was free to go on."""
        return self.losses[-1].end

    @property
    def seconds(self) -> float:
        """What it cost."""
        return sum(loss.seconds for loss in self.losses)

    @property
    def hindrance(self) -> Hindrance:
        """That which cost the most."""
        costs: dict[Hindrance, float] = defaultdict(float)
        for loss in self.losses:
            costs[loss.hindrance] += loss.seconds
        return max(costs, key=costs.__getitem__)

    def seconds_during(self, other: Delay) -> float:
        """What it cost while another lasted."""
        shares = (
            (min(loss.end, other.end) - max(loss.start, other.start), loss) for loss in self.losses
        )
        return sum(both / (x.end - x.start) * x.seconds for both, x in shares if both > 0)


def root_of(delay: Delay) -> Root:
    """Where a delay began. The accounts must be as they were at its start."""
    seen = {delay}
    while delay.root is None and delay.other and (ahead := _holding(delay, delay.other)):
        if ahead in seen:  # a deadlock
            break
        seen.add(delay := ahead)
    own, other = delay.account, delay.other
    if delay.root is not None:
        return delay.root
    if other is None:
        cause, _, disruption = delay.hindrance
        if disruption is None or cause == "breakdown":
            return Root(disruption or own.train, own.name_at(delay.start), cause)
        return Root(
            disruption, disruption, "closure" if cause in ("closed", "diversion") else cause
        )
    late = other if other.behind >= min(own.behind, delay.seconds) else own
    if late.behind < LATE_S:
        return Root(other.train, other.name_at(delay.start), "conflict")
    return max(late.owed, key=late.owed.__getitem__)


def _holding(delay: Delay, other: Account) -> Delay | None:
    """The greatest delay of the train in the way, if that was held for half of a wait or more."""
    costs = {each: each.seconds_during(delay) for each in _around(other.delays, delay)}
    return max(costs, key=costs.__getitem__) if 2 * sum(costs.values()) >= delay.seconds else None


def _around(delays: list[Delay], wait: Delay) -> Iterator[Delay]:
    """Those of one train's delays that began during a wait, and the last few before it.

    A speed limit and a wait for a train can overlap, so the very last may not be enough.
    """
    first, last = (bisect_right(delays, t, key=lambda d: d.start) for t in (wait.start, wait.end))
    return islice(delays, max(first - 3, 0), last)
