"""The interlocking: it grants each section to one train at a time, and works the switches."""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.events import SignalApproached
from fishplate.sim.infrastructure import NO_SIGNAL, Element, Infrastructure
from fishplate.sim.interlocking.crossings import LevelCrossings
from fishplate.sim.interlocking.lock_reports import LockReports
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.notices import (
    AuthorityTakenBack,
    Recalling,
    TrackChanged,
    WaitChanged,
)
from fishplate.sim.interlocking.refusals import Occupied, SignalHeld
from fishplate.sim.interlocking.restrictions import Restrictions
from fishplate.sim.interlocking.settings import Settings
from fishplate.sim.interlocking.waits import Waits
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.waiting import Refusal
from fishplate.track import TOUCH_M, Span

Consent = Callable[[Train, int], Refusal | None]
"""The dispatcher's last word on a train's elements before an index, which are safe to grant."""


class Interlocking:
    """The only writer of locks, switches and authority."""

    def __init__(
        self, infrastructure: Infrastructure, clock: Clock, bus: Bus, fleet: Fleet
    ) -> None:
        self.infrastructure = infrastructure
        self.clock, self._bus, self._fleet = clock, bus, fleet
        self.locks = Locks(infrastructure.sections.count, clock, fleet)
        self.settings = Settings(infrastructure, bus)
        self.waits = Waits(clock, bus, fleet, self.locks)
        self.restrictions = Restrictions(
            infrastructure, clock, fleet, self.locks, self.settings, self.waits
        )
        self.crossings = LevelCrossings(infrastructure.network, clock, fleet, self.waits)
        self.reports: LockReports | None = None
        bus.subscribe(WaitChanged, self._announce_approach)

    def report_locks(self) -> LockReports:
        """From now on, send notices of each lock and release, beginning with what is held."""
        if self.reports is None:
            self.reports = LockReports(self.clock, self._bus, self.locks)
            for train in self._fleet.on_track.values():
                tail = train.tail_index(train.motion.state(self.clock.now)[0])
                self.reports.locking(train, tail, train.path.granted, train.needed(self.clock.now))
        return self.reports

    # Authority

    def request(self, train: Train, until: int, consent: Consent) -> Refusal | None:
        """Grant a train the elements of its path before index ``until``, or say why not.

        It gets fewer if a signal among them may not clear, or if they come back to a section.
        """
        locks, settings, path = self.locks, self.settings, train.path
        elements, first = path.elements, path.granted
        if settings.held or settings.red_ranges:
            for i in range(first, until):
                if elements[i - 1].signal != NO_SIGNAL and elements[i].end > elements[i].start:
                    if refusal := self.restrictions.at_signal(train, i):
                        if i == first:
                            return refusal
                        until = i
                        break
        if until - first > 2:
            until = first + _before_any_repeat(elements[first:until])

        restricted = locks.shared or settings.closed or settings.manual or train.traction.forces
        free = locks.first_held(train, until)
        for i in range(first, until):
            element = elements[i]
            if restricted or element.call_on:
                if refusal := self.restrictions.on_track(train, element):
                    return refusal
            if not element.already_held:
                section = element.section
                if i >= free:
                    self.recall_from([section])
                    for other, _ in locks.occupants(section):
                        if other is not train or self.infrastructure.sections.is_junction(section):
                            return self.waits.listen(train, Occupied(other.number, section))

        refusal = consent(train, until)
        if refusal is None and self.crossings.on_track:
            refusal = self.crossings.request(train, path.authority, path.ends[until - 1])
        if refusal is None:
            self.grant(train, until)
        return refusal

    def grant_clear(self, train: Train, asked: int, until: int) -> bool:
        """Grant the routes before index ``until``, as far as they are free and need no change.

        Unless that takes in all before index ``asked``, this returns False. Those from there on are
        granted *in advance*, which only saves the train asking for each. Until it would have, they
        count as free, and are recalled for anyone who wants them.
        """
        settings, path, junctions = (
            self.settings,
            train.path,
            self.infrastructure.sections.junctions,
        )
        elements, good, forces = path.elements, path.granted, train.formation.traction.forces
        wary = settings.restricted or self.crossings.on_track
        for i in range(good, self.locks.first_held(train, until)):
            element = elements[i]
            if (wary or (forces and element.changes)) and self._needs_care(train, i):
                break
            if element.switch_from is not None and not settings.lie_for(
                element.switch_from, element.way
            ):
                break
            if element.may_wait:
                if element.section < junctions and self._to_set_early(train, i + 1):
                    break
                good = i + 1
        if good < asked or good == path.granted:
            return False
        self._lock(train, path.granted, good, asked)
        return True

    def recall(self, train: Train) -> None:
        """Take back whatever a train has been granted in advance."""
        if (needed := train.needed(self.clock.now)) < train.path.granted:
            self._bus.notify(Recalling(train))
            self._unlock(train, train.path.cut_back(needed))

    def recall_from(self, sections: Iterable[int]) -> None:
        """The same for the trains that have been granted any of some sections in advance."""
        for section in sections:
            holder = self.locks.holder[section]
            if holder is not None and self.locks.in_advance(holder, section):
                self.recall(holder)

    def grant(self, train: Train, until: int, *, first: int | None = None) -> None:
        """Extend a train's authority to index ``until``, over track that is known to be free.

        That locks the sections, from element ``first`` or the old authority on, and sets the
        switches in them.
        """
        elements, first = train.path.elements, train.path.granted if first is None else first
        self._lock(train, first, until, until)
        for element in elements[first:until]:
            if element.switch_from is not None:
                for toe, leg in self.infrastructure.switches_between(
                    element.switch_from, element.way
                ):
                    self.settings.throw(toe, leg, train)
        for toe, leg in self._to_set_early(train, until):
            self.settings.throw(toe, leg, train)

    def retract(self, train: Train, s: float) -> None:
        """Take back a train's authority beyond a position at which it can stop."""
        self.recall(train)
        if s < train.path.authority - TOUCH_M:
            lost = train.path.retract(s)
            self._bus.notify(AuthorityTakenBack(train, lost))
            self._unlock(train, lost)

    def stop_short(self, train: Train, s: float) -> bool:
        """End a train's authority at a position if it can stop there, and say whether it can."""
        if train.stopping_point(self.clock.now) > s + TOUCH_M:
            return False
        if s < train.authority(self.clock.now) - TOUCH_M:
            train.path.choose([])
        self.retract(train, s)
        return True

    # Trains that are put on the track, and taken off it

    def place(self, train: Train, under: Sequence[Element], length: float) -> None:
        """Give a train that holds nothing the track under it, and set the switches there."""
        path = train.path
        self.recall_from(element.section for element in under)
        front = train.motion.start + length if train.on_track else 0.0
        path.restart(under, front, length)
        train.motion.jump(self.clock.now, front)
        for element, end in zip(under, path.ends, strict=True):
            self.locks.share(train, element.section, end + train.length)
        self.grant(train, train.path.granted, first=0)
        self.put_back(self.settings.red_ranges)

    def vacate(self, train: Train) -> None:
        """Release all that a train holds, by moving its position beyond all of it."""
        self.recall(train)
        for _, kind, section in train.timer.marks:
            if kind == "release":
                self.waits.released(section)
        self.waits.progressed(train.number)
        train.timer.clear_marks()
        if self.reports:
            self.reports.vacated(train)
        now = self.clock.now
        train.end_segment(now)
        train.motion.jump(now, train.path.authority + 2 * train.length + 1.0)

    def remove(self, train: Train) -> None:
        """Forget the path of a train that has vacated the track."""
        train.path.clear()

    def restore(self, train: Train) -> None:
        """Lock what a train from a snapshot holds."""
        for section, clear_at in self._held_by(train).items():
            self.locks.share(train, section, clear_at)

    def restore_path(self, train: Train, under: list[Element], ahead: list[Element]) -> None:
        """Give a train from a snapshot the track under it, and its authority."""
        front = train.motion.start
        train.path.restart(under, front, train.length)
        train.path.extend(ahead, front - train.length)
        train.path.grant(len(under) + len(ahead))
        self.restore(train)

    # Switches

    def locked_by(self, toe: int, but: Train | None = None) -> Train | None:
        """A train that is on a switch, or has authority over it."""
        section = self.infrastructure.switch_section(toe)
        return next(iter(self.locks.others_in([section], but)), None)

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
        if toe not in self.settings.manual and not self.locked_by(toe):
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

    def reopen(self, spans: Sequence[Span]) -> None:
        """Open track again."""
        self.settings.reopen(spans)
        self._track_changed([s for span in spans for s in self.infrastructure.sections.on(*span)])

    def _needs_care(self, train: Train, index: int) -> bool:
        """Whether an element of a train's path takes more than a look at its last holder."""
        signal, element = train.path.elements[index - 1].signal, train.path.elements[index]
        if signal in self.settings.held or signal in self.settings.red_ranges:
            return True
        if self.crossings.any_on(element):
            return True
        return self.restrictions.barred(train, element) is not None

    def _lock(self, train: Train, first: int, until: int, asked: int) -> None:
        path, wanted = train.path, self.waits.for_section
        if self.reports:
            self.reports.locking(train, first, until, asked)
        self.locks.lock(train, first, until)
        for i in range(first, until) if wanted else ():
            if (section := path.elements[i].section) in wanted:
                self._fleet.mark(train, path.ends[i] + train.length, "release", section)
        path.grant(until, asked)

    def _unlock(self, train: Train, lost: list[Element]) -> None:
        held = self._held_by(train)
        for element in reversed(lost):
            clear_at = held.get(element.section, -inf)
            self.locks.shorten(train, element.section, clear_at)
            if self.reports:
                self.reports.shortened(train, element.section, clear_at)
            self.waits.released(element.section)
        self._fleet.wake(train)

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

    def _to_set_early(self, train: Train, index: int) -> list[tuple[int, int]]:
        """The switches that lie wrong, in whose area a train would stand before an element."""
        elements, plant, settings = train.path.elements, self.infrastructure, self.settings
        if index == len(elements) or (before := elements[index].switch_from) is None:
            return []
        section = elements[index - 1].section
        return [
            (toe, leg)
            for toe, leg in plant.switches_between(before, elements[index].way)
            if plant.switch_section(toe) == section and section not in self.locks.shared
            if toe not in settings.manual and settings.leg(toe) != leg
        ]

    def _held_by(self, train: Train) -> dict[int, float]:
        """The sections under a train and in its authority, and where it will have left each."""
        path, tail = train.path, train.tail_index(train.motion.state(self.clock.now)[0])
        held = range(tail, path.granted)
        return {path.elements[i].section: path.ends[i] + train.length for i in held}

    def _announce_approach(self, notice: WaitChanged) -> None:
        if isinstance(notice.refusal, SignalHeld):
            signal = self.infrastructure.signals[notice.refusal.signal]
            self._bus.emit(SignalApproached(notice.train.id, signal.id))


def _before_any_repeat(elements: Sequence[Element]) -> int:
    """How many elements come before one that re-enters a section, as in a balloon loop."""
    seen = set()
    for i, element in enumerate(elements):
        if not element.already_held and element.section in seen:
            return i
        seen.add(element.section)
    return len(elements)
