"""A train's path as elements: the stretches that the interlocking grants, each in one section."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from fishplate.sim.signalling import Signalling
from fishplate.track import TOUCH_M, Body, Network, Span

Character = tuple[float, float, float | None]
"""The speed limit, gradient and adhesion of some track, in one direction."""


class Element(Struct, array_like=True, gc=False):
    """Part of one way, in one section. Trains share elements, so none changes once in a path."""

    section: int
    way: int
    start: float
    end: float
    step: int
    """The step of the program that it serves."""
    signal: int = -1
    """The signal at its end."""
    joins: int = -1
    """The way before it, if it starts at a switch."""
    changes: tuple[tuple[float, Character], ...] = ()
    """Where along the way the track's character changes, and to what."""
    kept: bool = False
    """Whether it needs no claim, because the train will hold its section already."""
    clear: bool = False
    """Whether the train, with its front at the end, stands clear of every junction."""
    rest: bool = False
    """Whether the train may wait at its end. Track is granted from one rest to the next."""
    done: bool = False
    """Whether it completes its step."""
    halt: bool = False
    """Whether the train stops at its end."""
    call_on: bool = False
    """Whether it leads into a section where the train to couple to is standing."""
    since_junction: float = 0.0
    """Metres from the last junction area to its end, counted up to the train's length."""

    @property
    def span(self) -> Span:
        """The track that it covers."""
        return self.way, self.start, self.end

    def profile(self, s: float) -> list[tuple[float, float, float, float | None]]:
        """Its changes of character by position, if it ends at position ``s``."""
        return [(s - (self.end - along), *character) for along, character in self.changes]

    def split(self, along: float) -> "tuple[Element, Element]":
        """Two elements in its place, with a rest between them."""
        before = tuple(change for change in self.changes if change[0] < along)
        since = max(self.since_junction - (self.end - along), 0.0)
        first = structs.replace(self, end=along, signal=-1, changes=before, since_junction=since)
        first.rest, first.done, first.halt = True, False, False
        after = self.changes[len(before) :]
        return first, structs.replace(self, start=along, joins=-1, changes=after, kept=True)


class Surveyor:
    """Divides runs over the network into elements."""

    def __init__(self, network: Network, signalling: Signalling) -> None:
        self._network, self._signalling = network, signalling
        self._zones: dict[int, tuple[list[float], list[Character]]] = {}

    def lay(
        self, spans: Iterable[Span], before: Element | None, length: float, step: int
    ) -> Iterator[Element]:
        """The elements of a run that follows ``before``, for a train of ``length`` metres."""
        signalling, joined = self._signalling, self._network.joined
        signals, junctions = signalling.signals, signalling.junctions
        since = before.since_junction if before else length
        character = self.character(before.way, before.end - 2 * TOUCH_M) if before else None
        last = before
        for way, start, end in spans:
            ends, sections = signalling.ends[way], signalling.sections[way]
            for piece in signalling.pieces(way, start, end):
                whole = ends[piece] <= end + TOUCH_M
                element = Element(sections[piece], way, start, ends[piece] if whole else end, step)
                element.signal = signalling.exits[way][piece] if whole else -1
                if last is not None:
                    element.kept = last.section == element.section
                    at_switch = len(joined[last.way]) > 1 or len(joined[way ^ 1]) > 1
                    if start <= TOUCH_M and at_switch:
                        element.joins = last.way
                element.changes, character = self.changes(element.span, character)
                run = element.end - start
                since = 0.0 if element.section < junctions else min(since + run, length)
                element.since_junction = since
                element.clear = since >= length - TOUCH_M
                if element.signal >= 0:
                    element.rest = element.clear or not signals[element.signal].generated
                else:
                    element.rest = element.clear and signalling.moving_block
                yield element
                last, start = element, element.end

    def under(self, body: Body, step: int, *, done: bool) -> list[Element]:
        """The elements under a standing train. They need no claims, and form one grant."""
        elements = list(self.lay(body.spans(self._network), None, body.length, step))
        for element in elements:
            element.kept, element.rest = True, False
        elements[-1].rest, elements[-1].done = True, done
        return elements

    def zones(self, way: int) -> tuple[list[float], list[Character]]:
        """Where along a way each zone starts, and its character."""
        if way not in self._zones:
            track = self._network.tracks[way >> 1]
            if way & 1:
                zones = track.zones[::-1]
                starts = [track.length - zone.end for zone in zones]
                characters = [(z.speed_limit_back, -z.gradient, z.adhesion) for z in zones]
            else:
                starts = [0.0, *(zone.end for zone in track.zones[:-1])]
                characters = [(z.speed_limit, z.gradient, z.adhesion) for z in track.zones]
            self._zones[way] = starts, characters
        return self._zones[way]

    def character(self, way: int, along: float) -> Character:
        """That of the track just beyond a point of a way."""
        starts, characters = self.zones(way)
        return characters[max(bisect_right(starts, along) - 1, 0)]

    def changes(
        self, span: Span, character: Character | None
    ) -> tuple[tuple[tuple[float, Character], ...], Character | None]:
        """The changes within a span that follows track of some character, and the last one."""
        way, start, end = span
        starts, characters = self.zones(way)
        changes = []
        i = max(bisect_right(starts, start + TOUCH_M) - 1, 0)
        while i < len(starts) and starts[i] < end - 2 * TOUCH_M:
            if characters[i] != character:
                character = characters[i]
                changes.append((max(starts[i], start), character))
            i += 1
        return tuple(changes), character
