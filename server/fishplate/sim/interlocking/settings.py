"""How the switches lie, and what clients have held, closed or taken into their own hands."""

from collections.abc import Iterable, Iterator, Sequence

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.events import SwitchThrown
from fishplate.sim.infrastructure import Infrastructure, position_name
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose, Span, reverse, track_of


class Settings:
    """The state of the track. Anyone may read it; only the ``Interlocking`` changes it."""

    def __init__(self, infrastructure: Infrastructure, bus: Bus) -> None:
        self._infrastructure, self._network, self._bus = infrastructure, infrastructure.network, bus
        switches, red_ranges = infrastructure.unusual_switches, infrastructure.red_ranges
        self.lies = {switch.toe: switch.leg for switch in switches}
        """By toe, the leg that each switch lies for. Any other lies for its first."""
        self.manual = {switch.toe: None for switch in switches if switch.manual}
        """The toes of the switches that only clients throw, as an ordered set."""
        self.held: dict[int, None] = {}
        """The signals that a client holds at red, likewise."""
        self.failed: dict[int, None] = {}
        self.at_danger: set[int] = set()
        """The signals that are held or have failed."""
        self.temporary_limits: dict[int, list[tuple[Span, float]]] = {}
        """By track, its restricted parts and their speeds."""
        self.red_ranges = dict(red_ranges)
        """By signal, how many metres beyond it must be clear of trains."""
        self.closed: dict[int, list[Span]] = {}
        """By track, its closed parts."""

    @property
    def restricted(self) -> bool:
        """Whether anything is held, closed, manual or has a red range."""
        return bool(self.at_danger or self.closed or self.manual or self.red_ranges)

    def leg(self, toe: int) -> int:
        """The leg that a switch lies for."""
        return self.lies.get(toe, 0)

    def way_after(self, way: int) -> int | None:
        """The way that follows one as the switches lie."""
        legs = self._network.joined[way]
        return legs[self.lies.get(reverse(way), 0)] if legs else None

    def spans_ahead(self, start: Pose, chosen: Sequence[int] = ()) -> Iterator[Span]:
        """The track from a pose on, by the ``chosen`` ways and then as the switches lie.

        It ends at a dead end, before the wrong end of one-way track, or on coming round again.
        """
        network, hints = self._network, iter(chosen)
        way, along = start.way, start.along
        if not network.allows(way) and along < network.lengths[way] - TOUCH_M:
            return
        seen: set[int] = set()
        while True:
            yield way, along, network.lengths[way]
            hint = next(hints, None)
            after = hint if hint in network.joined[way] else self.way_after(way)
            if after is None or after in seen or not network.allows(after):
                return
            seen.add(after)
            way, along = after, 0.0

    def is_closed(self, span: Span) -> bool:
        """Whether any of a span is closed."""
        closed = self.closed.get(track_of(span[0]), ())
        return any(self._network.overlap(span, part) for part in closed)

    def lie_for(self, before: int, after: int) -> bool:
        """Whether the switches lie for a pass from one way to the next."""
        for toe, leg in self._infrastructure.switches_between(before, after):
            if self.lies.get(toe, 0) != leg:
                return False
        return True

    def manual_against(self, before: int, after: int) -> int | None:
        """The toe of a manual switch that does not lie for a pass from one way to the next."""
        for toe, leg in self._infrastructure.switches_between(before, after):
            if toe in self.manual and self.lies.get(toe, 0) != leg:
                return toe
        return None

    def ways_on(self, way: int) -> list[int]:
        """The ways that may follow one without a manual switch being thrown."""
        onward = self._network.onward[way]
        return [after for after in onward if self.manual_against(way, after) is None]

    def throw(self, toe: int, leg: int, train: Train | None = None) -> None:
        """Make a switch lie for a leg, for a train or for a client."""
        if self.lies.get(toe, 0) != leg:
            self.lies[toe] = leg
            name = self._infrastructure.switch_ids[toe]
            self._bus.emit(SwitchThrown(name, position_name(leg), train.id if train else None))

    def set_manual(self, toe: int, on: bool) -> None:
        """Say whether trains must leave a switch alone."""
        _flag(self.manual, toe, on)

    def hold(self, signal: int, on: bool) -> None:
        """Hold a signal at red, or let it go."""
        _flag(self.held, signal, on)
        self.at_danger = {*self.held, *self.failed}

    def fail(self, signal: int, on: bool) -> None:
        """Have a signal fail to red, or be mended."""
        _flag(self.failed, signal, on)
        self.at_danger = {*self.held, *self.failed}

    def set_temporary_limits(self, limits: Iterable[tuple[Span, float]]) -> None:
        """Have just these."""
        self.temporary_limits = {}
        for span, speed in limits:
            self.temporary_limits.setdefault(track_of(span[0]), []).append((span, speed))

    def set_red_range(self, signal: int, metres: float) -> None:
        """Give a signal a red range, or with 0 none."""
        self.red_ranges.pop(signal, None)
        if metres:
            self.red_ranges[signal] = metres

    def close(self, spans: Sequence[Span]) -> None:
        """Close track."""
        self.reopen(spans)
        for span in spans:
            self.closed.setdefault(track_of(span[0]), []).append(span)

    def reopen(self, spans: Iterable[Span]) -> None:
        """Open whatever of some spans is closed."""
        for way, start, end in spans:
            parts = [self._network.as_way(p, way) for p in self.closed.pop(track_of(way), ())]
            left = [(way, low, min(high, start)) for _, low, high in parts]
            left += [(way, max(low, end), high) for _, low, high in parts]
            if left := [span for span in left if span[2] - span[1] > TOUCH_M]:
                self.closed[track_of(way)] = left

    def restore(
        self,
        lies: dict[int, int],
        manual: Iterable[int],
        held: Iterable[int],
        red_ranges: dict[int, float],
        closed: Iterable[Span],
        failed: Iterable[int],
        limits: Iterable[tuple[Span, float]],
    ) -> None:
        """Be as a snapshot says."""
        self.lies, self.red_ranges = lies, red_ranges
        self.manual, self.held = dict.fromkeys(manual), dict.fromkeys(held)
        self.failed = dict.fromkeys(failed)
        self.at_danger = {*self.held, *self.failed}
        self.set_temporary_limits(limits)
        for span in closed:
            self.closed.setdefault(track_of(span[0]), []).append(span)


def first_metres(spans: Iterable[Span], metres: float) -> Iterator[Span]:
    """The first so many metres of some spans."""
    for way, start, end in spans:
        yield way, start, min(end, start + metres)
        metres -= end - start
        if metres <= TOUCH_M:
            return


def _flag(flags: dict[int, None], key: int, on: bool) -> None:
    if on:
        flags[key] = None
    else:
        flags.pop(key, None)
