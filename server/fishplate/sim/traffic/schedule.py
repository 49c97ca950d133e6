"""The schedule: each train's plan, and each section's reservations in the order of their times.

No two reservations of a section overlap, so the orders have no cycle. Granting each section only to
the next in its order therefore brings every train to the end of its plan, however wrong the times
turn out. Times are seconds on the world's clock.
"""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from math import inf
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from fishplate.sim.dynamics.running import Pace, Run, brake
from fishplate.sim.infrastructure import ANY_STEP
from fishplate.sim.traffic.moves import Move, Node, Timed

FAR_S = 1e6
"""Whatever lasts for an unknown time is taken to last at least this long."""
SAME_S = 0.01
"""Times this close count as equal. It is what stops a change from spreading for ever."""
LEAST_WAIT_S = 0.5
"""Anything shorter is not called a wait."""
PAST_KEPT = 200
"""Stages. It is far more than is looked at again, so that forgetting the rest is seldom done."""

Part = tuple[float, list[Timed], list[float]]
"""A time, and counted from it some moves and the releases that fall in them."""

_start = attrgetter("start")


def far(time: float) -> float:
    """When something that lasts for an unknown time is taken to end. It seldom changes."""
    return (time // FAR_S + 2) * FAR_S


class Reservation(Struct, frozen=True, eq=False, gc=False):
    """A train's blocking time on a section: from its lock to its release."""

    start: float
    end: float
    section: int
    train: int
    stage: int
    index: int
    """Where it is among its plan's reservations."""


FREE = Reservation(-inf, -inf, -1, -1, 0, 0)
_UNUSED = [FREE]


class Stage(Struct, frozen=True, gc=False):
    """A move, with its times."""

    move: Move
    step: int
    """The step of the program that the train is at before it."""
    pace: Pace
    """The train as it asks for the move."""
    ask: float
    lock: float
    arrival: float
    """When it next asks or, if the move ends at a stop, gets there."""
    first: int
    """The index of its first reservation."""


class Plan(Struct):
    """What one train is to do."""

    train: int
    origin: Node
    stages: list[Stage] = []
    reservations: list[Reservation] = []
    pace: Pace | None = None
    ready: float = 0.0
    """The train after its last stage, and when it would ask for another."""
    next: int = 0
    """The first stage that has not been granted."""
    asked: int = 0
    """The first that the train has not asked for. From there to ``next`` is granted in advance."""
    disturbed: float = 0.0
    """By how many seconds its waits have changed. Another plan might now be that much better."""
    avoided: tuple[int, ...] | None = None
    """If a search has given it a detour, the trains that were in its way."""
    made: float = 0.0
    """When it was begun."""

    @property
    def goes_on(self) -> bool:
        """Whether it has a stage that is not granted yet."""
        return self.next < len(self.stages)

    @property
    def end(self) -> Node:
        """Where it leads."""
        return self.after(-1) if self.stages else self.origin

    def after(self, index: int) -> Node:
        """Where a stage leads."""
        stage = self.stages[index]
        to = stage.move.to
        return to if to.index != ANY_STEP else self.origin.course.node(stage.step, to.placement)

    @property
    def complete(self) -> bool:
        """Whether it takes the train to the end of its course. If not, it stays at ``end``."""
        return bool(self.stages) and self.stages[-1].move.kind not in ("route", "place")

    @property
    def steps_left(self) -> int:
        """How many steps of the program its stages complete, of those not asked for."""
        return sum([stage.move.steps for stage in self.stages[self.asked :]])

    @property
    def held_at_end(self) -> list[Reservation]:
        """The reservations of what it covers there."""
        return (
            self.reservations[len(self.reservations) - len(self.pace.clears) :] if self.pace else []
        )

    def of_stage(self, index: int) -> list[Reservation]:
        """The reservations that a stage makes."""
        stage = self.stages[index]
        return self.reservations[stage.first : stage.first + len(stage.move.sections)]

    def held_before(self, index: int) -> list[Reservation]:
        """The reservations that it holds as it asks for a stage, or else at its end."""
        if index == len(self.stages):
            return self.held_at_end
        stage = self.stages[index]
        return self.reservations[stage.first - len(stage.pace.clears) : stage.first]

    def goes_round(self, sections: Container[int]) -> bool:
        """Whether from its next detour on, the best way would be over any of some sections."""
        stages = self.stages
        detours = (i for i in range(self.asked, len(stages)) if stages[i].move.rank)
        if self.avoided is None or (index := next(detours, None)) is None:
            return False
        node = self.after(index - 1) if index else self.origin
        own = {reservation.section for reservation in self.reservations[stages[index].first :]}
        for _ in range(2 * (len(stages) - index)):  # the best way may have more signals
            if not node.explore():
                break
            move = node.move(0)
            if any(section in sections and section not in own for section in move.sections):
                return True
            node = node.reach(move)
        return False

    def overlap_before(self, reservation: Reservation) -> Reservation | None:
        """The reservation by which the stage before has the same junction, as its overlap."""
        if reservation.stage and (elements := self.stages[reservation.stage - 1].move.elements):
            if elements[-1].overlap == reservation.section:
                earlier = self.of_stage(reservation.stage - 1)
                return next(r for r in earlier if r.section == reservation.section)
        return None


class Orders(dict[int, list[Reservation]]):
    """The order of each section, which is copied from what lies under it when it is first wanted.

    Under a draft's are the live ones, and under those any held ``in_common`` with other worlds.
    """

    def __init__(self, base: "Orders | None") -> None:
        self._base = base
        self.in_common: Mapping[int, list[Reservation]] = {}

    def __missing__(self, section: int) -> list[Reservation]:
        under = self.in_common.get(section, _UNUSED) if self._base is None else self._base[section]
        order = self[section] = under[:]
        return order


class _Plans(dict[int, Plan | None]):
    """The same for the plan of each train."""

    def __init__(self, base: dict[int, Plan | None] | None) -> None:
        self._base = base

    def __missing__(self, train: int) -> Plan | None:
        if self._base is None:
            return None
        plan = self[train] = _copy(self._base[train])
        return plan


class Schedule:
    """The live schedule, or a draft over one, which is either committed or just dropped."""

    def __init__(self, base: "Schedule | None" = None, orders: Orders | None = None) -> None:
        self._base = base
        self.sections: Orders = (
            Orders(base.sections if base else None) if orders is None else orders
        )
        """By section: the reservation that was granted last, and then those still to come."""
        self.plans: dict[int, Plan | None] = _Plans(base.plans if base else None)
        self.changed: dict[int, None] = {}
        """The trains that have been given other plans, and not just other times."""

    def draft(self) -> "Schedule":
        """A copy to try things on. This one must not change while that is in use."""
        return Schedule(self)

    def commit(self) -> None:
        """Make the schedule under a draft what the draft is."""
        assert self._base is not None
        self._base.sections.update(self.sections)
        for train, plan in self.plans.items():
            self._base._put(train, plan)
        self._base.changed.update(self.changed)

    def finish(self) -> None:
        """Say that a draft will only be read from now on, so that it need copy nothing more."""
        assert self._base is not None
        self.sections.update(self._base.sections | self.sections)
        self.plans.update(self._base.plans | self.plans)

    def all_orders(self) -> Mapping[int, list[Reservation]]:
        """The live ``sections`` as they are now, in lists that will never change."""
        orders = self.sections
        if orders:
            orders.in_common = {**orders.in_common, **orders}
            orders.clear()
        return orders.in_common

    def copy_from(self, other: "Schedule") -> None:
        """Be as another world's is. Stages and reservations never change, so they are shared."""
        self.sections.clear()
        self.sections.in_common = other.all_orders()
        self.plans.update({number: _copy(plan) for number, plan in other.plans.items()})

    def plan(self, train: int) -> Plan:
        """The plan of a train that has one."""
        plan = self.plans[train]
        assert plan is not None
        return plan

    def peek(self, train: int) -> Plan | None:
        """A train's plan, only to be read. A draft need not copy it."""
        if self._base is None or train in self.plans:
            return self.plans[train]
        return self._base.peek(train)

    def open(self, train: int, origin: Node, now: float = 0.0) -> Plan:
        """Give a train an empty plan, in place of any other."""
        self.drop(train)
        plan = self.plans[train] = Plan(train, origin, made=now)
        return plan

    def drop(self, train: int) -> None:
        """Take away a train's plan, if it has one."""
        if plan := self.plans[train]:
            self._remove(plan, plan.reservations)
        self._put(train, None)
        self.changed[train] = None

    def book(
        self, plan: Plan, parts: Sequence[Part], pace: Pace, ready: float, until: float = inf
    ) -> None:
        """Add stages to a plan.

        After them the train has some ``pace`` and is ``ready``. What it covers there is reserved
        ``until`` a time. The first stage of a train on the track is what it holds already.
        """
        stages, made, sections, train = plan.stages, plan.reservations, self.sections, plan.train
        held = plan.held_at_end
        times = [time + release for time, _, releases in parts for release in releases]
        ends = iter(times + standing_releases(pace, ready, until))
        for old in held:
            self.retime(plan, old, old.start, next(ends))
        if not (stages or plan.origin.entrances):
            plan.next = plan.asked = 1
        step, index, count = plan.end.index, len(stages), len(made)
        plan.pace, plan.ready, self.changed[train] = pace, ready, None
        for time, moves, _ in parts:
            for move, before, ask, lock, arrival in moves:
                lock += time
                stages.append(Stage(move, step, before, time + ask, lock, time + arrival, count))
                for section in move.sections:
                    made.append(new := Reservation(lock, next(ends), section, train, index, count))
                    count += 1
                    if index < plan.next:
                        sections[section][0] = new
                    elif (order := sections[section])[-1].start <= lock:
                        order.append(new)
                    else:
                        order.insert(bisect_right(order, lock + SAME_S, 1, key=_start), new)
                index += 1
                if move.to.index != ANY_STEP:
                    step = move.to.index

    def shorten(self, plan: Plan, stages: int, *, stays: bool = True) -> None:
        """Have a plan end after some stages that take in all those granted.

        Unless the train ``stays`` there, it is taken to be gone as soon as it is ready.
        """
        cut = plan.stages[stages]
        self._remove(plan, plan.reservations[cut.first :])
        del plan.stages[stages:], plan.reservations[cut.first :]
        plan.pace = cut.pace
        self.book(plan, (), cut.pace, cut.ask, inf if stays else cut.ask)

    def forget_the_past(self, plan: Plan) -> None:
        """Now and then, let one empty stage stand for those that an endless plan is long past."""
        if plan.asked < 2 * PAST_KEPT:
            return
        cut = min(plan.asked - PAST_KEPT, plan.held_before(plan.asked - 1)[0].stage)
        if cut < PAST_KEPT:
            return
        first, fewer, plan.origin = plan.stages[cut].first, cut - 1, plan.after(cut - 1)
        self._remove(plan, plan.reservations[:first])
        del plan.reservations[:first]
        for index, old in enumerate(plan.reservations):
            new = plan.reservations[index] = replace(old, stage=old.stage - fewer, index=index)
            if old in (order := self.sections[old.section]):
                order[order.index(old)] = new
        kept = [replace(stage, first=stage.first - first) for stage in plan.stages[cut:]]
        plan.stages = [replace(kept[0], move=Move("place", plan.origin, (), Run())), *kept]
        plan.next, plan.asked = plan.next - fewer, plan.asked - fewer

    def take(self, plan: Plan, until: int) -> None:
        """Note that a train has been granted the stages before some index."""
        stages, sections = plan.stages, self.sections
        last = stages[until].first if until < len(stages) else None
        for reservation in plan.reservations[stages[plan.next].first : last]:
            del sections[reservation.section][0]
        plan.next = until

    def rewind(self, plan: Plan, stage: int, *, known: bool = False) -> None:
        """Have a train wait its turn again for what was granted in advance, from some stage on.

        That is a change of plan, unless it is ``known`` to the interlocking.
        """
        if stage < plan.next:
            for index in reversed(range(stage, plan.next)):
                for reservation in plan.of_stage(index):
                    before = plan.overlap_before(reservation) or FREE
                    self.sections[reservation.section].insert(0, before)
            plan.next = stage
            if not known:
                self.changed[plan.train] = None
        plan.asked = plan.next

    def retime(self, plan: Plan, old: Reservation, start: float, end: float) -> Reservation | None:
        """Change a reservation's times but not its turn, and return the one that follows it."""
        new = Reservation(start, end, old.section, old.train, old.stage, old.index)
        plan.reservations[old.index], order = new, self.sections[old.section]
        try:
            place = order.index(old)
        except ValueError:  # a later train has been granted the section
            return None
        order[place] = new
        return order[place + 1] if place + 1 < len(order) else None

    def put_before(self, reservation: Reservation, other: Reservation) -> None:
        """Give a reservation its turn before another, though their times overlap until retimed."""
        order = self.sections[reservation.section]
        if order.index(reservation) > order.index(other):
            order.remove(reservation)
            order.insert(order.index(other), reservation)

    def after(self, reservation: Reservation) -> list[Reservation]:
        """Other trains' reservations that follow one on its section."""
        order = self.sections[reservation.section]
        later = order[order.index(reservation) + 1 :] if reservation in order else []
        return [other for other in later if other.train != reservation.train]

    def close_behind(
        self, plan: Plan, reservations: Iterable[Reservation], gap: float
    ) -> Iterator[Reservation]:
        """Other trains' reservations that follow within a gap on some of those of a plan."""
        sections, train = self.sections, plan.train
        for own in reservations:
            order = sections[own.section]
            if order[-1] is not own and (own.stage >= plan.next or order[0] is own):
                later = order[order.index(own) + 1]
                if later.start < own.end + gap and later.train != train:
                    yield later

    def ahead_of(self, plan: Plan) -> list[int]:
        """The trains that are next before one on the sections that it has still to be granted."""
        return self.neighbours(plan, sides=(-1,))

    def neighbours(
        self,
        plan: Plan,
        when: tuple[float, float] = (-inf, inf),
        gone: float = -inf,
        sides: tuple[int, ...] = (-1, 1),
    ) -> list[int]:
        """The same, and those next after it, between two times. None is ``gone`` by a third."""
        found: dict[int, None] = {}
        for own in plan.reservations[plan.stages[plan.next].first :] if plan.goes_on else ():
            if when[0] <= own.start <= when[1]:
                place = (order := self.sections[own.section]).index(own)
                places = range(order[0].end < gone, len(order))
                found |= {order[place + k].train: None for k in sides if place + k in places}
        return [train for train in found if train >= 0 and train != plan.train]

    def waits(self, plan: Plan, until: float = inf) -> Iterator[tuple[int, Reservation | None]]:
        """The stages that a train must wait for, each with any reservation that it waits for."""
        for index, stage in enumerate(plan.stages[plan.next :], plan.next):
            if stage.ask > until:
                return
            if stage.lock > stage.ask + LEAST_WAIT_S and stage.move.sections:
                orders = ((own, self.sections[own.section]) for own in plan.of_stage(index))
                ahead = (order[order.index(own) - 1] for own, order in orders)
                others = (r for r in ahead if r.train != plan.train and r.end > stage.ask)
                yield index, max(others, key=attrgetter("end"), default=None)

    def _put(self, train: int, plan: Plan | None) -> None:
        """In the live schedule, a train that has no plan takes no room."""
        self.plans[train] = plan
        if plan is None and self._base is None:
            del self.plans[train]

    def _remove(self, plan: Plan, reservations: list[Reservation]) -> None:
        sections = self.sections
        for reservation in reservations:
            order = sections[reservation.section]
            if order[0] is reservation:
                order[0] = FREE
            elif reservation.stage >= plan.next:
                order.remove(reservation)


def standing_releases(pace: Pace, ask: float, until: float) -> list[float]:
    """When a train that gets no more track gives up each section, if it stays ``until`` a time."""
    cleared = [ask + seconds for seconds in brake(pace).cleared] if pace.v or pace.s else []
    return cleared + [until] * (len(pace.clears) - len(cleared))


def _copy(plan: Plan | None) -> Plan | None:
    if plan is None:
        return None
    copy: Plan = plan.__copy__()  # type: ignore[attr-defined]
    copy.stages, copy.reservations = plan.stages[:], plan.reservations[:]
    return copy
