"""Where switches take time, moving them for the next train as soon as their junction is free."""

from fishplate.sim.core.bus import Bus
from fishplate.sim.interlocking import Interlocking, notices
from fishplate.sim.traffic.schedule import Plan, Schedule
from fishplate.sim.train import Fleet


class Presetting:
    """It changes no lock. A switch that it has not moved is moved when a train asks."""

    def __init__(
        self, bus: Bus, fleet: Fleet, interlocking: Interlocking, schedule: Schedule
    ) -> None:
        assert interlocking.route_setting is not None
        self._trains, self._interlocking, self._schedule = fleet.by_number, interlocking, schedule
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

    def _freed(self, notice: notices.SectionFreed) -> None:
        if 0 <= notice.section < self._plant.sections.junctions:
            self._clock.alarm(self._clock.now + self._times.release_ns, "preset", notice.section)

    def _preset(self, section: int) -> None:
        order, plant = self._schedule.sections[section], self._plant
        for due in order[1:3]:  # the first may be for an overlap, which can lie either way
            move = self._schedule.plan(due.train).stages[due.stage].move
            needed = [
                (toe, leg)
                for element in (move.elements if due.train == order[1].train else ())
                if element.switch_from is not None
                for toe, leg in plant.switches_between(element.switch_from, element.way)
                if plant.switch_section(toe) == section
            ]
            if needed:
                train, lies = self._trains[due.train], self._interlocking.settings.leg
                wrong = [(toe, leg) for toe, leg in needed if lies(toe) != leg]
                for toe, leg in (
                    wrong if wrong and not self._times.not_free(train, [section]) else ()
                ):
                    self._interlocking.preset(train, toe, leg)
                return
