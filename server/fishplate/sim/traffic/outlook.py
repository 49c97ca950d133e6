"""What the dispatcher assumes will come of the world as it is."""

from collections.abc import Mapping
from itertools import chain, islice
from math import inf

from fishplate.scenarios.model import Disruption, Wait
from fishplate.sim.core.clock import NEVER, NS, Clock, nanoseconds
from fishplate.sim.diagnosis.deadlocks import Deadlocks
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.traffic.closures import Closures
from fishplate.sim.traffic.courses import Courses
from fishplate.sim.traffic.driving import Driving
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.precedence import Precedences
from fishplate.sim.traffic.schedule import FAR_S, Plan, Reservation, Schedule, far
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.activity import Dwelling, Entering
from fishplate.sim.train.duty import Duty

LEAD_NS = 3600 * NS
"""How long before it is due to enter a train is planned. Few trains run for longer without a stop
that has slack, so a train is known to nearly all that it will meet before they set off."""
HOLDS_S = (600.0, 1200.0, 2400.0, 4800.0)
"""How long a hold is taken to last, as it lasts longer. After that it is taken to be for good.
To take it so at once would scatter a crowd's plans for a train that soon moves again."""
_NOT_PLANNED_FOR = (refusals.RedRange, refusals.Obstructed, refusals.AwaitingPartner)


class Outlook:
    """Reads trains and track in the terms of plans. It changes neither."""

    def __init__(
        self,
        clock: Clock,
        fleet: Fleet,
        interlocking: Interlocking,
        deadlocks: Deadlocks,
        disruptions: Mapping[int, Disruption],
    ) -> None:
        self._closures = Closures(interlocking.infrastructure, disruptions)
        self.clock, self._deadlocks, self._interlocking = clock, deadlocks, interlocking
        self.plant, self.fleet, self.trains = interlocking.infrastructure, fleet, fleet.by_number
        self.courses, self.precedences = Courses.on(self.plant), Precedences(self.plant)
        self.unplanned: dict[int, list[int]] = {}
        """The trains on the track that have no plan, each with the sections in which it stands."""
        self.held: dict[int, float] = {}
        """Those with plans that were held when they were last looked at, and since when."""

    @property
    def now(self) -> float:
        """In seconds."""
        return self.clock.now / NS

    def is_far(self, time: float) -> bool:
        """Whether a time depends on something that lasts for an unknown time."""
        return time > self.clock.now / NS + FAR_S / 2

    def lead_ns(self, train: Train) -> int:
        """``LEAD_NS``, or at short notice only as long as it takes to set a train's first route.

        A switch that is on its way for another train must get there before it can come back.
        """
        if not train.duty.at_short_notice:
            return LEAD_NS
        rules = self.plant.scenario.rules
        return 2 * nanoseconds(rules.switch_time) + nanoseconds(rules.route_setting)

    def was_far_off(self, train: Train, time: float) -> bool:
        """Whether a train has yet to enter, and at some time was not due within its ``lead_ns``."""
        ahead = train.duty.booked_ns - self.lead_ns(train)
        return not train.on_track and nanoseconds(time) < ahead

    def heard_of(self, train: Train) -> int:
        """When a train that has yet to enter comes within its ``lead_ns``, or else now."""
        return max(train.duty.booked_ns - self.lead_ns(train), self.clock.now)

    def needs_plan(self, train: Train) -> bool:
        """Whether a train has somewhere to go. Others are driven by hand, or stand."""
        duty = train.duty
        if duty.step is None or duty.failed or not train.formation.traction.powered:
            return False
        program = duty.itinerary.program
        again = program.steps[program.repeat_from :] if program.repeat_from is not None else ()
        ahead = chain(islice(program.steps, duty.index, None), again)
        return any(step.place or step.do in ("leave", "couple") for step in ahead)

    def is_held(self, train: Train) -> bool:
        """Whether a train is kept from moving, and nobody knows for how long."""
        controls, refusal = train.controls, train.waiting.refusal
        if (
            controls.target == 0
            or controls.speed_cap == 0
            or train.duty.ready_ns == NEVER
            or type(refusal) is refusals.SignalHeld
        ):
            return train.on_track
        if train.motion.moving:
            return False
        if refusal and (isinstance(refusal, _NOT_PLANNED_FOR) or self._deadlocks.includes(train)):
            return True
        coasting = controls.throttle is not None and controls.throttle <= 0
        return (train.motion.stalled or coasting) and train.on_track

    def ready(self, train: Train) -> float:
        """When a train could next move. One that is late to enter says so when it is due."""
        now, activity = self.now, train.duty.activity
        if isinstance(activity, Entering):
            booked = train.duty.booked_ns
            return max((activity.due_ns if self.clock.now >= booked else booked) / NS, now)
        known = min(train.duty.ready_ns / NS, far(now)) if train.duty.ready_ns < NEVER else now
        if (stand := train.duty.stand) and not train.duty.driving:
            known = max(known, stand.least_ns / NS) if not _has_waits_left(train) else known
        return max(known, self.held_until(train) if self.is_held(train) else now)

    def held_until(self, train: Train) -> float:
        """How long a held train is taken to stay. An endless program takes it to be for good."""
        now = self.now
        since, endless = self.held.get(train.number, now), train.duty.itinerary.program.repeat_from
        guesses = (since + seconds for seconds in HOLDS_S if endless is None)
        return next((until for until in guesses if until > now + 1), far(now))

    def after_waits(
        self, train: int, waits: tuple[int, ...], rests: int | None, time: float
    ) -> float:
        """When a train is expected to go on, if it ends a move at a time. See ``Move``."""
        duty, arrival = self.trains[train].duty, time
        program, practice = duty.itinerary.program, duty.practice
        for index in waits:
            order = program.steps[index].order
            assert isinstance(order, Wait)
            time += order.expected
            if order.until is not None and order.until + duty.shift_s > time:
                time = order.until + duty.shift_s
        if practice and rests is not None:
            entering = not rests and isinstance(duty.activity, Entering)
            place = program.steps[rests - 1].place
            calls = (duty.station if entering else place and place.station) is not None
            time = max(time, arrival + _least_stand(duty, rests, practice.min_dwell * calls))
            time += practice.dwell_delay.expected if calls and practice.dwell_delay else 0.0
        if stand := duty.stand:
            least = _least_stand(duty, duty.index, (stand.least_ns - stand.since_ns) / NS)
            time = max(time, stand.since_ns / NS + least)
        return time

    def driving(self, train: int) -> Driving | None:
        """How a train is driven, unless that is flat out over the track as it was built."""
        duty, limits = self.trains[train].duty, self._interlocking.settings.temporary_limits
        paced = duty.practice is not None and duty.practice.driving != "fastest"
        return Driving(self.plant, limits, duty) if paced or limits else None

    def needed_stages(self, plan: Plan) -> int:
        """How many stages of its plan a train would have asked for by now."""
        train, stage = self.trains[plan.train], plan.next
        spare = train.path.granted - train.needed(self.clock.now) if plan.asked < stage else 0
        while spare and stage > plan.asked:
            if (spare := spare - len(plan.stages[stage - 1].move.elements)) < 0:
                break
            stage -= 1
        return stage

    def turn_at(
        self, schedule: Schedule, train: int, gate: int
    ) -> tuple[float, Reservation | None]:
        """When a train may pass a gate, and the reservation that it must go before."""
        return self.precedences.window(schedule, train, gate, self.now)

    def has_obstacles(self, train: int) -> bool:
        """Whether ``clear_from`` has anything to find."""
        settings = self._interlocking.settings
        barred = self.unplanned or settings.closed or settings.failed or settings.manual
        return bool(barred) or self._may_be_too_steep(self.trains[train])

    def clear_from(self, train: int, move: Move) -> float:
        """When nothing that is outside the schedule will bar a move any longer."""
        own, locks = self.trains[train], self._interlocking.locks
        settings, time = self._interlocking.settings, 0.0
        if settings.failed:
            time = min(self._closures.signals_work(move), far(self.now))
        closed = settings.closed and not settings.closed.keys().isdisjoint(move.tracks)
        if closed or settings.manual or self._may_be_too_steep(own):
            time = max(time, self._open_from(own, move))
        if self.unplanned and (move.elements or not own.on_track):
            entered = [e.section for e in move.elements if not e.already_held]
            for section in entered if move.elements else move.sections:
                holder = locks.holder[section]
                if section in locks.shared or (holder and holder.number in self.unplanned):
                    time = max([time, *map(self._gone_at, locks.others_in([section], own))])
        return time

    def sharers(self, train: Train) -> list[tuple[Train, int]]:
        """The trains that stand in a section with one, as after a split, each with that section."""
        locks = self._interlocking.locks
        if not (locks.shared and train.on_track):
            return []
        sections = train.footprint(train.needed(self.clock.now) - 1)
        shared = (section for section in sections if section in locks.shared)
        return [(other, s) for s in shared for other in locks.others_in([s], train)]

    def obstructs(self, other: Train, train: Train) -> bool:
        """Whether a train that shares a section with another stands ahead of it there."""
        body = train.placement(self.plant.network, train.authority(self.clock.now)).body
        ahead = (e for route in self.plant.routes.beyond(body)[:1] for e in route.elements)
        in_the_way = self._interlocking.restrictions.in_the_way
        found = any(element.already_held and in_the_way(other, element) for element in ahead)
        return found and other.number != train.duty.partner

    def is_obstacle(self, train: Train) -> bool:
        """Whether a train with no plan stands. The wagons of a shunt are in their locomotive's."""
        duties = (other.duty for other in self.fleet.on_track.values() if train.duty.sought)
        fetched = (d.shunting and d.partner == train.number and not d.failed for d in duties)
        return not train.motion.moving and not any(fetched)

    def note_unplanned(self, train: Train) -> list[int]:
        """Record a train that has no plan, and return the sections that it will not soon leave."""
        path, tail = train.path, train.held_index(train.motion.state(self.clock.now)[0])
        held = path.elements[tail : path.granted] if self.is_obstacle(train) else []
        sections = self.unplanned[train.number] = [element.section for element in held]
        return sections

    def _may_be_too_steep(self, train: Train) -> bool:
        return self.plant.zones.has_gradients and bool(train.formation.traction.forces)

    def _open_from(self, train: Train, move: Move) -> float:
        """When a train will be able to use all the track of a move."""
        time = 0.0
        for element in move.elements:
            if refusal := self._interlocking.restrictions.barred(train, element):
                closed = type(refusal) is refusals.Closed
                time = max(time, self._closures.opens(element) if closed else inf)
        return min(time, far(self.now))

    def _gone_at(self, train: Train) -> float:
        """Until when a train stands in the way with no plan, if it does."""
        if not self.unplanned.get(train.number):
            return 0.0
        known = train.duty.ready_ns > self.clock.now and not train.parked
        return train.duty.ready_ns / NS if known else far(self.now)


def _least_stand(duty: Duty, index: int, least: float) -> float:
    """How long a plan has a train stand at a stop, before it does more there than wait.

    Waits after a turn or a split count towards the least time too, but come in later stages.
    """
    turns, later = duty.itinerary.program.yard_work.get(index, (False, 0.0))
    return (max(least, duty.practice.turnaround) if turns and duty.practice else least) - later


def _has_waits_left(train: Train) -> bool:
    """Whether a standing train has a ``wait`` that it has not begun, before it moves."""
    duty = train.duty
    steps = duty.itinerary.program.rest(duty.index)[isinstance(duty.activity, Dwelling) :]
    return next((step.do for step in steps if step.do != "turn"), None) == "wait"
