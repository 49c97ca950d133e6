"""The states of a search for a path. Each stands for a whole range of times."""

from collections.abc import Iterable

from msgspec import Struct

from fishplate.sim.dynamics.running import Pace
from fishplate.sim.traffic.moves import Move, Node

AS_QUICK_S = 0.5
"""A path that is no slower than another by more than this is as quick."""
SLIVER_S = 1.0
"""A range of times is not followed if others cover all but so much of it."""


class Stride(Struct, frozen=True, gc=False):
    """A move as a train at some pace makes it. Times count from its grant."""

    move: Move
    node: Node
    pace: Pace
    held: tuple[int, ...]
    """Where and how that leaves the train, and the sections that it then holds."""
    arrival: float
    ready: float
    releases: list[float]
    """Of the first few sections that it holds."""
    lead: float
    """As in a ``Passage``."""
    halts: bool
    """Whether it is given a stop at the end, for the sake of other trains."""
    stands: bool
    """Whether it can be booked to stand there for longer."""


class Hop(Struct, gc=False):
    """A train that has made a stride, and all the times at which it could then go on."""

    stride: Stride
    before: "Hop | None"
    grants: tuple[float, float]
    """The earliest and the latest at which it could have begun that stride."""
    first: float
    last: float
    spare: float
    """How much later than ``first`` it could go on by entering later, and so at no cost."""
    deadlines: list[float]
    """For each section that it holds, when that is next taken."""
    seconds: float = 0.0
    """From entering to ``first``."""
    lost: float = 0.0
    """By how many it is expected to arrive behind a train that is alone."""
    fuss: float = 0.0
    """What counts against it in a tie."""
    progress: float = 0.0

    def beaten_until(self, others: "Iterable[Hop]") -> float:
        """Until when some others at its place could go on in its stead, having taken no longer.

        They are given in the order of their ``passing``.
        """
        time, free, own = self.first, self.first + self.spare, self.stride.lead
        for other in others:
            lead = other.stride.lead - own
            if other.first + lead > time + AS_QUICK_S:
                break
            if (until := other.last + lead) >= time:
                gain = self.seconds + AS_QUICK_S - other.seconds - lead
                if (level := other.first + lead + other.spare + gain) < free and level < until:
                    until = level
                if until >= time and (gain >= 0 or gain + time >= free):
                    time = until + SLIVER_S
        return time

    def passing(self) -> float:
        """Its ``first``, in terms that do not depend on its pace."""
        return self.first + self.stride.lead

    def put_off(self, time: float) -> None:
        """Give up the times before one."""
        spare = self.first + self.spare - time
        idle, self.spare = max(-spare, 0.0), max(spare, 0.0)
        self.first, self.seconds, self.lost = time, self.seconds + idle, self.lost + idle

    def way(self) -> "list[Hop]":
        """All that led to it, and itself."""
        hops, hop = [], self
        while hop.before:
            hops.append(hop)
            hop = hop.before
        return hops[::-1]
