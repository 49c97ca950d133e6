"""The time that it takes to release a section, to move its switches, and to set a route over it.

A route is set as soon as it can be. So a train waits for this only if it needs a section that has
just been freed, or a switch that does not lie for it yet.
"""

from collections.abc import Iterable
from math import inf

from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import Clock, nanoseconds
from fishplate.sim.core.events import SwitchThrown
from fishplate.sim.infrastructure import Infrastructure
from fishplate.sim.interlocking.locks import Locks
from fishplate.sim.interlocking.refusals import SettingRoute
from fishplate.sim.train import Train

Free = tuple[int, bool, int]
"""The time from which a route can be set over a section; whether a switch moves until then; and the
train that has just left it, or -1."""
Recent = dict[int, Free]
_LONG_AGO = 0, False, -1


class RouteSetting:
    """It exists only under rules that have such times.

    When a train's tail left a section is read from the train's recent past, and noted when someone
    asks. A switch that moves, and track that is given up, are noted at once.
    """

    def __init__(self, plant: Infrastructure, clock: Clock, bus: Bus, locks: Locks) -> None:
        self._plant, self._clock, self._locks = plant, clock, locks
        rules = plant.scenario.rules
        self.release_ns, self.switch_ns = nanoseconds(rules.release), nanoseconds(rules.switch_time)
        self._setting_ns = nanoseconds(rules.route_setting)
        self.memory_ns = self.release_ns + self._setting_ns
        """For how long a release matters."""
        self._start_ns = nanoseconds(plant.scenario.start)
        self._noted: Recent = {}
        if self.switch_ns:
            bus.subscribe(SwitchThrown, self._thrown)

    def not_free(self, train: Train, sections: Iterable[int]) -> SettingRoute | None:
        """Whether another's release, or a switch, keeps a switch from being moved for a train."""
        return self._refusal(train, sections, 0)

    def not_set(self, train: Train, sections: Iterable[int]) -> SettingRoute | None:
        """Whether a route over some free sections has yet to be set."""
        return self._refusal(train, sections, self._setting_ns)

    def first_unset(self, train: Train, until: int) -> int:
        """The first of a train's planned elements before an index that ``not_set`` would refuse."""
        holders, clear_at, noted = self._locks.holder, self._locks.clear_at, self._noted
        path, since = train.path, self._clock.now - self._setting_ns
        first = path.granted - (path.elements[path.granted].switch_from is not None)
        last, past = None, inf
        for i, element in enumerate(path.elements[first:until], first):
            if (holder := holders[section := element.section]) is not last:
                last, past = holder, holder.motion.remembered_from() if holder else inf
            if (past <= clear_at[section] and not (holder is train and element.already_held)) or (
                section in noted and noted[section][0] > since
            ):
                if self.not_set(train, [section]):
                    return max(i, path.granted)
            if element.overlap is not None and self.not_set(train, [element.overlap]):
                return max(i, path.granted)
        return until

    def given_up(self, train: Train, section: int) -> None:
        """Note that a train releases a section without having run through it."""
        self._note(section, (self._clock.now + self.release_ns, False, train.number))

    def look_at(self, sections: Iterable[int]) -> None:
        """Note the last releases of some sections, before they are locked with no route set."""
        for section in sections:
            self._free_from(section)

    def save(self) -> Recent:
        """What still matters."""
        since = self._clock.now - self._setting_ns
        frees = enumerate(map(self._free_from, range(self._plant.sections.count)))
        return {section: free for section, free in frees if free[0] > max(since, 0)}

    def restore(self, recent: Recent) -> None:
        """Be as a snapshot says."""
        self._noted = recent

    def _refusal(self, train: Train, sections: Iterable[int], more: int) -> SettingRoute | None:
        last = _LONG_AGO
        for section in sections:
            if (free := self._free_from(section)) > last and (free[1] or free[2] != train.number):
                last = free
        waits = last[0] and last[0] + more > self._clock.now
        after = -1 if last[2] == train.number else last[2]
        return SettingRoute(last[0] + more, after) if waits else None

    def _free_from(self, section: int) -> Free:
        free, now = self._noted.get(section, _LONG_AGO), self._clock.now
        for train, clear_at in self._locks.grantees(section):
            motion = train.motion
            if motion.remembered_from() <= clear_at and motion.has_just_passed(clear_at, now):
                if time := motion.time_past(clear_at, now):
                    free = self._note(section, (time + self.release_ns, False, train.number))
        return free

    def _thrown(self, event: SwitchThrown) -> None:
        if event.train and self._clock.now == self._start_ns:
            return  # a run begins with its first routes set
        section = self._plant.switch_section(self._plant.toes[event.switch])
        now, (time, _, last) = self._clock.now, self._free_from(section)
        just_left = time + self._setting_ns >= now
        self._note(section, (now + self.switch_ns, True, last if just_left else -1))

    def _note(self, section: int, free: Free) -> Free:
        free = self._noted[section] = max(self._noted.get(section, _LONG_AGO), free)
        return free
