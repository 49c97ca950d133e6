"""Trains with no destination, which take any free track as the switches lie or are set."""

from fishplate.sim.core.clock import Clock
from fishplate.sim.infrastructure import Element, ways_entered
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.traffic.auto_switch import AutoSwitch
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.schedule import Schedule
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Refusal
from fishplate.track import Pose, reverse


class Unplanned:
    """Asks for their routes, and keeps them and other trains from meeting head on."""

    def __init__(
        self, clock: Clock, interlocking: Interlocking, outlook: Outlook, schedule: Schedule
    ) -> None:
        self._clock, self._interlocking, self._plant = clock, interlocking, outlook.plant
        self._outlook, self._schedule = outlook, schedule
        self.request = AutoSwitch(interlocking, self._next_route, self._follow_switches).find_a_way
        """Extend a train's authority by a route, or say why not."""

    def oncoming(self, train: Train, until: int, *, planned_too: bool = True) -> Refusal | None:
        """A train on its way along a line that the elements before index ``until`` would enter."""
        path, sections, trains = train.path, self._plant.sections, self._outlook.trains
        switches = (e for e in path.elements[path.granted : until] if e.switch_from is not None)
        for line in {self._plant.lines.of(element.way): None for element in switches}:
            for way, section in ((w, s) for w in line.ways for s in sections.along[w]):
                if sections.is_junction(section):
                    continue
                others = self._interlocking.locks.others_in([section], train)
                if planned_too:
                    due = self._schedule.sections[section]  # the first may have it in advance
                    others += [trains[r.train] for r in due if r.train >= 0]
                for other in others:
                    counts = planned_too or other.number in self._outlook.unplanned
                    if counts and self._is_coming(train, other, reverse(way)):
                        refusal = refusals.Oncoming(other.number, section)
                        return self._interlocking.waits.listen(train, refusal)
        return None

    def _next_route(self, train: Train) -> list[Element]:
        """The elements from the end of a train's authority to where it may next wait."""
        before, route = train.path.elements[-1], []
        start = Pose(before.way, before.end)
        spans = self._interlocking.settings.spans_ahead(start, train.path.chosen)
        for element in self._plant.elements.along(spans, before, train.length, train.duty.index):
            route.append(element)
            if element.may_wait:
                break
        if route:
            route[-1].may_wait = True
        return route

    def _follow_switches(self, train: Train) -> Refusal | None:
        route, path = self._next_route(train), train.path
        if not route:
            return refusals.DeadEnd()
        path.extend(route, train.motion.start - train.length)
        first = path.granted
        refusal = self._interlocking.request(train, len(path.elements), self.oncoming)
        path.truncate()
        path.choose(path.chosen[len(ways_entered(path.elements[first:])) :])
        return refusal

    def _is_coming(self, train: Train, other: Train, way: int) -> bool:
        """Whether ``other`` will run on a way. Unlike auto-drive, a driver may near a held one."""
        automatic = train.controls.auto_drive and other.controls.target != 0
        if not other.on_track or other.duty.failed or not other.traction.powered:
            return False
        driven = other.duty.step or other.controls.auto_drive or other.controls.target is not None
        if not driven or (self._outlook.is_held(other) and not automatic):
            return False
        return other.path.runs_on(way, other.motion.state(self._clock.now)[0] - other.length)
