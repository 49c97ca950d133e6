"""Reasons to refuse track that is free: held signals, red ranges, closures, switches and slopes.

Whoever is given a refusal here is also woken when its cause has gone.
"""

from collections.abc import Iterable, Iterator

from fishplate.sim.core.clock import Clock
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.infrastructure import Element, Infrastructure, ways_entered
from fishplate.sim.infrastructure.zones import Changes
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.refusals import (
    Closed,
    ManualSwitch,
    Obstructed,
    RedRange,
    SignalFailed,
    SignalHeld,
    TooSteep,
)
from fishplate.sim.interlocking.settings import Settings, first_metres
from fishplate.sim.interlocking.waits import Waits
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.waiting import Refusal, Release
from fishplate.track import TOUCH_M, Pose, Span, reverse

LEAST_BRAKING_MPS2 = 0.01
"""A train whose brakes leave less than this on a slope cannot be held on it."""


class Restrictions:
    """Looks for what forbids a train to pass a signal, or to run over an element."""

    def __init__(
        self,
        infrastructure: Infrastructure,
        clock: Clock,
        fleet: Fleet,
        locks: Locks,
        settings: Settings,
        waits: Waits,
    ) -> None:
        self._infrastructure, self._network = infrastructure, infrastructure.network
        self._clock, self._fleet = clock, fleet
        self._locks, self._settings, self._waits = locks, settings, waits

    def at_signal(self, train: Train, index: int) -> Refusal | None:
        """Why the signal before an element of a train's path may not clear, if there is a reason.

        If a red range is clear, the train looks at it again while it can still stop. Grants skip
        this where ``Settings`` has no signal at danger or with a red range: see ``authority``.
        """
        signal = train.path.elements[index - 1].signal
        if signal in self._settings.at_danger:
            return SignalFailed(signal) if signal in self._settings.failed else SignalHeld(signal)
        if signal not in self._settings.red_ranges:
            return None
        spans = self._red_range(train, index)
        refusal = self.in_red_range(train, signal, spans)
        if refusal is None:
            self._look_again_in_time(train, index)
        for way, _, _ in spans[:-1] if refusal else ():
            if reverse(way) in self._network.switches:  # another train may throw it
                section = self._infrastructure.switch_section(reverse(way))
                self._waits.wake_on(train, Release(section))
        return refusal

    def in_red_range(self, train: Train, signal: int, spans: Iterable[Span]) -> Refusal | None:
        """Whom a train must wait for in some spans of a signal's red range.

        The train that it is to couple to does not count: it is called on past the signal.
        """
        for other, section, gone_at in self.trains_on(spans, head_on=True):
            if other is not train and other.number != train.duty.partner:
                return self._waits.listen(train, RedRange(other.number, signal, section, gone_at))
        return None

    def barred(self, train: Train, element: Element) -> Refusal | None:
        """Why the track of an element is not fit for a train, whoever else is about."""
        settings = self._settings
        if settings.closed and settings.is_closed(element.span):
            return Closed()
        if element.switch_from is not None and settings.manual:
            if (toe := settings.manual_against(element.switch_from, element.way)) is not None:
                return ManualSwitch(toe)
        return _runaway(train, element.changes) if element.changes else None

    def on_track(self, train: Train, element: Element) -> Refusal | None:
        """Why an element may not be granted to a train, whoever holds its section."""
        if refusal := self.barred(train, element):
            return refusal
        if element.call_on or element.section in self._locks.shared:
            for other, _ in self._locks.occupants(element.section):
                if other is not train and self.in_the_way(other, element):
                    return self._waits.listen(train, Obstructed(other.number, element.section))
        return None

    def too_steep(self, train: Train, span: Span) -> bool:
        """Whether a span has a slope on which a train's brakes could not hold it."""
        zones = self._infrastructure.zones
        return train.traction.forces and bool(_runaway(train, zones.changes(span)))

    def trains_on(
        self, spans: Iterable[Span], *, head_on: bool = False
    ) -> Iterator[tuple[Train, int, float]]:
        """The trains on some spans, nearest first; with ``head_on``, also those cleared towards us.

        With each come a section that it holds, and a position before which it will not have left
        the span.
        """
        network, now = self._network, self._clock.now
        for span in spans:
            for section in self._infrastructure.sections.on(*span):
                found = []
                for train, _ in self._locks.occupants(section):
                    path, s = train.path, train.motion.state(now)[0]
                    covered = list(path.spans(s - train.length, s))
                    if head_on and path.runs_on(reverse(span[0]), s):
                        cleared = path.spans(s, train.authority(now))
                        covered += (c for c in cleared if c[0][0] != span[0])
                    if parts := [part for part in covered if network.overlap(part[0], span)]:
                        nearest = min(network.as_way(own, span[0])[1] for own, _ in parts)
                        own, own_end = parts[-1]
                        past = max(own[2] - network.as_way(span, own[0])[2], 0.0)
                        found.append((nearest, train.number, own_end - past + train.length))
                for _, number, gone_at in sorted(found):
                    yield self._fleet.by_number[number], section, gone_at

    def approaching(self, signal: int) -> Iterator[tuple[Train, int]]:
        """The trains with authority to a signal or past it, and each one's element before it."""
        now = self._clock.now
        for train in self._locks.others_in(self._infrastructure.before_signal(signal), None):
            path, s = train.path, train.motion.state(now)[0]
            for i in range(path.index_at(s), train.needed(now)):
                if path.elements[i].signal == signal and path.ends[i] > s - TOUCH_M:
                    yield train, i

    def in_the_way(self, other: Train, element: Element) -> bool:
        """Whether a train that shares an element's section is on it, or over its junction."""
        path, s = other.path, other.motion.state(self._clock.now)[0]
        held = path.spans(s - other.length, path.authority)
        if any(self._network.overlap(span, element.span) for span, _ in held):
            return True
        if element.switch_from is None:
            return False
        needed = self._junction_ends(element.way)
        return any(
            under.switch_from is not None and under.way in needed
            for under in path.elements[other.tail_index(s) + 1 : path.granted]
        )

    def _red_range(self, train: Train, index: int) -> list[Span]:
        """The range of the signal before an element of a train's path, the way that it will go."""
        path = train.path
        before = path.elements[index - 1]
        chosen = ways_entered(path.elements[index:])
        chosen += path.chosen[len(ways_entered(path.planned)) :]
        spans = self._settings.spans_ahead(Pose(before.way, before.end), chosen)
        return list(first_metres(spans, self._settings.red_ranges[before.signal]))

    def _look_again_in_time(self, train: Train, index: int) -> None:
        habits, envelope = self._infrastructure.scenario.auto_drive, train.envelope(self._clock.now)
        short = max(habits.stop_short * self._network.layout.cell, 1.0)
        last_look = train.path.ends[index - 1] - envelope.limit**2 / 2 / envelope.brake - short
        if last_look > reached(train.motion.state(self._clock.now)[0]):
            self._fleet.mark(train, last_look, "red_range", train.path.elements[index - 1].signal)

    def _junction_ends(self, way: int) -> set[int]:
        """The ways that start at the junction where one does."""
        ends, trail = {way}, [way]
        while trail:
            for end in self._network.joined[reverse(trail.pop())]:
                if end not in ends:
                    ends.add(end)
                    trail.append(end)
        return ends


def _runaway(train: Train, changes: Changes) -> TooSteep | None:
    traction = train.formation.traction
    for _, (_, grade, mu) in changes if traction.forces else ():
        if traction.braking(grade, mu) < LEAST_BRAKING_MPS2:
            return TooSteep(grade)
    return None
