"""Granting each section to one train at a time, and taking it back."""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock
from fishplate.sim.dynamics.envelope import Profile, reached
from fishplate.sim.infrastructure import NO_SIGNAL, Element, Infrastructure
from fishplate.sim.infrastructure.profiles import profile_over
from fishplate.sim.interlocking.crossings import LevelCrossings
from fishplate.sim.interlocking.lock_reports import LockReports
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.notices import (
    AuthorityTakenBack,
    Recalling,
)
from fishplate.sim.interlocking.refusals import Occupied
from fishplate.sim.interlocking.restrictions import Restrictions
from fishplate.sim.interlocking.route_setting import RouteSetting
from fishplate.sim.interlocking.settings import Settings
from fishplate.sim.interlocking.waits import Waits
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.waiting import Refusal
from fishplate.track import TOUCH_M

Consent = Callable[[Train, int], Refusal | None]
"""The dispatcher's last word on a train's elements before an index, which are safe to grant."""


class Authority:
    """The half of the interlocking that answers trains."""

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
        self.crossings = LevelCrossings(infrastructure, clock, fleet, self.waits)
        self.reports: LockReports | None = None
        self.route_setting: RouteSetting | None = None
        if infrastructure.sections.lags([0]):
            self.route_setting = RouteSetting(infrastructure, clock, bus, self.locks)

    def report_locks(self) -> LockReports:
        """From now on, send notices of each lock and release, beginning with what is held."""
        if self.reports is None:
            self.reports = LockReports(self._bus)
            for train in self._fleet.on_track.values():
                self._report_held(train)
        return self.reports

    def stop_reporting(self) -> None:
        """Send no more of those notices."""
        self.reports = None
        for train in self._fleet.on_track.values():
            train.motion.watch(None)

    # Authority

    def request(self, train: Train, until: int, consent: Consent) -> Refusal | None:
        """Grant a train the elements of its path before index ``until``, or say why not.

        It gets fewer if a signal among them may not clear, or if they come back to a section.
        """
        locks, settings, path = self.locks, self.settings, train.path
        elements, first = path.elements, path.granted
        if settings.at_danger or settings.red_ranges:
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
        free, junctions = locks.first_held(train, until), self.infrastructure.sections.junctions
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
                        fouls = section != elements[first - 1].overlap and section < junctions
                        if other is not train or fouls:
                            return self.waits.listen(train, Occupied(other.number, section))
        if (overlap := elements[until - 1].overlap) is not None:
            self.recall_from([overlap])
            for other in locks.others_in([overlap], train):
                return self.waits.listen(train, Occupied(other.number, overlap))

        refusal = consent(train, until)
        if refusal is None and self.route_setting:
            refusal = self._set_route(train, until, self.route_setting)
        if refusal is None and self.crossings.on_track:
            refusal = self.crossings.request(train, path.authority, path.ends[until - 1])
        if refusal is None:
            self._set_and_lock(train, first, until)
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
        if self.infrastructure.sight and not self.infrastructure.blocks:
            until = asked  # where it would sight a distant signal depends on how it is driven
        until = self.locks.first_held(train, until)
        if self.route_setting:
            until = self.route_setting.first_unset(train, until)
        for i in range(good, until):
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
            self._unlock(train, train.path.cut_back(needed), in_advance=True)

    def recall_from(self, sections: Iterable[int]) -> None:
        """The same for the trains that have been granted any of some sections in advance."""
        for section in sections:
            holder = self.locks.holder[section]
            if holder and holder.motion.state(self.clock.now)[0] < self.locks.clear_at[section]:
                if self.locks.in_advance(holder, section):
                    self.recall(holder)

    def grant(self, train: Train, until: int) -> None:
        """Extend a train's authority to index ``until``, over track that has no other occupant."""
        path = train.path
        self.recall_from([element.section for element in path.elements[path.granted : until]])
        self._set_and_lock(train, path.granted, until)

    def profile(self, train: Train, until: int) -> Profile:
        """The conditions from a train's tail on, over its elements before an index."""
        path, tail = train.path, train.tail_index(train.motion.state(self.clock.now)[0])
        start = path.ends[tail] - (path.elements[tail].end - path.elements[tail].start)
        limits, caps = self.settings.temporary_limits, train.duty.itinerary.program.caps
        return profile_over(self.infrastructure, path.elements[tail:until], start, limits, caps)

    def reprofile(self, train: Train) -> None:
        """Bring the conditions within a train's authority up to date."""
        train.path.set_profile(self.profile(train, train.path.granted))

    def retract(self, train: Train, s: float) -> None:
        """Take back a train's authority beyond a position at which it can stop."""
        self.recall(train)
        if s < train.path.authority - TOUCH_M:
            lost = train.path.retract(s)
            self._bus.notify(AuthorityTakenBack(train, lost))
            self._unlock(train, lost)

    def drop_overlaps(self, train: Train) -> bool:
        """Free the track behind a standing train for one that will couple. False if it was free."""
        lost = train.path.drop_overlaps(train.motion.start - train.length)
        if lost:
            self._unlock(train, lost)
        return bool(lost)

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
        self._restart(train, under, front, length)
        train.motion.jump(self.clock.now, front)
        for element, end in zip(under, path.ends, strict=True):
            self.locks.share(train, element.section, end + train.length + element.beyond)
        self._set_and_lock(train, 0, path.granted)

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
        beyond = self.infrastructure.sections.overlap
        train.motion.jump(now, train.path.authority + 2 * train.length + 1.0 + beyond)

    def remove(self, train: Train) -> None:
        """Forget the path of a train that has vacated the track."""
        train.path.clear()

    def restore(self, train: Train) -> None:
        """Lock what a train from a snapshot holds."""
        for section, clear_at in self._held_by(train).items():
            self.locks.share(train, section, clear_at)
        self._report_held(train)

    def restore_path(self, train: Train, under: list[Element], ahead: list[Element]) -> None:
        """Give a train from a snapshot the track under it, and its authority."""
        front = train.motion.start
        self._restart(train, under, front, train.length)
        train.path.extend(ahead, front - train.length)
        train.path.grant(len(under) + len(ahead))
        self.reprofile(train)
        self.restore(train)

    def _restart(self, train: Train, under: Sequence[Element], front: float, length: float) -> None:
        train.path.restart(under, front, length, self.infrastructure.sight)
        if self.route_setting:
            self.route_setting.look_at(element.section for element in under)
            train.motion.remember(self.route_setting.memory_ns)

    def _needs_care(self, train: Train, index: int) -> bool:
        """Whether an element of a train's path takes more than a look at its last holder."""
        signal, element = train.path.elements[index - 1].signal, train.path.elements[index]
        if signal in self.settings.at_danger or signal in self.settings.red_ranges:
            return True
        if self.crossings.any_on(element):
            return True
        return self.restrictions.barred(train, element) is not None

    def _set_and_lock(self, train: Train, first: int, until: int) -> None:
        self._lock(train, first, until, until)
        self._throw_for(train, first, until)

    def _lock(self, train: Train, first: int, until: int, asked: int) -> None:
        path, wanted = train.path, self.waits.for_section
        if self.reports:
            self.reports.locking(train, first, until, asked)
        self.locks.lock(train, first, until)
        for _, section, s in path.locks(first, until, train.length) if wanted else ():
            if section in wanted:
                self._fleet.mark(train, s, "release", section)
        path.grant(until, asked)
        if self.settings.temporary_limits or train.duty.itinerary.program.caps:
            self.reprofile(train)

    def _unlock(self, train: Train, lost: list[Element], *, in_advance: bool = False) -> None:
        held = self._held_by(train)
        overlaps = [element.overlap for element in lost if element.overlap is not None]
        for section in (*overlaps, *(element.section for element in reversed(lost))):
            clear_at = held.get(section, -inf)
            self.locks.shorten(train, section, clear_at)
            if self.reports:
                self.reports.shortened(train, section, clear_at)
            if self.route_setting and clear_at == -inf and not in_advance:
                self.route_setting.given_up(train, section)
            self.waits.released(section)
        unnoticed = in_advance and train.motion.ride_ends >= self.clock.now
        self._fleet.wake(train)
        if unnoticed:
            train.motion.end_ride(self.clock.now)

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
        s = train.motion.state(self.clock.now)[0]
        locks = train.path.locks(train.held_index(s), train.path.granted, train.length)
        return {section: clear_at for _, section, clear_at in locks if clear_at > reached(s)}

    def _report_held(self, train: Train) -> None:
        if self.reports:
            first = train.held_index(train.motion.state(self.clock.now)[0])
            self.reports.locking(train, first, train.path.granted, train.needed(self.clock.now))

    def _set_route(self, train: Train, until: int, times: RouteSetting) -> Refusal | None:
        """Move the switches of a route that is clear, and say if it cannot be granted yet."""
        first = train.path.granted
        sections = [section for _, section, _ in train.path.locks(first, until, 0.0)]
        if train.path.elements[first].switch_from is not None:  # it may lie in the section before
            sections.append(train.path.elements[first - 1].section)
        if (refusal := times.not_free(train, sections)) is None:
            self._throw_for(train, first, until)
            refusal = times.not_set(train, sections)
        return refusal and self.waits.listen(train, refusal)

    def _throw_for(self, train: Train, first: int, until: int) -> None:
        between = self.infrastructure.switches_between
        for element in train.path.elements[first:until]:
            if element.switch_from is not None:
                for toe, leg in between(element.switch_from, element.way):
                    self.settings.throw(toe, leg, train)
        for toe, leg in self._to_set_early(train, until):
            self.settings.throw(toe, leg, train)


def _before_any_repeat(elements: Sequence[Element]) -> int:
    """How many elements come before one that re-enters a section, as in a balloon loop."""
    seen = set()
    for i, element in enumerate(elements):
        if not element.already_held and element.section in seen:
            return i
        seen.add(element.section)
    return len(elements)
