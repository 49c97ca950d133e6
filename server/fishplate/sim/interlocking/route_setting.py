"""The time that it takes to release a section, to move its switches, and to set a route over it.

A route is set as soon as it can be. So a train waits for this only if it needs a section that has
just been freed, or a switch that does not lie for it yet.
"""

from collections.abc import Iterable, Iterator

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock, nanoseconds
from fishplate.sim.core.events import SwitchThrown
from fishplate.sim.infrastructure import Infrastructure
from fishplate.sim.interlocking.lock_reports import LockReports
from fishplate.sim.interlocking.notices import SectionReleased
from fishplate.sim.interlocking.refusals import SettingRoute
from fishplate.sim.train import Train

Recent = dict[int, tuple[int, int]]
"""By section: the time from which a route can be set over it, and the last train, or -1."""


class RouteSetting:
    """It exists only under rules that have such times."""

    def __init__(self, plant: Infrastructure, clock: Clock, bus: Bus, reports: LockReports) -> None:
        self._plant, self._clock, self._reports = plant, clock, reports
        rules = plant.scenario.rules
        self.release_ns, self.switch_ns = nanoseconds(rules.release), nanoseconds(rules.switch_time)
        self._setting_ns = nanoseconds(rules.route_setting)
        self._free: Recent = {}
        bus.subscribe(SectionReleased, self._released)
        bus.subscribe(SwitchThrown, self._thrown)

    def not_free(self, train: Train, sections: Iterable[int]) -> SettingRoute | None:
        """Whether another's release, or a switch, keeps a switch from being moved for a train."""
        return self._refusal(train, sections, 0)

    def not_set(self, train: Train, sections: Iterable[int]) -> SettingRoute | None:
        """Whether a route over some free sections has yet to be set."""
        return self._refusal(train, sections, self._setting_ns)

    def save(self) -> Recent:
        """What still matters."""
        self._reports.catch_up_all()
        since = self._clock.now - self._setting_ns
        return {section: free for section, free in sorted(self._free.items()) if free[0] > since}

    def restore(self, recent: Recent) -> None:
        """Be as a snapshot says."""
        self._free = recent

    def _refusal(self, train: Train, sections: Iterable[int], more: int) -> SettingRoute | None:
        time, after = max(self._times(train, sections), default=(0, -1))
        waits = time and time + more > self._clock.now
        return SettingRoute(time + more, after) if waits else None

    def _times(self, train: Train, sections: Iterable[int]) -> Iterator[tuple[int, int]]:
        for section in sections:
            self._reports.catch_up_on(section)
            if (free := self._free.get(section)) and free[1] != train.number:
                yield free

    def _released(self, notice: SectionReleased) -> None:
        self._note(notice.section, notice.time_ns + self.release_ns, notice.train.number)

    def _thrown(self, event: SwitchThrown) -> None:
        section = self._plant.switch_section(self._plant.toes[event.switch])
        if self.switch_ns:
            self._note(section, self._clock.now + self.switch_ns, -1)

    def _note(self, section: int, time: int, train: int) -> None:
        self._free[section] = max(self._free.get(section, (0, -1)), (time, train))
