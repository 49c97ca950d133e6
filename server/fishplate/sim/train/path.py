"""The track that a train has run over, may run over, and means to run over.

Positions are metres along a train's own path, and only ever grow. When a train turns or is placed
anew, its body is added to the path again and its position jumps to the end of that. So a section's
release is always one number: the position at which the tail has left it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from fishplate.sim.dynamics.envelope import TIDY, Profile
from fishplate.sim.dynamics.sight import Sight, sight_after
from fishplate.sim.infrastructure import Element
from fishplate.track import TOUCH_M, Body, Network, Pose, Span

_TRIM_AFTER = 64
"""How many granted elements a path collects before it drops those behind the train."""


class TrainPath(Struct, array_like=True, gc=False):
    """Elements in a row. The first ``granted`` are the train's authority; the rest are planned."""

    elements: list[Element] = []
    ends: list[float] = []
    """The position of the end of each element."""
    granted: int = 0
    asked: int = 0
    """How many of them it has asked for. The rest of its authority was granted *in advance*."""
    profile: Profile = []
    """The track's conditions, from the train's tail to the end of its authority."""
    chosen: list[int] = []
    """The ways that auto-switch has picked and that are not yet granted."""
    lineside: Sight | None = None
    """What its driver knows on setting off, unless the cab shows all."""

    @property
    def authority(self) -> float:
        """The position that the train must not pass."""
        return self.ends[self.granted - 1]

    @property
    def last_granted(self) -> Element:
        """The element at whose end its authority ends."""
        return self.elements[self.granted - 1]

    @property
    def planned(self) -> list[Element]:
        """The elements beyond its authority."""
        return self.elements[self.granted :]

    def copy(self) -> "TrainPath":
        """One that shares only the elements, which never change."""
        lists = self.elements[:], self.ends[:], self.granted, self.asked, self.profile[:]
        return TrainPath(*lists, self.chosen[:], self.lineside)

    def index_at(self, s: float) -> int:
        """The element that a front at ``s`` is in."""
        return min(bisect_left(self.ends, s - TOUCH_M), len(self.ends) - 1)

    def index_after(self, s: float) -> int:
        """The element that a tail at ``s`` is in."""
        return bisect_right(self.ends, s + TOUCH_M)

    def held_from(self, tail: float) -> int:
        """The first element that a train holds, overlaps included, with its tail somewhere."""
        index = self.index_after(tail)
        while index and self.ends[index - 1] + self.elements[index - 1].beyond > tail + TOUCH_M:
            index -= 1
        return index

    def pose(self, s: float) -> Pose:
        """The point of track at a position."""
        index = self.index_at(s)
        element = self.elements[index]
        return Pose(element.way, element.end - (self.ends[index] - s))

    def spans(self, start: float, end: float) -> Iterator[tuple[Span, float]]:
        """The track between two positions, element by element, with where each span ends."""
        ends = self.ends
        for i in range(self.index_after(start), self.index_at(end) + 1):
            element, stop = self.elements[i], min(ends[i], end)
            low = max(element.start, element.end - (ends[i] - start))
            yield (element.way, low, element.end - (ends[i] - stop)), stop

    def locks(self, first: int, until: int, length: float) -> Iterator[tuple[int, int, float]]:
        """For some elements: the index, a section that it locks, and where that is released."""
        for i in range(first, until):
            element = self.elements[i]
            yield i, element.section, self.ends[i] + length + element.beyond
            if element.overlap is not None:
                yield i, element.overlap, self.ends[i]

    def sight(self, until: int) -> Sight | None:
        """What the driver knows of the signals, with an authority that ends before an index."""
        if (unknown := self.lineside) is None:
            return None
        ends, elements = self.ends, self.elements
        lengths: tuple[float, ...] = ()
        start = ends[until - 1]
        for i in range(until - 1, -1, -1):
            element = elements[i]
            if element.may_wait and ends[i] < start - TOUCH_M:
                lengths, start = (start - ends[i] + TIDY - TIDY, *lengths), ends[i]
            if len(lengths) >= len(unknown.signals) or (element.stops and lengths):
                break
        return sight_after(unknown, lengths)

    def runs_on(self, way: int, s: float) -> bool:
        """Whether it has a way in it, beyond a position."""
        return any(element.way == way for element in self.elements[self.index_after(s) :])

    def body(self, network: Network, s: float, length: float) -> Body:
        """The track under a train of some length with its front at ``s``."""
        under = self.elements[self.index_after(s - length) : self.index_at(s) + 1]
        ways = [e.way for i, e in enumerate(under) if not i or e.start <= TOUCH_M]
        return Body.on(network, ways, self.pose(s).along, length)

    # Planned elements, which are the dispatcher's to choose

    def extend(self, elements: Sequence[Element], tail: float) -> None:
        """Plan some more elements. Those behind position ``tail`` may be forgotten."""
        if elements and (start := elements[0].start) > TOUCH_M:
            assert abs(start - self.elements[-1].end) < 1e-3, "the train would jump"
        if self.granted > _TRIM_AFTER and (behind := self.held_from(tail)):
            del self.elements[:behind], self.ends[:behind]
            self.granted, self.asked = self.granted - behind, max(self.asked - behind, 1)
        self._append(elements, self.ends[-1])

    def truncate(self) -> None:
        """Forget the elements beyond the authority."""
        del self.elements[self.granted :], self.ends[self.granted :]

    def choose(self, ways: list[int]) -> None:
        """Note the ways that auto-switch has picked."""
        self.chosen = ways

    def end_at_step(self, step: int) -> None:
        """Make the last element a plain place to wait, from which a step is still to be made."""
        last = self.elements[-1]
        plain = structs.replace(last, step=step, ends_step=False, stops=False, may_wait=True)
        self.elements[-1] = plain

    # Authority, which only the interlocking changes

    def restart(
        self, under: Sequence[Element], front: float, length: float, lineside: Sight | None
    ) -> None:
        """Consist only of the elements under a train, with its front at a position."""
        self.elements, self.ends, self.granted, self.lineside = [], [], 0, lineside
        self._append(under, front - length)
        self.ends[-1], self.chosen, self.profile = front, [], []
        self.grant(len(under))

    def clear(self) -> None:
        """Be empty, as for a train that is not on the track."""
        self.elements, self.ends, self.granted, self.asked = [], [], 0, 0

    def grant(self, until: int, asked: int | None = None) -> None:
        """Extend the authority before index ``until``. From ``asked`` on, that is in advance."""
        elements = self.elements
        for i in range(self.granted, until):
            if elements[i].changes:
                self.profile += elements[i].profile(self.ends[i])
        self.granted, self.asked = until, asked or until

    def retract(self, s: float) -> list[Element]:
        """End the authority at a position, and return the elements that it loses."""
        elements, ends, last = self.elements, self.ends, self.index_at(s)
        if ends[last] > s + TOUCH_M:
            elements[last : last + 1] = elements[last].split(elements[last].end - (ends[last] - s))
            ends.insert(last, s)
            self.granted += 1
        return self.cut_back(last + 1)

    def cut_back(self, until: int) -> list[Element]:
        """End the authority before an element, and return those that it loses."""
        lost, self.granted, self.asked = self.elements[until : self.granted], until, until
        while len(self.profile) > 1 and self.profile[-1][0] >= self.ends[until - 1] - TOUCH_M:
            self.profile.pop()
        return lost

    def set_profile(self, profile: Profile) -> None:
        """Replace the conditions from the train's tail to the end of its authority."""
        self.profile = profile

    def drop_overlaps(self, tail: float) -> list[Element]:
        """Hold nothing behind a position, and return the elements that it gives up."""
        first, until = self.held_from(tail), self.index_after(tail)
        self.elements[first:until] = [
            structs.replace(e, beyond=0.0) for e in self.elements[first:until]
        ]
        return self.elements[first:until]

    def forget_profile(self, tail: float) -> None:
        """Drop the conditions of the track behind a position."""
        profile = self.profile
        while len(profile) > 1 and profile[1][0] <= tail:
            del profile[0]

    def _append(self, elements: Sequence[Element], start: float) -> None:
        self.elements += elements
        ends = self.ends
        for element in elements:
            start += element.end - element.start
            ends.append(start)
