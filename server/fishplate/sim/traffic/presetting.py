"""Where switches take time, moving them for the next train as soon as their junction is free.

Those of the junction that it does not pass are put straight, as for flank protection. So how long a
train waits for them depends only on the train before it, and not on any that went through earlier.
"""

from collections.abc import Iterable

from fishplate.sim.core.bus import Bus
from fishplate.sim.interlocking import Interlocking, notices
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.schedule import Plan, Schedule
from fishplate.sim.train import Fleet


class Presetting:
    """It changes no lock. A switch that it has not moved is moved when a train asks."""

    def __init__(
        self, bus: Bus, fleet: Fleet, interlocking: Interlocking, schedule: Schedule
    ) -> None:
        assert interlocking.route_setting is not None
        self._fleet, self._interlocking, self._schedule = fleet, interlocking, schedule
        self._plant, self._clock = interlocking.infrastructure, interlocking.clock
        self._times = interlocking.route_setting
        self._clock.handlers["preset"] = self._preset
        bus.subscribe(notices.SectionFreed, self._freed)

    def planned(self, plan: Plan) -> None:
        """Move the switches for a new plan, wherever its train is the next."""
        orders, junctions = self._schedule.sections, self._plant.sections.junctions
        for own in plan.reservations[plan.stages[plan.next].first :] if plan.goes_on else ():
            if 0 <= own.section < junctions and orders[own.section][1] is own:
                self._preset(own.section)

    def granted(self, plan: Plan, first: int) -> None:
        """See to the junctions in and beside the stages just granted, from the ``first`` on."""
        for stage in plan.stages[first - 1 : plan.next + 1]:
            if stage.move.at_junction:
                self.review(stage.move.sections)

    def review(self, sections: Iterable[int]) -> None:
        """See to those of some sections that are junctions."""
        for section in sections:
            if 0 <= section < self._plant.sections.junctions:
                self._preset(section)

    def _freed(self, notice: notices.SectionFreed) -> None:
        if 0 <= notice.section < self._plant.sections.junctions:
            self._clock.alarm(self._clock.now + self._times.release_ns, "preset", notice.section)

    def _preset(self, section: int) -> None:
        """Move a junction's switches for the next train, or look again when that can be done."""
        order, interlocking = self._schedule.sections[section], self._interlocking
        for due in order[1:3]:  # the first may be for an overlap, which can lie either way
            if due.train != order[1].train:
                return
            move = self._schedule.plan(due.train).stages[due.stage].move
            if needed := (move.switches or self._switches(move)).get(section):
                break
        else:
            return
        lies = interlocking.settings.lies
        if not (wrong := [(toe, leg) for toe, leg in needed if lies.get(toe, 0) != leg]):
            return
        train = self._fleet.by_number[due.train]
        if leaving := interlocking.locks.leaving(section):
            for holder, s in leaving:
                self._fleet.mark(holder, s, "release", section)
        elif refusal := self._times.not_free(train, [section]):
            self._clock.alarm(refusal.until_ns, "preset", section)
        else:
            for toe, leg in wrong:
                interlocking.preset(train, toe, leg)

    def _switches(self, move: Move) -> dict[int, list[tuple[int, int]]]:
        if move.switches is None:
            plant, found = self._plant, dict[int, dict[int, int]]()
            for element in move.elements:
                if element.switch_from is not None:
                    for toe, leg in plant.switches_between(element.switch_from, element.way):
                        found.setdefault(plant.switch_section(toe), {})[toe] = leg
            move.switches = {
                section: [(toe, legs.get(toe, 0)) for toe in plant.toes_in[section]]
                for section, legs in found.items()
            }
        return move.switches
