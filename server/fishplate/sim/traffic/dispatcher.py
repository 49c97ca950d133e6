"""All that the rest of the world asks of traffic control."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from fishplate.scenarios.model import Disruption
from fishplate.scenarios.programs.itinerary import Placement
from fishplate.sim.core.bus import Bus
from fishplate.sim.core.clock import NEVER, Clock, nanoseconds
from fishplate.sim.diagnosis.deadlocks import Deadlocks
from fishplate.sim.interlocking import Interlocking, notices
from fishplate.sim.traffic import tracking
from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.extras import Extras
from fishplate.sim.traffic.granting import Granting
from fishplate.sim.traffic.news import Change, News
from fishplate.sim.traffic.opening import open_timetable
from fishplate.sim.traffic.outlook import Outlook
from fishplate.sim.traffic.relief import Relief
from fishplate.sim.traffic.rules import RULES
from fishplate.sim.traffic.schedule import Plan, Schedule
from fishplate.sim.traffic.timing import NOTICED_S
from fishplate.sim.train import Fleet, Train
from fishplate.sim.train.waiting import Refusal
from fishplate.track import TOUCH_M, Spot

if TYPE_CHECKING:
    from fishplate.sim.traffic.diverting import Way


class Dispatcher:
    """Plans the trains that have programs, and asks the interlocking for their routes in turn."""

    VERSION = 7
    """Of what ``save`` gives. A snapshot with another is loaded without it."""

    def __init__(
        self,
        clock: Clock,
        bus: Bus,
        fleet: Fleet,
        interlocking: Interlocking,
        deadlocks: Deadlocks,
        disruptions: Mapping[int, Disruption],
    ) -> None:
        self._clock, self._fleet, self._interlocking = clock, fleet, interlocking
        self.outlook = outlook = Outlook(clock, fleet, interlocking, deadlocks, disruptions)
        self.control = Control(outlook, RULES[outlook.plant.scenario.dispatching], Schedule())
        self.schedule, self.news = self.control.schedule, News(clock)
        self.extras, self._plans = Extras(self.control), self.schedule.plans
        self._granting = Granting(bus, interlocking, self.control, self.extras, self.news)
        self._relief = Relief(self.control, self.extras, self.news)
        clock.handlers["dispatch"] = lambda _: self._catch_up()
        clock.handlers.update(mend=self._go_on_mending, still_held=self._still_held)
        bus.subscribe(notices.AuthorityTakenBack, self._taken_back)
        bus.subscribe(notices.Recalling, self._recalling)
        bus.subscribe(notices.TrackChanged, self._track_changed)
        bus.subscribe(notices.WaitChanged, self._wait_changed)
        bus.subscribe(notices.WaitEnded, self._wait_changed)

    def open(self) -> None:
        """The trains of a new world are known, and nothing has happened yet."""
        open_timetable(self.control)
        self._granting.publish()

    # News

    def expect(self, train: Train) -> None:
        """A train is due to enter within its ``lead_ns``."""
        plan = self._plans[train.number]
        early = plan and self.outlook.was_far_off(train, plan.made)
        if plan is None or (early and self.control.mender.is_upset(plan)):
            self.news.of_train(train, Change.ALL)

    def replan(self, train: Train) -> None:
        """A train has other orders, or has been sent some other way."""
        if train.on_track:
            self._interlocking.recall(train)
            train.path.truncate()
            self._try_all_again()
        if self._plans[train.number] or not self.outlook.was_far_off(train, self.outlook.now):
            self.news.of_train(train, Change.ALL)

    def placed(self, train: Train) -> None:
        """A train has been put on the track, or has been turned, split or joined."""
        plan, locks = self._plans[train.number], self._interlocking.locks
        admitted = plan and plan.next == 1 and train.id in self._fleet.entering
        if not admitted or locks.shared or train.controls.target == 0:
            self.news.of_train(train, Change.PLACE)

    def reconsider(self, train: Train, *, anyway: bool = False) -> None:
        """A train has stopped or been asked something, so it may have been held or let go."""
        number, outlook = train.number, self.outlook
        if plan := self._plans[number]:
            if anyway:
                plan.disturbed = inf
                self._relief.plan_may_go(train.number)
            held = number in self.outlook.held or train.duty.hold is not None
            if train.duty.step is None or train.duty.failed:
                self.news.of_train(train, Change.ALL)
            elif (
                anyway
                or outlook.is_held(train) != (number in outlook.held)
                or (held and self._has_spare_track(train))
            ):
                self.news.of_train(train, Change.TIMES)
        elif number in outlook.unplanned:
            changed = bool(outlook.unplanned[number]) != outlook.is_obstacle(train)
            if changed or self._has_spare_track(train):
                self.news.of_train(train, Change.TIMES)

    def delayed(self, train: Train) -> None:
        """A train must stand for another time than it was expected to."""
        self.news.of_train(train, Change.TIMES)

    def overstays(self, train: Train) -> None:
        """A train's dwell lasts longer than it was booked to."""
        plan, schedule = self._plans[train.number], self.extras.schedule(train)
        if not (plan and tracking.is_slightly_late(self.outlook, schedule, plan)):
            self.delayed(train)

    def started(self, train: Train) -> None:
        """A train has begun to move."""
        if train.number in self.outlook.held or train.number in self.outlook.unplanned:
            self.reconsider(train)

    def forget(self, train: Train) -> None:
        """A train is gone."""
        number, control = train.number, self.control
        if not train.duty.step or train.duty.step.do != "leave":
            self.news.of_sections([own.section for own in self._relief.long_stands([number])])
            self._relief.plan_may_go(train.number)
            self._try_all_again()
        self.schedule.drop(number)
        for known in (self.schedule.changed, self.outlook.held, self.news.trains, control.live):
            known.pop(number, None)
        control.untangler.blockers.pop(number, None)
        self.extras.hidden.pop(number, None)
        self.outlook.precedences.forget(number)
        self.news.of_sections(self.outlook.unplanned.pop(number, []))

    # Requests

    def admit(
        self, train: Train, obstruction: Callable[[Placement], Refusal | None]
    ) -> Placement | Refusal | None:
        """How a train that is due may enter, or why it may not. None if it needs no plan."""
        if not self.outlook.needs_plan(train):
            return None
        self._catch_up()
        return self._granting.admit(train, obstruction)

    def request(self, train: Train) -> Refusal | None:
        """Extend a train's authority by a route, or say why not.

        Raises ``Unworkable`` if there is no path for the next move of its program.
        """
        if self.news.any:
            self._catch_up()
        if train.duty.driving:
            return self._granting.request(train)
        return self._granting.unplanned.request(train)

    def looks_again_at(self, train: Train) -> int:
        """When a train that stands refused should have gone, and so asks again if it has not."""
        plan = self._plans[train.number]
        lock = plan.stages[plan.next].lock if plan and plan.goes_on else 0.0
        known = lock > self.outlook.now and not self.outlook.is_far(lock)
        return nanoseconds(lock + 2 * NOTICED_S) if known else NEVER

    @contextmanager
    def unhurried(self) -> Iterator[None]:
        """While nobody waits for the world, plans are mended in full at once."""
        self.control.mender.unhurried = True
        yield
        self.control.mender.unhurried = False

    # Outside dispatchers

    def forecast(self, trains: Collection[Train] | None = None) -> Schedule:
        """A draft whose times are up to date for some trains, or for all that have plans."""
        from fishplate.sim.traffic.forecast import forecast

        return forecast(self.control, trains)

    def next_grant(self, train: Train, after: Train) -> Plan | None:
        """A train's plan, good enough to say when it will follow another. That is far quicker."""
        from fishplate.sim.traffic.forecast import next_grant

        return next_grant(self.control, train, after)

    def set_order(self, spots: tuple[Spot, ...], trains: Sequence[Train]) -> None:
        """Have trains pass a place in some order, or raise ``Refused``. No trains lifts it."""
        from fishplate.sim.traffic.ordering import set_order

        set_order(self.control, spots, trains)
        self.extras.hidden.clear()
        self._granting.publish()
        self._interlocking.waits.wake_all()

    def has_a_way(self, number: int) -> bool:
        """Whether a train's plan ends its program, or that is endless and is not given up."""
        if (plan := self._plans[number]) and plan.origin.course.is_endless(plan.end.index):
            return number not in self.control.untangler.given_up
        return plan is not None and plan.complete

    def take(self, way: "Way") -> None:
        """Send a train a way that has been proved free of deadlock."""
        from fishplate.sim.traffic.diverting import take

        take(self.control, way)
        self.extras.hidden.clear()
        self._granting.publish()

    # Snapshots

    def save(self) -> bytes:
        """Its state, but for its plans."""
        from fishplate.sim.traffic import stored

        return stored.save(self.control, self.extras, self.news)

    def saving_plans(self) -> Callable[[], bytes]:
        """A function that gives its plans as they are now. It may be called on any thread."""
        from fishplate.sim.traffic import stored

        copy = Schedule()
        copy.copy_from(self.schedule)
        return partial(stored.save_plans, copy)

    def restore(self, state: bytes, plans: bytes | Schedule) -> None:
        """Take up a saved state, and saved plans or those of another world."""
        from fishplate.sim.traffic import stored

        stored.restore(self.control, self.extras, self.news, state)
        if isinstance(plans, Schedule):
            self.schedule.copy_from(plans)
        else:
            stored.restore_plans(self.control, plans)

    def restart(self, orders: Iterable[tuple[tuple[Spot, ...], list[int]]]) -> None:
        """Start from the trains as they stand, and from the orders that clients have set."""
        for spots, trains in orders:
            self.outlook.precedences.replace(spots, trains)
        for train in self._fleet.on_track.values():
            self.replan(train)

    # Keeping up

    def _catch_up(self) -> None:
        """Act on all the news since the last grant."""
        while self.news.any:
            news, sections = self.news.take()
            self.control.retime([n for n, change in news.items() if change > Change.TIMES])
            stands = self._relief.long_stands(news)
            trains, fresh, changed = [self._fleet.by_number[n] for n in news], list[Train](), []
            for train in trains:
                change = news[train.number]
                sections += self.outlook.unplanned.pop(train.number, ())
                since = self.outlook.held.pop(train.number, self.outlook.now)
                if not self._is_to_be_planned(train, fresh):
                    self.schedule.drop(train.number)
                    self.extras.hidden.pop(train.number, None)
                    sections += self.outlook.note_unplanned(train) if train.on_track else ()
                    continue
                if self.outlook.is_held(train):
                    self._note_held(train, since)
                if change is Change.TIMES and self._plans[train.number]:
                    changed.append(train)
                elif not (
                    (change is Change.AUTHORITY and self.extras.unaware(Control.shortened, train))
                    or (change is Change.PLACE and self._placed_as_planned(train))
                ):
                    fresh.append(train)
                    if change is Change.ALL:
                        self._relief.plan_may_go(train.number, self._clock.meanwhile)
            self.extras.plan(fresh)
            if sections:
                self.extras.revise(sections)
            for train in changed:
                self.extras.unaware(Control.review, train)
            self._relief.compare(stands)
            self._granting.publish()
            self._granting.preset(sections)
            for train in filter(self._has_spare_track, trains):
                self._interlocking.retract(train, train.motion.start + train.motion.stalled)

    def _note_held(self, train: Train, since: float) -> None:
        """Look again once it has outstayed its guess. One that goes just then upsets no plan."""
        self.outlook.held[train.number] = since
        if not self.outlook.is_far(until := self.outlook.held_until(train)):
            self._clock.alarm(nanoseconds(until + NOTICED_S), "still_held", train.number)

    def _still_held(self, number: int) -> None:
        if number in self.outlook.held:
            self.news.of_train(self._fleet.by_number[number], Change.TIMES)

    def _go_on_mending(self, _: int) -> None:
        self._catch_up()
        self.extras.unaware(Control.go_on_mending)
        self._granting.publish()

    def _is_to_be_planned(self, train: Train, fresh: list[Train]) -> bool:
        sharers = (o for o, _ in self.outlook.sharers(train) if o.number != train.duty.partner)
        taken = any(self._plans[other.number] or other in fresh for other in sharers)
        return not taken and self.outlook.needs_plan(train)

    def _has_spare_track(self, train: Train) -> bool:
        """Whether a train stands with authority that it will not use for an unknown time.

        One that has stalled keeps a metre, or it would ask again at once.
        """
        if train.motion.moving or not train.on_track:
            return False
        idle = train.parked and train.duty.ready_ns <= self._clock.now
        spare = train.path.authority > train.motion.start + train.motion.stalled + 1e-3
        broken = train.duty.is_broken(self._clock.now)
        return spare and (idle or broken or train.controls.target == 0 or train.motion.stalled)

    def _placed_as_planned(self, train: Train) -> bool:
        """If a train stands as its plan had it after some turns or the like, go on from there."""
        plan = self._plans[train.number]
        if plan is None or not plan.next:
            return False
        (index, placement), course = tracking.position(self.outlook, train), plan.origin.course
        if index > len(course.program.steps):
            return False
        here = course.placing(index, placement).to
        for stage in range(plan.next - 1, len(plan.stages)):
            move = plan.stages[stage].move
            if stage >= plan.next and move.kind != "place":
                break
            if plan.after(stage).index == here.index and _alike(move.to.placement, placement):
                while plan.next <= stage and self._granting.take_if_in_turn(plan):
                    pass
                return plan.next > stage
        return False

    def _try_all_again(self) -> None:
        """Something has changed, so the trains that were given up may have a way after all."""
        given_up, waiting = self.control.untangler.given_up, self._interlocking.waits.trains
        for number in (n for n in given_up if n in waiting):
            self._fleet.wake(waiting[number])
        given_up.clear()

    def _wait_changed(self, notice: notices.WaitChanged | notices.WaitEnded) -> None:
        self.reconsider(notice.train)

    def _recalling(self, notice: notices.Recalling) -> None:
        if plan := self._plans[notice.train.number]:
            self.schedule.rewind(plan, self.outlook.needed_stages(plan), known=True)

    def _taken_back(self, notice: notices.AuthorityTakenBack) -> None:
        notice.train.path.truncate()
        notice.train.path.end_at_step(notice.elements[0].step)
        self.news.of_train(notice.train, Change.AUTHORITY)

    def _track_changed(self, notice: notices.TrackChanged) -> None:
        for plan in self._plans.values() if notice.sections else ():
            assert plan is not None
            plan.disturbed = max(plan.disturbed, 2 * NOTICED_S)
        self.news.of_sections(notice.sections)
        self._try_all_again()


def _alike(a: Placement, b: Placement) -> bool:
    same = a.body.ways == b.body.ways and a.vehicles == b.vehicles
    return same and abs(a.body.along - b.body.along) < TOUCH_M
