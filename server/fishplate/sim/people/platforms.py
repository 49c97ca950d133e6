"""Waiting, boarding, riding and alighting.

People wait at a station, not at one of its platforms, and ride in a vehicle, not in a train. While
a train calls they pass its doors one at a time: first those who alight, then those who have waited
longest among those it has room for.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from math import inf

from msgspec import Struct

from fishplate.sim.core.clock import Clock
from fishplate.sim.core.events import Alighted, Boarded, LeftBehind
from fishplate.sim.people.person import Person, Tally
from fishplate.sim.people.trains import Coach, Trains

Queues = dict[str, list[int]]
"""People's numbers by destination, in the order in which they came. No list is empty."""


class Call(Struct, array_like=True):
    """A train that stands at a platform."""

    number: int
    train: str
    station: str
    carriages: list[Coach]
    taken: list[int]
    """By carriage, how many will be in it when the doorway is clear."""
    doorway: list[tuple[int, int | None]] = []
    """Each person who is to pass the doors, and the vehicle that they board, if they do."""
    passed: int = 0
    """How many of those have."""
    clear_ns: int = 0
    """When they all will have."""
    closing_ns: int | None = None
    """When the train first wanted to leave. It waits for nobody who came later."""
    takes_up: bool = True


class PlatformState(Struct):
    """What a snapshot holds of the platforms and the passengers."""

    waiting: dict[str, Queues] = {}
    """By station. Those in a doorway are neither here nor in ``riding``."""
    riding: dict[int, Queues] = {}
    """By vehicle."""
    loads: dict[int, int] = {}
    """How many are on board, by vehicle."""
    calls: dict[str, Call] = {}
    """By train."""
    calls_made: int = 0


class Platforms:
    """Puts people on trains and takes them off. ``alighted`` is told who got off, and where."""

    def __init__(
        self,
        clock: Clock,
        trains: Trains,
        *,
        persons: dict[int, Person],
        tally: Tally,
        boarding_ns: int,
        alighted: Callable[[Person, str], None],
        state: PlatformState,
    ) -> None:
        self.state = state
        self._clock, self._trains, self._alighted = clock, trains, alighted
        self._persons, self._tally, self._boarding_ns = persons, tally, boarding_ns
        self._numbered = {call.number: call for call in state.calls.values()}
        self._calls_at: dict[str, list[Call]] = {}
        for call in state.calls.values():
            self._calls_at.setdefault(call.station, []).append(call)
        clock.handlers["people.door"] = self._door

    def wait(self, person: Person, station: str, destination: str) -> bool:
        """Have someone take the next train.

        Return True if their prospects are known to be good: a train that is here has room for them,
        or they queue behind someone who is not stranded.
        """
        for call in self._calls_at.get(station, ()):
            doors_open = call.closing_ns is None or call.closing_ns == self._clock.now
            if doors_open and self._seat(call, person.number, destination):
                return True
        queue = self.state.waiting.setdefault(station, {}).setdefault(destination, [])
        queue.append(person.number)
        return len(queue) > 1 and self._persons[queue[-2]].stranded is None

    def open_doors(self, train: str, station: str) -> None:
        """Begin a call, or begin it afresh with the train as it is now."""
        state, carriages = self.state, self._trains.coaches(train)
        vehicles = {carriage.number for carriage in carriages}
        self._break_off(train)
        for other in list(self._calls_at.get(station, ())):
            if any(carriage.number in vehicles for carriage in other.carriages):
                self._break_off(other.train)

        state.calls_made += 1
        call = state.calls[train] = Call(state.calls_made, train, station, carriages, [])
        call.takes_up, self._numbered[call.number] = self._trains.takes_up(train), call
        self._calls_at.setdefault(station, []).append(call)
        for carriage in carriages:
            riding = state.riding.get(carriage.number, {})
            for destination in [to for to in riding if to == station or to not in carriage.calls]:
                for number in riding.pop(destination):
                    self._admit(call, number, None)
            call.taken.append(sum(map(len, riding.values())))
        self._fill(call)

    def refresh(self) -> None:
        """Begin afresh each call whose train has changed."""
        for call in list(self.state.calls.values()):
            if self.state.calls.get(call.train) is not call:
                continue
            if all(self._trains.train_of(c.number) != call.train for c in call.carriages):
                self._break_off(call.train)
            elif self._trains.coaches(call.train) != call.carriages:
                self.open_doors(call.train, call.station)

    def ready_at(self, train: str) -> int:
        """Close the doors to latecomers, and say when the others will have passed them."""
        call, now = self.state.calls.get(train), self._clock.now
        if call is None:
            return now
        if call.closing_ns is None:
            call.closing_ns = now
        self._door(call.number)
        return max(call.clear_ns, now)

    def in_doorway(self, train: str) -> bool:
        """Whether anyone has yet to pass a train's doors."""
        call = self.state.calls.get(train)
        return call is not None and call.passed < len(call.doorway)

    def close_doors(self, train: str) -> None:
        """End a call, and count those whom the train had no room for."""
        call = self._break_off(train)
        if call is None:
            return
        seats = list(zip(call.carriages, call.taken, strict=True))
        count = 0
        for destination, queue in self.state.waiting.get(call.station, {}).items():
            full = [n == c.capacity for c, n in seats if c.capacity != 0 and destination in c.calls]
            if call.takes_up and full and all(full):
                count += len(queue)
        if count:
            self._tally.left_behind += count
            self._trains.emit(LeftBehind(train, call.station, count))

    def empty(self, train: str) -> tuple[str | None, list[Person]]:
        """Take everyone off a train at once. Return the station it stands at, and who they are."""
        call = self._break_off(train)
        persons = []
        for carriage in self._trains.coaches(train) if self.state.loads else ():
            self.state.loads.pop(carriage.number, None)
            for queue in self.state.riding.pop(carriage.number, {}).values():
                persons += [self._persons[number] for number in queue]
        for person in persons:
            person.vehicle = None
            if call:
                self._trains.emit(Alighted(person.id, train, call.station))
        return call.station if call else None, persons

    def withdraw(self, station: str, destination: str, persons: set[int]) -> None:
        """Take some people out of a queue."""
        queues = self.state.waiting[station]
        queues[destination] = [n for n in queues[destination] if n not in persons]
        if not queues[destination]:
            del queues[destination]

    def patterns(self) -> Iterator[tuple[str, ...]]:
        """Where the trains that stand at platforms go from there."""
        for call in (call for call in self.state.calls.values() if call.takes_up):
            yield from ((call.station, *c.calls) for c in call.carriages if c.capacity != 0)

    def passengers(self, train: str) -> int:
        """How many are on board a train."""
        loads = self.state.loads
        return sum(loads.get(c.number, 0) for c in self._trains.coaches(train)) if loads else 0

    def counts(self) -> Counter[str]:
        """How many wait for a train, by station."""
        counts = Counter({at: sum(map(len, q.values())) for at, q in self.state.waiting.items()})
        for call in self.state.calls.values():
            counts[call.station] += sum(v is not None for _, v in call.doorway[call.passed :])
        return counts

    def _fill(self, call: Call) -> None:
        """Find places for those who wait, longest waiting first."""
        queues, persons = self.state.waiting.get(call.station, {}), self._persons
        served = {to for c in call.carriages if c.capacity != 0 for to in c.calls if to in queues}
        capacities = [c.capacity for c in call.carriages if c.capacity is not None]
        room = sum(capacities) if len(capacities) == len(call.carriages) else None
        hopeful = [(persons[n].since_ns, n, to) for to in served for n in queues[to][:room]]
        seated = {number for _, number, to in sorted(hopeful) if self._seat(call, number, to)}
        for destination in served:
            self.withdraw(call.station, destination, seated)

    def _seat(self, call: Call, person: int, destination: str) -> bool:
        """Keep a place in the emptiest carriage that has room and will call at ``destination``."""
        best, fewest = -1, inf
        for i, taken in enumerate(call.taken if call.takes_up else ()):
            if taken < fewest:
                _, capacity, calls = call.carriages[i]
                if (capacity is None or taken < capacity) and destination in calls:
                    best, fewest = i, taken
        if best < 0:
            return False
        call.taken[best] += 1
        self._admit(call, person, call.carriages[best].number)
        return True

    def _admit(self, call: Call, person: int, vehicle: int | None) -> None:
        if call.passed == len(call.doorway):
            call.doorway, call.passed, call.clear_ns = [], 0, self._clock.now
            self._clock.remind(call.clear_ns + self._boarding_ns, "people.door", call.number)
        call.doorway.append((person, vehicle))
        call.clear_ns += self._boarding_ns

    def _door(self, number: int) -> None:
        """Let through whoever's turn has come."""
        call, now = self._numbered.get(number), self._clock.now
        while call and (behind := len(call.doorway) - call.passed - 1) >= 0:
            if call.clear_ns - behind * self._boarding_ns > now:
                return
            person, vehicle = call.doorway[call.passed]
            call.passed += 1
            if behind and self._boarding_ns:
                self._clock.remind(now + self._boarding_ns, "people.door", number)
            if vehicle is None:
                self._alight(call, self._persons[person])
            else:
                self._board(call, self._persons[person], vehicle)

    def _board(self, call: Call, person: Person, vehicle: int) -> None:
        state, tally = self.state, self._tally
        waited = self._clock.now - person.since_ns
        person.waited_ns += waited
        person.vehicle, person.stranded = vehicle, None
        tally.boardings += 1
        tally.wait_ns += waited
        if waited > tally.max_wait_ns:
            tally.max_wait_ns = waited
        state.loads[vehicle] = state.loads.get(vehicle, 0) + 1
        state.riding.setdefault(vehicle, {}).setdefault(_bound_for(person), []).append(
            person.number
        )
        self._trains.emit(Boarded(person.id, call.train, call.station))

    def _alight(self, call: Call, person: Person) -> None:
        loads, vehicle = self.state.loads, person.vehicle
        assert vehicle is not None
        person.vehicle = None
        loads[vehicle] -= 1
        if not loads[vehicle]:
            del loads[vehicle]
            self.state.riding.pop(vehicle, None)
        self._trains.emit(Alighted(person.id, call.train, call.station))
        self._alighted(person, call.station)

    def _break_off(self, train: str) -> Call | None:
        """Forget a train's call. Whoever has not passed the doors stays on their side of them."""
        call = self.state.calls.pop(train, None)
        if call is None:
            return None
        del self._numbered[call.number]
        self._calls_at[call.station].remove(call)
        turned_back: Queues = {}
        for number, boarding in call.doorway[call.passed :]:
            person = self._persons[number]
            if boarding is None:
                assert person.vehicle is not None
                queues = self.state.riding.setdefault(person.vehicle, {})
            else:
                queues = turned_back
            queues.setdefault(_bound_for(person), []).append(number)
        for destination, queue in turned_back.items():
            waiting = self.state.waiting.setdefault(call.station, {})
            waiting[destination] = queue + waiting.get(destination, [])
        return call


def _bound_for(person: Person) -> str:
    """The station that someone's present ride ends at."""
    destination = person.steps[person.step].to
    assert isinstance(destination, str)
    return destination
