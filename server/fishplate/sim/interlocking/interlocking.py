"""The interlocking: it grants each section to one train at a time, and works the switches."""

from collections.abc import Iterable, Sequence

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.events import SignalApproached
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.interlocking.authority import Authority
from fishplate.sim.interlocking.notices import (
    TrackChanged,
    WaitChanged,
)
from fishplate.sim.interlocking.refusals import SignalHeld
from fishplate.sim.train import Fleet, Train
from fishplate.track import Span, track_of


class Interlocking(Authority):
    """The only writer of locks, switches and authority. This half works what is beside the line."""

    def __init__(
        self, infrastructure: Infrastructure, clock: Clock, bus: Bus, fleet: Fleet
    ) -> None:
        super().__init__(infrastructure, clock, bus, fleet)
        bus.subscribe(WaitChanged, self._announce_approach)

    def place(self, train: Train, under: Sequence[Element], length: float) -> None:
        """Put a train on the track, and stop those whose red ranges that puts it in."""
        super().place(train, under, length)
        self.put_back(self.settings.red_ranges)

    # Switches

    def locked_by(self, toe: int, but: Train | None = None) -> Train | None:
        """A train that is on a switch, or has authority over it."""
        section = self.infrastructure.switch_section(toe)
        for train, _ in self.locks.occupants(section):
            if train is not but:
                return train
        return None

    def set_switch(self, toe: int, leg: int) -> None:
        """Throw a switch for a client, unless it is locked."""
        if leg != self.settings.leg(toe):
            if train := self.locked_by(toe):
                name = self.infrastructure.switch_ids[toe]
                message = f"switch {name} is under {train.id} or locked in its route"
                raise Refused("switch_locked", message)
            self._throw(toe, leg, None)
            self._track_changed(self._round(toe) if toe in self.settings.manual else ())

    def preset(self, train: Train, toe: int, leg: int) -> None:
        """Throw a switch beyond a train's authority, unless it is manual or locked."""
        settings = self.settings
        if leg != settings.leg(toe) and toe not in settings.manual and not self.locked_by(toe):
            self._throw(toe, leg, train)

    def set_for_coupling(self, train: Train, toe: int, leg: int) -> None:
        """The same for a switch that the train has authority up to, but is not yet over."""
        path, s = train.path, train.motion.state(self.clock.now)[0]
        under = path.elements[train.tail_index(s) : path.index_at(s) + 1]
        section = self.infrastructure.switch_section(toe)
        if all(element.section != section for element in under):
            if toe not in self.settings.manual and not self.locked_by(toe, but=train):
                self._throw(toe, leg, train)

    def set_manual(self, toe: int, on: bool) -> None:
        """Say whether trains must leave a switch alone."""
        self.settings.set_manual(toe, on)
        self._track_changed(self._round(toe))

    # Signals and closures

    def hold_signal(self, signal: int, on: bool) -> None:
        """Hold a signal at red or let it go. A train that can stop loses authority past it."""
        self.settings.hold(signal, on)
        self._recall_past(signal)
        self.put_back([signal])
        self._track_changed(())

    def fail_signal(self, signal: int, on: bool) -> None:
        """The same for a signal that fails, or is mended."""
        self.settings.fail(signal, on)
        self._recall_past(signal)
        self.put_back([signal])
        spans = (
            (p.way, p.along, p.along + 1e-3) for p in self.infrastructure.beyond_signal(signal)
        )
        self._track_changed([s for span in spans for s in self.infrastructure.sections.on(*span)])

    def set_red_range(self, signal: int, metres: float) -> None:
        """Keep a signal at red while a train is within some distance beyond it."""
        self.settings.set_red_range(signal, metres)
        self._recall_past(signal)
        self._track_changed(())

    def put_back(self, signals: Iterable[int]) -> None:
        """Take back authority past any of some signals that is red, from trains that can stop."""
        for signal in signals:
            for train, i in list(self.restrictions.approaching(signal)):
                if i + 1 < train.path.granted and self.restrictions.at_signal(train, i + 1):
                    self.stop_short(train, train.path.ends[i])

    def check_red_ranges(self, train: Train) -> None:
        """Put back the signals ahead of a train whose red ranges others have run into."""
        path, red_ranges = train.path, self.settings.red_ranges
        here = path.index_at(train.motion.state(self.clock.now)[0])
        ahead = path.elements[here : path.granted - 1]
        self.put_back([element.signal for element in ahead if element.signal in red_ranges])

    def close(self, spans: Sequence[Span]) -> list[Train]:
        """Close track, and return the trains that are on it or cannot stop short of it."""
        self.settings.close(spans)
        network, keeping = self.infrastructure.network, []
        sections = [section for span in spans for section in self.infrastructure.sections.on(*span)]
        self.recall_from(sections)
        for train in self.locks.others_in(sections, None):
            s = train.motion.state(self.clock.now)[0]
            starts = [
                end - (own[2] - max(own[1], network.as_way(span, own[0])[1]))
                for own, end in train.path.spans(s - train.length, train.path.authority)
                for span in spans
                if network.overlap(own, span)
            ]
            if starts and not self.stop_short(train, min(starts)):
                keeping.append(train)
        self._track_changed(sections)
        return keeping

    def set_temporary_limits(
        self, limits: list[tuple[Span, float]], changed: Sequence[Span]
    ) -> None:
        """Have just some limits, which differ from the old on some spans. Trains brake for them."""
        self.settings.set_temporary_limits(limits)
        sections = [s for span in changed for s in self.infrastructure.sections.on(*span)]
        self.recall_from(sections)
        tracks = {track_of(way) for way, _, _ in changed}
        for train in self._fleet.on_track.values():
            if any(track_of(element.way) in tracks for element in train.path.elements):
                self.reprofile(train)
                self._fleet.wake(train)
        self._track_changed(sections)

    def reopen(self, spans: Sequence[Span], but: Sequence[Span] = ()) -> None:
        """Open track again, ``but`` for what is among some other spans."""
        self.settings.reopen(spans)
        for span in but:
            self.settings.close([span])
        self._track_changed([s for span in spans for s in self.infrastructure.sections.on(*span)])

    def _recall_past(self, signal: int) -> None:
        for section in self.infrastructure.before_signal(signal):
            self.recall_from([section])
            for train, _ in self.locks.occupants(section):
                self.recall(train)

    def _throw(self, toe: int, leg: int, train: Train | None) -> None:
        if leg != self.settings.leg(toe):
            self.recall_from([self.infrastructure.switch_section(toe)])
            self.settings.throw(toe, leg, train)

    def _track_changed(self, sections: Sequence[int]) -> None:
        """Stop the trains that a red range now bars, and have every waiting train ask again."""
        self.put_back(self.settings.red_ranges)
        self._bus.notify(TrackChanged(sections))
        self.waits.wake_all()

    def _round(self, toe: int) -> list[int]:
        """The sections on either side of a switch."""
        ways = toe, *self.infrastructure.network.switches[toe].legs
        return [self.infrastructure.sections.along[way][0] for way in ways]

    def _announce_approach(self, notice: WaitChanged) -> None:
        if type(notice.refusal) is SignalHeld:
            signal = self.infrastructure.signals[notice.refusal.signal]
            self._bus.emit(SignalApproached(notice.train.id, signal.id))
