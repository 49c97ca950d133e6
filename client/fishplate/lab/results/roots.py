"""Following a delay from train to train, back to where it began."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from typing import NamedTuple

from fishplate.engine.losses import Hindrance, Loss, Spell
from fishplate.lab.results.calls import Working

LATE_S = 0.5
"""A train that is behind by less than this is not late."""
OFF_PATH_S = 60.0
"""One that is this late has lost its path, which can cost far more than it is late."""
CONFLICT = "conflict"


class Root(NamedTuple):
    """The train or the disruption where a delay began."""

    id: str
    name: str
    cause: str


class WayRound(NamedTuple):
    """A leg that was run off its usual way, with the disruption and the trains on that."""

    start: float
    end: float
    disruption: str | None
    trains: list[Account]


@dataclass(eq=False)
class Account:
    """What one train has lost. It has no ``working`` if it has not been seen to enter."""

    train: str
    working: Working | None
    name: str = ""
    """What people call it, if it has none."""
    delays: list[Delay] = field(default_factory=list)
    """In the order in which they began."""
    ways_round: list[WayRound] = field(default_factory=list)
    """Likewise."""
    timed: bool = False
    """Whether it has booked times."""
    owed: dict[Root, float] = field(default_factory=dict)
    """The seconds that it has yet to make up, the oldest first."""

    @property
    def behind(self) -> float:
        """All of those."""
        return sum(self.owed.values())

    @property
    def lateness(self) -> dict[Root, float]:
        """What it owes. With no booked times, it was never planned to be clear of conflicts."""
        return {root: s for root, s in self.owed.items() if self.timed or root.cause != CONFLICT}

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


def root_of(delay: Delay, kinds: Mapping[str, str]) -> Root:
    """Where a delay began, given each disruption's kind. The accounts must be as at its start."""
    seen = {delay}
    while delay.root is None and (ahead := _hold_behind(delay)) and ahead not in seen:
        seen.add(delay := ahead)  # in a deadlock they come round again
    own, other = delay.account, delay.other
    if delay.root is not None:
        return delay.root
    if other is None:
        cause, _, disruption = delay.hindrance
        if disruption is None or cause == "breakdown":
            return Root(disruption or own.train, own.name_at(delay.start), cause)
        return Root(disruption, disruption, kinds[disruption])
    if disruption := next((way.disruption for way in _ways_round(delay) if way.disruption), None):
        return Root(disruption, disruption, kinds[disruption])
    mine, theirs = (sum(account.lateness.values()) for account in (own, other))
    late = (other if theirs >= min(mine, delay.seconds) else own).lateness
    if sum(late.values()) < max(min(delay.seconds / 2, OFF_PATH_S), LATE_S):
        return Root(other.train, other.name_at(delay.start), CONFLICT)
    return max(late, key=late.__getitem__)


def held_back_for(delay: Delay, spells: Mapping[str, Iterable[Spell]]) -> Root | None:
    """The disruption for which a train was made to give way, if that passes for a conflict.

    The dispatcher sees one ahead before any train is held by it. So this looks at what the train
    goes on to lose, and at what the other loses meanwhile. All must have their roots.
    """
    if not (delay.other and delay.root and delay.root.cause == CONFLICT):
        return None
    if delay.hindrance.cause != "giving_way":
        return None
    own = delay.account.delays
    later = islice(own, bisect_right(own, delay.start, key=lambda d: d.start), None)
    ahead = takewhile(lambda each: each.stop <= delay.stop + 1, later)
    meanwhile = (each for each in _around(delay.other.delays, delay) if each.end > delay.start)
    for root in (each.root for each in chain(ahead, meanwhile) if each.root):
        for spell in spells.get(root.id, ()):
            if spell.kind == root.cause and spell.start < delay.end and spell.end > delay.start:
                return root
    return None


def _hold_behind(delay: Delay) -> Delay | None:
    """What held the train in the way meanwhile, or else a train that either was sent round."""
    if delay.other is None:
        return None
    passed = (t for way in _ways_round(delay) for t in way.trains if t is not delay.account)
    return next(filter(None, (_holding(delay, t) for t in chain([delay.other], passed))), None)


def _ways_round(delay: Delay) -> Iterator[WayRound]:
    """Those of a train, and of the one in its way, at the time."""
    for account in filter(None, (delay.account, delay.other)):
        ways = account.ways_round
        first = bisect_right(ways, delay.start, key=lambda way: way.end)
        yield from ways[first : bisect_right(ways, delay.end, key=lambda way: way.start)]


def _holding(delay: Delay, other: Account) -> Delay | None:
    """The greatest delay of another train, if that was held for half of a wait or more."""
    costs = {each: each.seconds_during(delay) for each in _around(other.delays, delay)}
    return max(costs, key=costs.__getitem__) if 2 * sum(costs.values()) >= delay.seconds else None


def _around(delays: list[Delay], wait: Delay) -> Iterator[Delay]:
    """Those of one train's delays that began during a wait, and the last few before it.

    A speed limit and a wait for a train can overlap, so the very last may not be enough.
    """
    first, last = (bisect_right(delays, t, key=lambda d: d.start) for t in (wait.start, wait.end))
    return islice(delays, max(first - 3, 0), last)
