"""A train's path as *elements*: the stretches that the interlocking grants, each in one section."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import inf

from msgspec import Struct, structs

from fishplate.sim.dynamics.envelope import Profile
from fishplate.sim.infrastructure.sections import NO_SIGNAL, Sections
from fishplate.sim.infrastructure.zones import Changes, Zones
from fishplate.track import TOUCH_M, Body, Network, Span, reverse

ANY_STEP = -1
"""In place of the step of a program, in what is shared by all programs."""


class Element(Struct, array_like=True, gc=False):
    """Part of one way, in one section. Trains share elements, so none changes once in a path."""

    section: int
    way: int
    start: float
    end: float
    step: int
    """The step of the program that it serves. See ``serves``."""
    signal: int = NO_SIGNAL
    """The signal at its end."""
    switch_from: int | None = None
    """If it starts at a switch, the way by which the train comes to that."""
    changes: Changes = ()
    already_held: bool = False
    """Whether the train will hold its section already, so that it need not ask for it."""
    clear: bool = False
    """Whether the train, with its front at the end, stands clear of every junction."""
    may_wait: bool = False
    """Whether authority may end at its end. A *route* runs from one such place to the next."""
    ends_step: bool = False
    stops: bool = False
    """Whether the train's program has it stop at the end."""
    call_on: bool = False
    """Whether it leads into a section where the train to couple to is standing."""
    since_junction: float = 0.0
    """Metres from the last junction area to its end, counted up to the train's length."""
    beyond: float = 0.0
    """How far past its end a tail must be to release it: the overlap, up to any junction."""
    overlap: int | None = None
    """At the end of a route, a junction in the overlap. It is locked until the train gets here."""

    @property
    def span(self) -> Span:
        """The track that it covers."""
        return self.way, self.start, self.end

    def serves(self, current: int) -> int:
        """Its step for a train that is at some step. That is the one meant by ``ANY_STEP``."""
        return current if self.step == ANY_STEP else self.step

    def profile(self, s: float) -> Profile:
        """Its ``changes`` by position on a path, if it ends at position ``s``."""
        return [(s - (self.end - along), *conditions, inf) for along, conditions in self.changes]

    def split(self, along: float) -> "tuple[Element, Element]":
        """Two elements in its place, between which a train may wait."""
        before = tuple(change for change in self.changes if change[0] < along)
        first = structs.replace(self, end=along, signal=NO_SIGNAL, changes=before)
        first.since_junction = max(self.since_junction - (self.end - along), 0.0)
        first.overlap = None
        first.may_wait, first.ends_step, first.stops = True, False, False
        after = self.changes[len(before) :]
        second = structs.replace(self, start=along, switch_from=None, changes=after)
        second.already_held = True
        return first, second


def ways_entered(elements: Iterable[Element]) -> list[int]:
    """The ways that begin within some elements."""
    return [element.way for element in elements if element.start <= TOUCH_M]


class Elements:
    """Divides runs over the network into elements."""

    def __init__(self, network: Network, sections: Sections, zones: Zones) -> None:
        self._network, self._sections, self._zones = network, sections, zones
        self._overlap_at = lru_cache(1 << 16)(self._overlap)

    def along(
        self, spans: Iterable[Span], before: Element | None, length: float, step: int
    ) -> Iterator[Element]:
        """The elements of a run that follows ``before``, for a train of ``length`` metres."""
        sections, zones, joined = self._sections, self._zones, self._network.joined
        signals, junctions = sections.signals, sections.junctions
        since = before.since_junction if before else length
        conditions = zones.beyond(before.way, before.end - 2 * TOUCH_M) if before else None
        last = before
        for way, start, end in spans:
            ends, numbers = sections.ends[way], sections.along[way]
            for piece in sections.pieces(way, start, end):
                whole = ends[piece] <= end + TOUCH_M
                element = Element(numbers[piece], way, start, ends[piece] if whole else end, step)
                element.signal = sections.exits[way][piece] if whole else NO_SIGNAL
                if last is not None:
                    element.already_held = last.section == element.section
                    if start <= TOUCH_M:
                        if len(joined[last.way]) > 1 or len(joined[reverse(way)]) > 1:
                            element.switch_from = last.way
                if changes := zones.changes((way, start, element.end), conditions):
                    element.changes, conditions = changes, changes[-1][1]
                run = element.end - start
                since = 0.0 if element.section < junctions else min(since + run, length)
                element.since_junction = since
                element.clear = since >= length - TOUCH_M
                if sections.overlap and element.section >= junctions:
                    element.beyond = self._overlap_at(way, element.end)[0]
                if element.signal != NO_SIGNAL:
                    element.may_wait = element.clear or not signals[element.signal].generated
                else:
                    element.may_wait = element.clear and sections.moving_block
                yield element
                last, start = element, element.end

    def with_overlap(
        self, under: Sequence[Element], route: list[Element], length: float
    ) -> Element:
        """The last element of a route, which locks any junction in its overlap.

        One that is too short for the train to leave the track before it has none.
        """
        last = route[-1]
        if not self._sections.overlap or self._sections.moving_block:
            return last
        junction = self._overlap_at(last.way, last.end)[1]
        short = sum(e.end - e.start for e in route) < length + under[-1].beyond
        if junction is None or short or any(e.section == junction for e in (*under, *route)):
            return last
        return structs.replace(last, overlap=junction)

    def under(self, body: Body, step: int, *, ends_step: bool) -> list[Element]:
        """The elements under a standing train, which holds them all."""
        elements = list(self.along(body.spans(self._network), None, body.length, step))
        for element in elements:
            element.already_held, element.may_wait = True, False
        elements[-1].may_wait, elements[-1].ends_step = True, ends_step
        return elements

    def _overlap(self, way: int, along: float) -> tuple[float, int | None]:
        """The metres of plain line in the overlap beyond a point, and any junction that follows."""
        for section, metres in self._sections.within_overlap(way, along):
            if self._sections.is_junction(section):
                return metres, section
        return self._sections.overlap, None
