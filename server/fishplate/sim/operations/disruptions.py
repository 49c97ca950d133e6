"""Closures, temporary speed limits, breakdowns and signal failures, at set times or at random.

Every draw depends only on the seed, the disruption's id and how often it has happened. So two
variants of a scenario meet the same ones.
"""

from collections.abc import Iterable
from math import inf
from zlib import crc32

from msgspec import structs

from fishplate.scenarios.model import Disruption, Spread
from fishplate.sim.core import chance
from fishplate.sim.core.clock import NEVER, NS, nanoseconds
from fishplate.sim.core.errors import Refused, unknown
from fishplate.sim.core.events import CommandFailed, DisruptionBegan, DisruptionEnded, Entered
from fishplate.sim.core.naming import fresh_names
from fishplate.sim.operations import entry
from fishplate.sim.operations.books import Pending
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train

MOST_DISRUPTIONS = 10_000


class Disruptions:
    """Begins and ends them."""

    def __init__(self, rail: Railway) -> None:
        self._rail, self._book = rail, rail.disruptions
        rail.clock.handlers.update(disruption=self._begin, disruption_ends=self._end)
        rail.bus.subscribe(Entered, self._resume)

    @property
    def will_end(self) -> bool:
        """Whether one that is in force will be over at some time."""
        return any(each.end is not None for each in self._book.active.values())

    def add(self, disruption: Disruption) -> str:
        """Schedule one, and return its id."""
        rail, book = self._rail, self._book
        if disruption.id in book.ids:
            raise Refused("bad_argument", f"there is already a disruption {disruption.id!r}")
        if len(book.pending) + len(book.active) >= MOST_DISRUPTIONS:
            raise Refused("limit", f"there can be at most {MOST_DISRUPTIONS:,} disruptions at once")
        name = disruption.id or next(fresh_names(disruption.kind, book.ids, len(book.ids) + 1))
        start = rail.clock.now if disruption.start is None else nanoseconds(disruption.start)
        number, book.ids[name] = rail.fleet.take_numbers(), None
        book.pending[number] = Pending(structs.replace(disruption, id=name), start)
        if disruption.rate is None:
            rail.clock.remind(max(start, rail.clock.now), "disruption", number)
        else:
            self._draw_next(number)
        return name

    def check(self, disruption: Disruption) -> None:
        """Refuse one from a client that names a signal or a train that is not there."""
        rail, signal, train = self._rail, disruption.signal, disruption.train
        if signal is not None and signal not in rail.infrastructure.signal_numbers:
            raise unknown("signal", signal, rail.infrastructure.signal_numbers)
        if train is not None and not (rail.fleet.find(train) or entry.foreseen(rail, train)):
            raise unknown("train", train, rail.fleet.on_track)
        if disruption.end is not None and disruption.end <= rail.clock.now / NS:
            raise Refused("bad_argument", "its end is past")

    def repair(self, train: Train) -> None:
        """End a train's breakdowns now, however long they were to last."""
        for number, each in list(self._book.active.items()):
            if each.train == train.id:
                self._rail.clock.forget("disruption_ends", number)
                self._end(number)
        if train.duty.lift_hold("breakdown"):
            self._reconsider(train)

    def end_early(self) -> None:
        """End now all those that would be over at some time."""
        for number, each in list(self._book.active.items()):
            if each.end is not None:
                self._rail.clock.forget("disruption_ends", number)
                self._end(number)
                if train := self._rail.fleet.find(each.train or ""):
                    if train.duty.ready_ns < NEVER and train.duty.lift_hold("breakdown"):
                        self._reconsider(train)

    def draw_again(self) -> None:
        """Under a new seed, draw when each random one next happens."""
        now = self._rail.clock.now
        for number, pending in list(self._book.pending.items()):
            if pending.disruption.rate and number not in self._book.paused:
                pending.due, pending.count = max(nanoseconds(pending.disruption.start or 0), now), 0
                self._draw_next(number)

    def _draw_next(self, number: int) -> None:
        """Go on to the next time that a random disruption happens, from now on."""
        rail, pending = self._rail, self._book.pending[number]
        disruption = pending.disruption
        gaps = Spread("exponential", 3600 / disruption.rate) if disruption.rate else None
        while gaps and (pending.due <= rail.clock.now or not pending.count):
            pending.count += 1
            gap = chance.draw(gaps, rail.seed, f"{disruption.id}:{pending.count}:gap")
            pending.due += max(nanoseconds(gap), 1)
        if gaps and pending.due < nanoseconds(min(disruption.end or inf, NEVER / NS)):
            rail.clock.remind(pending.due, "disruption", number)
        else:
            del self._book.pending[number]

    def _resume(self, _: Entered) -> None:
        while self._book.paused:
            self._draw_next(self._book.paused.pop())

    def _begin(self, number: int) -> None:
        rail, book = self._rail, self._book
        if number not in book.pending or book.pending[number].due > rail.clock.now:
            return  # it has been drawn again
        disruption, count = book.pending[number].disruption, book.pending[number].count
        if disruption.rate and all(t.parked and t.on_track for t in rail.fleet.by_number.values()):
            book.paused.append(number)
            return
        self._draw_next(number)
        seconds, stream = disruption.seconds, f"{disruption.id}:{count}"
        if isinstance(seconds, Spread):
            seconds = chance.draw(seconds, rail.seed, f"{stream}:seconds")
        end = None if disruption.rate else disruption.end
        end = end if seconds is None else rail.clock.now / NS + seconds
        if struck := self._strike(structs.replace(disruption, end=end), stream):
            book.active[number := rail.fleet.take_numbers()] = struck
            rail.bus.emit(
                DisruptionBegan(struck.id, struck.kind, struck.train, struck.signal, struck.end)
            )
            self._apply(struck, begins=True)
            if end is not None:
                rail.clock.remind(max(nanoseconds(end), rail.clock.now), "disruption_ends", number)

    def _strike(self, disruption: Disruption, stream: str) -> Disruption | None:
        """A disruption with the train or signal that it befalls, if there is one."""
        rail = self._rail

        def lot(names: Iterable[str]) -> str | None:
            """The same one wins in any variant that has it among the others."""
            salt = crc32(f"{rail.seed}:{stream}".encode())
            return min(names, key=lambda name: chance.lot(salt, name), default=None)

        if disruption.kind == "signal_failure":
            signal = disruption.signal or lot(rail.infrastructure.signal_numbers)
            known = signal in rail.infrastructure.signal_numbers  # the engine reports any other
            return structs.replace(disruption, signal=signal) if known else None
        if disruption.kind == "breakdown":
            name = disruption.train or lot(
                n for n, t in rail.fleet.on_track.items() if not t.parked
            )
            if name and (rail.fleet.find(name) or entry.foreseen(rail, name)):
                return structs.replace(disruption, train=name)
            if not disruption.rate:
                why = f"{name} has gone" if name else "no train is under way"
                rail.bus.emit(CommandFailed(f"disruption {disruption.id}", "unknown_train", why))
            return None
        return disruption

    def _end(self, number: int) -> None:
        disruption = self._book.active.pop(number)
        self._rail.bus.emit(DisruptionEnded(disruption.id, disruption.train, disruption.signal))
        self._apply(disruption, begins=False)

    def _apply(self, disruption: Disruption, *, begins: bool) -> None:
        """Make the railway as it is under all the active disruptions of one's kind."""
        rail, interlocking = self._rail, self._rail.interlocking
        alike = [each for each in self._book.active.values() if each.kind == disruption.kind]
        if disruption.kind == "closure" and begins:
            interlocking.close(disruption.spans)
        elif disruption.kind == "closure":
            interlocking.reopen(disruption.spans, but=[s for each in alike for s in each.spans])
        elif disruption.kind == "speed_limit":
            limits = [(span, each.speed or inf) for each in alike for span in each.spans]
            interlocking.set_temporary_limits(limits, disruption.spans)
        elif disruption.signal:
            failed = any(each.signal == disruption.signal for each in alike)
            interlocking.fail_signal(rail.infrastructure.signal_numbers[disruption.signal], failed)
        elif begins and disruption.train:
            train = rail.fleet.find(disruption.train) or entry.foreseen(rail, disruption.train)
            assert train is not None
            until = NEVER if disruption.end is None else nanoseconds(disruption.end)
            with entry.engaging(rail, [train]) as (train,):
                train.duty.keep_standing("breakdown", until, disruption.id)
            self._reconsider(train)

    def _reconsider(self, train: Train) -> None:
        """Have its driver and the dispatcher take in that a train's hold has changed."""
        rail = self._rail
        if train.on_track:
            train.decide(rail.clock.now)
            rail.fleet.wake(train)
        rail.dispatcher.delayed(train)
