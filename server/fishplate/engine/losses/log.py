"""Following each train of a world through its entry, its stops and its legs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec import Struct

from fishplate.engine.losses.diversions import Diversions
from fishplate.engine.losses.hindrances import Hindrance, Loss, Spell, hindrance, refused
from fishplate.engine.losses.legs import Leg
from fishplate.scenarios.model import Disruption
from fishplate.sim import World
from fishplate.sim.core.clock import NS
from fishplate.sim.core.events import Arrived, Coupled, DisruptionBegan, DisruptionEnded
from fishplate.sim.interlocking.notices import WaitChanged
from fishplate.sim.operations.notices import AboutToEnter, AboutToLeave, Attended
from fishplate.sim.train import Train
from fishplate.sim.train.activity import Dwelling, Entering

DWELL = Hindrance("dwell")
"""A train stands for as long as its program and its least times say."""
_ROUNDING_S = 1e-3


class _Stand(Struct, frozen=True, gc=False):
    """A train stands at a stop, or waits to enter. Times are nanoseconds."""

    since: int
    dwells_until: int
    hindrance: Hindrance | None
    """What keeps it after that."""


@dataclass(slots=True)
class _Followed:
    """What is known of one train."""

    train: Train
    doing: Leg | _Stand | None = None
    hindrance: Hindrance | None = None
    disruptions: dict[Disruption, None] = field(default_factory=dict)
    """Those of the track that have been in force on its present leg."""
    avoided: dict[int, str] = field(default_factory=dict)
    """By number, the ids of the trains that its plans have gone round on that leg."""


class LossLog:
    """Keeps the losses of a world's trains from now on. It changes nothing."""

    def __init__(self, world: World) -> None:
        self._rail = rail = world.rail
        self._began = world.now
        self._losses: list[Loss] = []
        self._followed: dict[str, _Followed] = {}
        self._ids: dict[int, str] = {}
        self._last_in: dict[int, tuple[int, str]] = {}
        """By source, when its latest train entered, and which."""
        self._diversions = Diversions(rail)
        self.detours = self._diversions.detours
        """The legs that trains have run off their usual ways, in the order in which they ended."""
        self.spells: list[Spell] = []
        """Those of all disruptions, in the order in which they began."""
        self._in_force: dict[Disruption, Spell] = {}
        self._disrupted(None)
        rail.bus.subscribe(Attended, self._look)
        rail.bus.subscribe(WaitChanged, self._refused)
        rail.bus.subscribe(AboutToEnter, self._entering)
        rail.bus.subscribe(Arrived, self._arrived)
        rail.bus.subscribe(AboutToLeave, lambda notice: self._gone(notice.train.id))
        rail.bus.subscribe(Coupled, lambda event: self._gone(event.other))
        rail.bus.subscribe(DisruptionBegan, self._disrupted)
        rail.bus.subscribe(DisruptionEnded, self._disrupted)
        for train in rail.fleet.on_track.values():
            self._look(Attended(train))
        for train in rail.waits.trains.values():
            if train.waiting.refusal:
                self._refused(WaitChanged(train, train.waiting.refusal))

    def losses(self) -> list[Loss]:
        """All of them up to now, in the order in which they began."""
        found = [loss for each in self._followed.values() for loss in self._so_far(each)]
        for train in self._rail.fleet.entering.values():
            if train.id not in self._followed:
                found += self._late_start(train)
        every = (loss for loss in (*self._losses, *found) if loss.seconds > _ROUNDING_S)
        return sorted(every, key=attrgetter("start"))

    def _follow(self, train: Train) -> _Followed:
        if (followed := self._followed.get(train.id)) is None:
            followed = self._followed[train.id] = _Followed(train)
            self._ids[train.number] = train.id
            self._losses += self._late_start(train)
        return followed

    def _look(self, notice: Attended) -> None:
        rail, train, duty = self._rail, notice.train, notice.train.duty
        followed = self._followed.get(train.id) or self._follow(train)
        followed.hindrance = hindrance(rail, train, followed.hindrance, self._ids)
        leg = followed.doing
        if not (isinstance(leg, Leg) and leg.goes_on):
            self._settle(followed)
            if duty.step and not duty.driving:
                least = duty.stand.least_ns if duty.stand else 0
                until = duty.activity.until_ns if isinstance(duty.activity, Dwelling) else 0
                followed.doing = _Stand(rail.clock.now, max(least, until), followed.hindrance)
                return
            followed.doing = leg = Leg(rail, train)
            followed.disruptions, followed.avoided = {}, {}
        leg.note(followed.hindrance, self._limits)
        if self._lineside:
            followed.disruptions |= self._lineside
        if (plan := rail.dispatcher.schedule.plans.get(train.number)) and plan.avoided:
            known = rail.fleet.by_number
            followed.avoided |= {n: known[n].id for n in plan.avoided if n in known}

    def _refused(self, notice: WaitChanged) -> None:
        """A train on the track is looked at once it has been attended to, so this is for others."""
        if not notice.train.on_track:
            followed = self._follow(notice.train)
            self._settle(followed)
            why = refused(self._rail, notice.train, notice.refusal, None, self._ids)
            followed.doing = _Stand(self._rail.clock.now, 0, why)

    def _entering(self, notice: AboutToEnter) -> None:
        self._settle(self._follow(notice.train))
        self._last_in[notice.source] = self._rail.clock.now, notice.train.id

    def _late_start(self, train: Train) -> Iterator[Loss]:
        """What a train that has yet to enter has lost before it first tries to."""
        activity, now = train.duty.activity, self._rail.clock.now
        if isinstance(activity, Entering):
            booked = max(train.duty.booked_ns, self._began)
            ready = max(min(activity.due_ns, now), booked)
            yield _stood(train, booked, ready, Hindrance("depart_delay"), False)
            _, ahead = self._last_in.get(activity.source, (0, None))  # a flow enters in order
            yield _stood(train, ready, now, Hindrance("occupied", ahead), False)

    def _arrived(self, event: Arrived) -> None:
        followed = self._followed.get(event.train)
        if followed and isinstance(leg := followed.doing, Leg):
            self._settle(followed)
            disruptions, avoided = followed.disruptions, followed.avoided
            diversion = self._diversions.of(followed.train, leg, disruptions, avoided)
            self._losses += leg.handicaps(diversion)

    def _gone(self, train: str) -> None:
        if followed := self._followed.pop(train, None):
            self._settle(followed)
            self._diversions.forget(followed.train)

    def _disrupted(self, _: object) -> None:
        active, now = dict.fromkeys(self._rail.disruptions.active.values()), self._rail.clock.now
        for over in self._in_force.keys() - active.keys():
            self._in_force.pop(over).end = now / NS
        for each in active:
            if each not in self._in_force:
                self._in_force[each] = spell = Spell(each.id, each.kind, now / NS)
                self.spells.append(spell)
        self._limits = tuple(each for each in active if each.kind == "speed_limit")
        self._lineside = {each: None for each in active if each.kind != "breakdown"}

    def _settle(self, followed: _Followed) -> None:
        if followed.doing:
            self._losses += self._so_far(followed)
            followed.doing = None

    def _so_far(self, followed: _Followed) -> list[Loss]:
        train, doing, now = followed.train, followed.doing, self._rail.clock.now
        found = []
        if isinstance(doing, Leg):
            doing.follow_path()
            found = [*doing.losses()] if doing.hindered else []
        elif doing and doing.since < now:
            at_stop = not isinstance(train.duty.activity, Entering)
            ready = max(min(doing.dwells_until, now), doing.since)
            found = [_stood(train, doing.since, ready, DWELL, at_stop)]
            if doing.hindrance:
                found.append(_stood(train, ready, now, doing.hindrance, at_stop))
        return found


def _stood(train: Train, start: int, end: int, why: Hindrance, at_stop: bool) -> Loss:
    return Loss(train.id, start / NS, end / NS, (end - start) / NS, why, at_stop)
