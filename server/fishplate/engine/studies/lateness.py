"""Who is late when a booked timetable is run.

Plans are only estimates of a train that has to wait, and a study's searches are not those of a run.
So whether a timetable works is settled by running it, for no longer than it takes to tell.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache
from math import inf
from typing import NamedTuple

from fishplate.engine.studies.booking import Booking
from fishplate.sim import World
from fishplate.sim.core.clock import nanoseconds
from fishplate.sim.core.events import Arrived, Departed, Entered
from fishplate.sim.interlocking.notices import WaitChanged
from fishplate.sim.interlocking.refusals import SettingRoute
from fishplate.sim.studies import Limits
from fishplate.sim.traffic import Plan
from fishplate.sim.train import Train

NOTICED_S = 0.5
"""Another track may cost a train too little to show."""
HELD_S = 1e-3
"""Being held must cost it nothing."""


class Late(NamedTuple):
    """A train does not keep time."""

    train: str
    seconds: float
    """Infinite if it is still on its way when all should have arrived."""
    held_by: frozenset[str]
    """The trains that it has had to wait for."""


class Trial:
    """A run of the trains that are in ``alone``, which has what each would do by itself."""

    def __init__(self, booking: Booking, alone: Mapping[int, Plan]) -> None:
        self._numbers = {booking.trains[number].id: number for number in alone}
        self._limits = cache(lambda number: Limits(booking.trains[number], alone[number]))
        self._world = world = World(booking.followed)
        self._found = deque[Late]()
        self._stops: dict[str, int] = {}
        """By train, the step of its latest stop."""
        self._held_by: dict[str, frozenset[str]] = {}
        world.rail.bus.subscribe(WaitChanged, lambda notice: self._refused(notice.train))
        world.rail.bus.subscribe(Entered, self._timed)
        world.rail.bus.subscribe(Departed, self._timed)
        world.rail.bus.subscribe(Arrived, self._timed)
        for train in world.rail.waits.trains.values():
            self._refused(train)

    def __iter__(self) -> Iterator[Late]:
        """Each time that one is late, in order. The run goes on only as these are taken."""
        world, found = self._world, self._found
        limits = {name: self._limits(number) for name, number in self._numbers.items()}
        end = nanoseconds(max((each.last for each in limits.values()), default=0.0) + 1)

        def pause() -> bool:
            world.log.clear()
            return bool(found)

        while world.now < end:
            world.advance(end, pause)
            while found:
                yield found.popleft()
        for name, own in limits.items():
            train = world.rail.fleet.find(name)
            if train and (not train.on_track or own.is_short_of_its_end(self._stops.get(name))):
                yield Late(name, inf, self._held_by.get(name, frozenset()))

    def _refused(self, train: Train) -> None:
        refusal, known = train.waiting.refusal, self._world.rail.fleet.by_number
        ahead = (
            (refusal.after,) if isinstance(refusal, SettingRoute) else refusal and refusal.blockers
        )
        others = {known[number].id for number in ahead or () if number in known}
        self._held_by[train.id] = self._held_by.get(train.id, frozenset()) | others - {train.id}

    def _timed(self, event: Entered | Departed | Arrived) -> None:
        if (number := self._numbers.get(name := event.train)) is None:
            return
        limits = self._limits(number)
        if isinstance(event, Arrived):
            step = self._stops[name] = self._world.train(name).path.last_granted.step
            due = limits.arrivals.get(step, inf)
        elif isinstance(event, Departed):
            due = limits.departure(self._stops.get(name))
        else:
            due = limits.entry
        seconds, held_by = self._world.time - due, self._held_by.get(name, frozenset())
        if seconds > (HELD_S if name in self._held_by else NOTICED_S):
            self._found.append(Late(name, seconds, held_by))
