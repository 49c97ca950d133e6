"""Running the schedule: asking the interlocking for each train's next stage when it is its turn."""

from collections.abc import Callable, Iterable

from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import NS
from fishplate.sim.core.events import Rerouted
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.infrastructure import Element, ways_entered
from fishplate.sim.interlocking import Interlocking, refusals
from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.extras import Extras
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.news import Change, News
from fishplate.sim.traffic.presetting import Presetting
from fishplate.sim.traffic.schedule import Plan
from fishplate.sim.traffic.timing import NOTICED_S
from fishplate.sim.traffic.unplanned import Unplanned
from fishplate.sim.train import Train
from fishplate.sim.train.waiting import Refusal

MOMENT_NS = 1_000_000
"""Mending that one instant has no time for goes on so much later."""


class Granting:
    """Times decide nothing here. A train that is off its times only has its plan reviewed."""

    def __init__(
        self, bus: Bus, interlocking: Interlocking, control: Control, extras: Extras, news: News
    ) -> None:
        self._bus, self._interlocking, self._control, self._news = bus, interlocking, control, news
        self._outlook, self._schedule, self._waits = (
            control.outlook,
            control.schedule,
            interlocking.waits,
        )
        self._extras = extras
        self._plans, self._orders = control.schedule.plans, control.schedule.sections
        self._clock, self._precedences = control.outlook.clock, control.outlook.precedences
        moves = interlocking.route_setting and interlocking.route_setting.switch_ns
        self._presetting = (
            Presetting(bus, self._outlook.fleet, interlocking, self._schedule) if moves else None
        )
        self.unplanned = Unplanned(self._clock, interlocking, self._outlook, self._schedule)

    def admit(
        self, train: Train, obstruction: Callable[[Placement], Refusal | None]
    ) -> Placement | Refusal:
        """How a train that is due may enter, or why it may not."""
        plan = self._plans[train.number]
        lifted = plan is None and train.number in self._control.mender.crowd.left
        if lifted and train.waiting.refusal:
            return train.waiting.refusal  # it is woken when it has a plan again
        if plan is None or not plan.stages:
            self._extras.unaware(Control.renew, train)
        elif plan.disturbed or self._outlook.now > plan.stages[0].lock + NOTICED_S:
            self._extras.unaware(Control.review, train)
        answer = self._entry(train, obstruction)
        if isinstance(answer, Refusal) and self._review_wait(train, answer):
            answer = self._entry(train, obstruction)
        return answer

    def request(self, train: Train) -> Refusal | None:
        """Extend by a route the authority of a train that is on a drive, or say why not."""
        path, plan = train.path, self._plans[train.number]
        if path.granted == len(path.elements):
            if plan and plan.complete and not self._interlocking.locks.shared:
                self.lay(train, plan)
            if path.granted == len(path.elements):
                if refusal := self._begin_leg(train):
                    return refusal
                plan = self._plans[train.number]
        assert plan is not None
        stage = plan.stages[plan.next]
        if stage.move.at_junction:
            now = self._clock.now / NS
            if train.waiting.refusal:
                on_time = now <= stage.lock + NOTICED_S
            else:
                on_time = tracking.is_on_time(stage, now)
            if not (on_time or train.waiting.refusal):
                schedule = self._extras.schedule(train)
                on_time = tracking.is_slightly_late(self._outlook, schedule, plan)
            if plan.disturbed or not on_time:
                self._extras.unaware(Control.review, train)
                self.publish(train)
        refusal = self._request_stage(train)
        if refusal is not None and self._review_wait(train, refusal):
            refusal = self._request_stage(train)
        return refusal

    def take_if_in_turn(self, plan: Plan) -> bool:
        """Note that a train has made a move that needs no grant, unless another was due first."""
        in_turn = self._out_of_turn(plan) is None
        if in_turn:
            self._place(plan)
        return in_turn

    def publish(self, asking: Train | None = None) -> None:
        """Put changed plans on the trains' paths, and wake those who may now be able to go."""
        changed, disturbed, trains = (
            self._schedule.changed,
            self._control.disturbed,
            self._outlook.trains,
        )
        for number in changed:
            if (train := trains[number]).on_track:
                self._interlocking.recall(train)
                before = ways_entered(train.path.planned)
                self.lay(train, self._plans[number])
                after = ways_entered(train.path.planned)
                if train.duty.running and before[: len(after)] != after[: len(before)]:
                    self._bus.emit(Rerouted(train.id))
            if self._presetting and (plan := self._plans[number]):
                self._presetting.planned(plan)
            self._waits.progressed(number)
        # One that has just asked is not woken for new times alone, or two could wake each other.
        now = self._clock.now
        stale = (n for n in disturbed if n in trains and trains[n].motion.segment[0] < now)
        for number in (*changed, *stale):
            if number in self._waits.trains and trains[number] is not asking:
                self._outlook.fleet.wake(trains[number])
        changed.clear()
        disturbed.clear()
        if self._control.mender.is_busy:
            self._clock.alarm(now // MOMENT_NS * MOMENT_NS + MOMENT_NS, "mend")

    def preset(self, sections: Iterable[int]) -> None:
        """See to the switches in some sections, where another train may now be the next."""
        if self._presetting:
            self._presetting.review(sections)

    def lay(self, train: Train, plan: Plan | None) -> None:
        """Make the planned part of a train's path that of its plan, as far as the next stop."""
        path, duty = train.path, train.duty
        if path.granted < len(path.elements):
            path.truncate()
        if plan is None or not duty.driving or (path.elements[-1].stops and duty.running):
            return
        elements: list[Element] = []
        stages = plan.stages
        for index in range(plan.next, len(stages)):
            move = stages[index].move
            elements += move.elements
            if move.stop is not None or move.kind != "route":
                break
        path.extend(elements, train.motion.segment[1] - train.formation.length)

    def _entry(
        self, train: Train, obstruction: Callable[[Placement], Refusal | None]
    ) -> Placement | Refusal:
        self.publish(train)
        plan = self._schedule.plan(train.number)
        if not plan.stages:
            return self._no_way_through(train)
        move = plan.stages[0].move
        self._interlocking.recall_from(move.sections)
        refusal = self._out_of_turn(plan)
        for section in move.sections if refusal else ():
            for other, _ in self._interlocking.locks.occupants(section):
                refusal = refusals.Occupied(other.number, section)
        refusal = self._waits.listen(train, refusal) if refusal else obstruction(move.to.placement)
        if refusal is None:
            self._place(plan)
        return refusal or move.to.placement

    def _begin_leg(self, train: Train) -> Refusal | None:
        """Put the way to a train's next stop on its path, first making a plan if it needs one."""
        control, plan = self._control, self._plans[train.number]
        if plan is None or self._interlocking.locks.shared:
            if refusal := self._take_over(train):
                return self._waits.listen(train, refusal)
        if plan is None or (plan.goes_on and plan.stages[plan.next].move.kind != "route"):
            self._extras.plan([train])
        elif not plan.complete:
            self._schedule.forget_the_past(plan)
            last_lap = train.number in control.live and plan.steps_left <= plan.origin.course.lap
            if last_lap or not plan.goes_on:
                self._extras.unaware(Control.renew, train)
        self.publish(train)
        plan = self._schedule.plan(train.number)
        if not train.path.planned:
            self.lay(train, plan)
        if train.path.planned:
            return None
        if plan.goes_on or not plan.end.all_moves():
            raise train.duty.itinerary.no_path(*tracking.position(self._outlook, train))
        return self._no_way_through(train)

    def _take_over(self, train: Train) -> Refusal | None:
        """Of the trains in one section only one has a plan: the first that can go and wants to."""
        outlook = self._outlook
        sharers = [(o, section) for o, section in outlook.sharers(train) if outlook.needs_plan(o)]
        for other, section in sharers:
            waits = other.waiting.refusal and other.waiting.refusal.reason != "couple"
            leaving = other.motion.moving or (waits and not outlook.obstructs(train, other))
            if outlook.obstructs(other, train) or (leaving and self._plans[other.number]):
                return refusals.Obstructed(other.number, section)
        for other, _ in sharers:
            if self._plans[other.number]:
                self._schedule.drop(other.number)
                self._extras.hidden.pop(other.number, None)
                self._news.of_sections(outlook.note_unplanned(other))
        self._news.of_sections(outlook.unplanned.pop(train.number, []))
        return None

    def _request_stage(self, train: Train) -> Refusal | None:
        path, plan = train.path, self._plans[train.number]
        if path.granted == len(path.elements):  # a review has left it none
            if refusal := self._begin_leg(train):
                return refusal
            plan = self._plans[train.number]
        assert plan is not None
        first, move = path.granted, plan.stages[plan.next].move
        until = first + len(move.elements)
        unseen = train.number in self._extras.hidden  # so nobody would recall a grant in advance
        plain, stage = not (plan.origin.course.gates or unseen), plan.next
        if not (plain and self._grant_clear(train, plan, until)):
            if refusal := self._interlocking.request(train, until, self._consent):
                return refusal
            self._take(plan)
            if self._precedences.by_gate:
                self._pass_gates(train, first, move)
            if path.granted < until:  # a signal within the route may not clear
                path.truncate()
                self._news.of_train(train, Change.AUTHORITY)
            elif plain and until < len(path.elements):
                self._grant_clear(train, plan, until)
        if self._presetting:
            self._presetting.granted(plan, stage)
        return None

    def _grant_clear(self, train: Train, plan: Plan, asked: int) -> bool:
        """Grant a train the routes to its next stop that are clear, and on which it is next.

        While any train has no plan, that stops at a switch, beyond which one may be oncoming.
        """
        path, orders, stages, made = train.path, self._orders, plan.stages, plan.reservations
        until = granted = path.granted
        stage, total, index = plan.next, len(path.elements), stages[plan.next].first
        wary = self._outlook.unplanned
        while until < total:
            move = stages[stage].move
            if wary and any(element.switch_from is not None for element in move.elements):
                break
            for section in move.sections:
                order = orders[section]
                if order[1] is not made[index] and not (
                    until > granted
                    and section == path.elements[until - 1].overlap
                    and order[2] is made[index]
                ):
                    total = 0
                    break
                index += 1
            else:
                until, stage = until + len(move.elements), stage + 1
        if until < asked or not self._interlocking.grant_clear(train, asked, until):
            return False
        while until > path.granted:
            until, stage = until - len(stages[stage - 1].move.elements), stage - 1
        plan.asked = plan.next + (asked > granted)
        self._schedule.take(plan, stage)
        return True

    def _consent(self, train: Train, until: int) -> Refusal | None:
        plan = self._schedule.plan(train.number)
        refusal = self._out_of_turn(plan)
        if refusal is None and self._precedences.by_gate:
            refusal = self._before_at_gate(train, plan.stages[plan.next].move.sections)
        if refusal is None and self._outlook.unplanned:
            return self.unplanned.oncoming(train, until, planned_too=False)
        return refusal and self._waits.listen(train, refusal)

    def _out_of_turn(self, plan: Plan) -> Refusal | None:
        """The train that is due before this one on some section of its next stage."""
        for reservation in plan.of_stage(plan.next):
            first = self._orders[reservation.section][1]
            if first is not reservation:
                return refusals.GivingWay(first.train, reservation.section)
        return None

    def _before_at_gate(self, train: Train, sections: tuple[int, ...]) -> Refusal | None:
        for gate in (s for s in sections if s in self._precedences.by_gate):
            for number in self._precedences.before(self._schedule, train.number, gate):
                return refusals.GivingWay(number, gate)
            number, position = self._precedences.by_gate[gate].passing or (-1, 0.0)
            other = self._outlook.trains.get(number, train)
            if other is not train and reached(other.motion.state(self._clock.now)[0]) < position:
                return refusals.GivingWay(number, gate)
        return None

    def _pass_gates(self, train: Train, first: int, move: Move) -> None:
        """The next train's turn comes when one is past a gate, and no sooner than was planned."""
        path = train.path
        for gate in self._precedences.gates(train.number):
            found = (
                (i, gate.on(path.elements[i], for_good=True)) for i in range(first, path.granted)
            )
            at = [path.ends[i] - short for i, short in found if short is not None]
            if at and gate.number in move.sections:
                past = max(at[0], path.ends[first - 1] + move.run.clears[0])
                self._precedences.passes(train.number, gate.number, past)
                self._outlook.fleet.mark(train, past, "release", gate.number)

    def _take(self, plan: Plan) -> None:
        plan.asked = plan.next + 1
        self._schedule.take(plan, plan.asked)

    def _place(self, plan: Plan) -> None:
        self._take(plan)
        if self._presetting:
            self._presetting.planned(plan)

    def _review_wait(self, train: Train, refusal: Refusal) -> bool:
        """See whether a wait is still as planned. True if some train now has another plan."""
        outlook, plan = self._outlook, self._plans[train.number]
        if plan is None or not plan.goes_on:
            return False
        stage = plan.stages[plan.next]
        if outlook.now < stage.lock and not (plan.disturbed or outlook.is_far(stage.lock)):
            return False
        if (
            type(refusal) is refusals.Occupied
            and not stage.move.at_junction
            and train.motion.moving
        ):
            return False
        self._extras.unaware(
            Control.review,
            train,
            *(outlook.trains[n] for n in refusal.blockers if n != train.number),
        )
        plan = self._schedule.plan(train.number)
        if plan.goes_on and outlook.is_far(plan.stages[plan.next].lock):
            if plan.origin.course.is_endless(plan.end.index) and not outlook.is_held(train):
                self._extras.unaware(Control.get_round, train)
        changed = bool(self._schedule.changed)
        self.publish(train)
        return changed

    def _no_way_through(self, train: Train) -> Refusal:
        untangler, known = self._control.untangler, self._outlook.trains
        blockers = tuple(
            number for number in untangler.blockers.get(train.number, ()) if number in known
        )
        for_good = train.number in untangler.given_up or not blockers
        return self._waits.listen(train, refusals.NoWayThrough(blockers, for_good))
