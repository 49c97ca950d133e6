"""Who holds each section.

A train holds a section from the grant until its tail has left. A release is no event: whether a
section is free is a comparison with its holder's position, so it costs nothing unless some train
waits for it.
"""

from collections.abc import Iterable
from math import inf

from fishplate.sim.core.clock import Clock
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.train import Fleet, Train


class Locks:
    """The table of locks. Anyone may read it; only the ``Interlocking`` calls what changes it."""

    def __init__(self, sections: int, clock: Clock, fleet: Fleet) -> None:
        self._clock, self._fleet = clock, fleet
        self.holder: list[Train | None] = [None] * sections
        """The train last granted each section. It holds it until it reaches ``clear_at``."""
        self.clear_at = [0.0] * sections
        self.shared: dict[int, dict[int, float]] = {}
        """For a section with more than one train in it, the ``clear_at`` of each by number."""

    def first_held(self, train: Train, until: int) -> int:
        """The first of a train's planned elements before index ``until`` that may not be free."""
        holders, clear_at, shared, path = self.holder, self.clear_at, self.shared, train.path
        own, last, front = path.elements[path.granted - 1].overlap, None, inf
        for i, element in enumerate(path.elements[path.granted : until], path.granted):
            holder = holders[section := element.section]
            if section in shared:
                return i
            if holder is not last:
                last, front = holder, holder.motion.segment[1] if holder else inf
            if front < clear_at[section] and holder:
                if holder is not train or not (element.already_held or section == own):
                    front = reached(holder.motion.state(self._clock.now)[0])
                    if front < clear_at[section]:
                        return i
            if element.overlap is not None and self.leaving(element.overlap):
                return i
        return until

    def grantees(self, section: int) -> list[tuple[Train, float]]:
        """The trains last granted a section, each with the position at which it will have left."""
        if sharers := self.shared.get(section):
            trains = self._fleet.by_number
            return [(trains[number], s) for number, s in sharers.items() if number in trains]
        holder = self.holder[section]
        return [] if holder is None else [(holder, self.clear_at[section])]

    def leaving(self, section: int) -> list[tuple[Train, float]]:
        """Those of them that have yet to leave it."""
        found: list[tuple[Train, float]] = []
        holder = self.holder[section]
        if holder is None or holder.motion.segment[1] >= self.clear_at[section]:
            if section not in self.shared:
                return found
        for each in self.grantees(section):
            motion, s = each[0].motion, each[1]
            if motion.segment[1] < s and reached(motion.state(self._clock.now)[0]) < s:
                found.append(each)
        return found

    def occupants(self, section: int) -> list[tuple[Train, float]]:
        """Those of them that hold it, and not merely in advance."""
        leaving = self.leaving(section)
        return leaving and [each for each in leaving if not self.in_advance(each[0], section)]

    def in_advance(self, train: Train, section: int) -> bool:
        """Whether a train has been granted a section that it would not have asked for yet."""
        path = train.path
        for i in range(path.asked - 1, path.granted) if path.asked < path.granted else ():
            element = path.elements[i]
            if element.overlap == section or (element.section == section and i >= path.asked):
                return i >= train.needed(self._clock.now)
        return False

    def others_in(self, sections: Iterable[int], train: Train | None) -> list[Train]:
        """The trains but one that hold any of some sections."""
        found = (other for section in sections for other, _ in self.occupants(section))
        return [other for other in dict.fromkeys(found) if other is not train]

    def lock(self, train: Train, first: int, until: int) -> None:
        """Give a train the sections of some of its elements."""
        holders, clear_at, shared = self.holder, self.clear_at, self.shared
        elements, ends, length = train.path.elements, train.path.ends, train.formation.length
        for i in range(first, until):
            element = elements[i]
            section = element.section
            if element.call_on or section in shared:
                self.share(train, section, ends[i] + length + element.beyond)
            else:
                holders[section], clear_at[section] = train, ends[i] + length + element.beyond
            if element.overlap is not None:
                self.share(train, element.overlap, ends[i])

    def share(self, train: Train, section: int, clear_at: float) -> None:
        """Let a train hold a section beside any others that are in it."""
        sharers = {other.number: s for other, s in self.occupants(section)}
        sharers[train.number] = clear_at
        self.holder[section], self.clear_at[section] = train, clear_at
        if len(sharers) > 1:
            self.shared[section] = sharers
        else:
            self.shared.pop(section, None)

    def shorten(self, train: Train, section: int, clear_at: float = -inf) -> None:
        """Have a train give up a section at an earlier position, by default at once."""
        if section in self.shared:
            self.shared[section][train.number] = clear_at
        elif self.holder[section] is train:
            self.clear_at[section] = clear_at

    def restore_shared(self, shared: dict[int, dict[int, float]]) -> None:
        """Take the shared sections from a snapshot."""
        self.shared = shared
