"""Where switches take time, moving them for the next train once it is *near* and they are free.

A train is near the junctions that its next grant may reach, which are all up to a stop, and any
that it would need too soon after. Those switches of a junction that it does not pass are put
straight, as for flank protection. So how long a train waits for them depends only on the train
before it, and not on any that went through earlier.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import inf

from fishplate.sim.core.bus import Bus
from fishplate.sim.dynamics.running import shared
from fishplate.sim.interlocking import Interlocking, notices
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.schedule import Plan, Reservation, Schedule
from fishplate.sim.train import Fleet, Train

NOTICE = 3
"""*Too soon* is so many times what moving a switch and setting a route take. A train may run faster
than its plan."""


class Presetting:
    """It changes no lock. A switch that it has not moved is moved when a train asks."""

    def __init__(
        self, bus: Bus, fleet: Fleet, interlocking: Interlocking, schedule: Schedule
    ) -> None:
        assert interlocking.route_setting is not None
        self._fleet, self._interlocking, self._schedule = fleet, interlocking, schedule
        self._plant, self._clock = interlocking.infrastructure, interlocking.clock
        self._times, rules = interlocking.route_setting, self._plant.scenario.rules
        self._notice = NOTICE * (rules.switch_time + rules.route_setting)
        self._junctions, self._settings = self._plant.sections.junctions, interlocking.settings
        self._clock.handlers["preset"] = lambda section: self.review([section])
        bus.subscribe(notices.SectionFreed, self._freed)

    def planned(self, plan: Plan) -> None:
        """See to the junctions that a train is near, by a new plan or from a new place."""
        if plan.goes_on:
            self._look_ahead(plan, plan.next, to_stop=True)

    def granted(self, plan: Plan, first: int) -> None:
        """See to those of the stages just granted, from the ``first`` on, and those now near."""
        stages, stops = plan.stages, plan.origin.course.program.beyond_vias
        new = plan.goes_on and stops[stages[first].step] != stops[stages[plan.next].step]
        self._look_ahead(plan, first - 1, to_stop=new)

    def review(self, sections: Iterable[int]) -> None:
        """See to those of some sections that are junctions."""
        orders, lies, junctions = self._schedule.sections, self._settings.lies, self._junctions
        for section in sections:
            if 0 <= section < junctions and len(order := orders[section]) > 1:
                needed = self._needed(order[1])
                for toe, leg in needed:
                    if lies.get(toe, 0) != leg:
                        self._move(section, self._fleet.by_number[order[1].train], needed)
                        break

    def _needed(self, due: Reservation) -> Sequence[tuple[int, int]]:
        """The toe and the leg of each switch for a junction's next train, if that is near."""
        plan = self._schedule.plans[due.train]
        assert plan is not None
        stage, coming = plan.stages[due.stage], plan.stages[plan.next]
        stops = plan.origin.course.program.beyond_vias
        if stops[stage.step] != stops[coming.step] and stage.ask > coming.lock + self._notice:
            return ()
        for stage in plan.stages[due.stage : due.stage + 3]:  # at first it may be only an overlap
            if needed := self._switches(stage.move).get(due.section):
                return needed
        return [(toe, 0) for toe in self._plant.toes_in.get(due.section, ())]

    def _look_ahead(self, plan: Plan, first: int, *, to_stop: bool) -> None:
        """From some stage on, as far as a train needs junctions too soon, or to its next stop."""
        sections: list[int] = []
        stages, stops = plan.stages, plan.origin.course.program.beyond_vias
        stop = stops[stages[plan.next].step] if to_stop else None
        soon = stages[plan.next].lock + self._notice if plan.goes_on else inf
        for index in range(first, len(stages)):
            if (stage := stages[index]).ask > soon and stops[stage.step] != stop:
                break
            if stage.move.at_junction:
                sections += stage.move.sections
        self.review(dict.fromkeys(sections))

    def _freed(self, notice: notices.SectionFreed) -> None:
        if 0 <= notice.section < self._junctions:
            self._clock.alarm(self._clock.now + self._times.release_ns, "preset", notice.section)

    def _move(self, section: int, train: Train, needed: Sequence[tuple[int, int]]) -> None:
        """Move a junction's switches for a train, or look again when that can be done."""
        if leaving := self._interlocking.locks.leaving(section):
            for holder, s in leaving:
                self._fleet.mark(holder, s, "release", section)
        elif refusal := self._times.not_free(train, [section]):
            self._clock.alarm(refusal.until_ns, "preset", section)
        else:
            for toe, leg in needed:
                self._interlocking.preset(train, toe, leg)

    def _switches(self, move: Move) -> dict[int, tuple[tuple[int, int], ...]]:
        if move.switches is None:
            plant, found = self._plant, dict[int, dict[int, int]]()
            joints = [(e.switch_from, e.way) for e in move.elements if e.switch_from is not None]
            for before, after in joints if move.elements else pairwise(move.to.placement.body.ways):
                for toe, leg in plant.switches_between(before, after):
                    found.setdefault(plant.switch_section(toe), {})[toe] = leg
            move.switches = {
                section: shared(tuple([(toe, legs.get(toe, 0)) for toe in plant.toes_in[section]]))
                for section, legs in found.items()
            }
        return move.switches
