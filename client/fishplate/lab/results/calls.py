"""Each train's calls, booked and actual, from events alone."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fishplate.lab.output.tables import Row, Table
from fishplate.lab.results.bookings import BookedCall, Booking, Bookings
from fishplate.protocol.replies import Event
from fishplate.scenarios import Scenario

WHOSE_AND_WHERE = ("train", "name", "category", "stop", "place", "station", "station_name")
TIMES = (
    *("arrival_due", "arrival", "arrival_delay", "departure_due", "departure", "departure_delay"),
    *("passing_due", "passing", "passing_delay"),
)


@dataclass(eq=False)
class Working:
    """One train's time on the network. Its first call is where it entered."""

    train: str
    entered: float
    booking: Booking
    calls: list[Row]
    booked: list[BookedCall]
    """What was booked for each call."""
    split_from: str | None = None
    passes: dict[int, list[Row]] = field(default_factory=dict)
    """The places that it has passed at speed, by the number of the call after them."""
    left: float | None = None
    outcome: str = "running"

    @property
    def stop(self) -> int:
        """The number of the call that it stands at, or else is on its way to."""
        return len(self.calls) - ("departure" not in self.calls[-1])

    def name_at(self, time: float) -> str:
        """What it was called at a time. It takes the name of a new trip as it sets out on that."""
        return str(self.calls[min(self.stop_at(time), len(self.calls) - 1)]["name"])

    def stop_at(self, time: float) -> int:
        """What ``stop`` was at a time."""
        return bisect_right(self.calls, time, hi=self.stop, key=lambda call: call["departure"])

    def planned_until(self, stop: int) -> float | None:
        """When it had stood for as long as planned at a call, if that has a booked departure."""
        if stop >= len(self.calls) or (due_out := self.booked[stop].departure) is None:
            return None
        arrived = self.calls[stop].get("arrival", self.entered)
        return self.booked[stop].planned_until(arrived, due_out + self.booking.shift_s)

    def with_passes(self) -> list[Row]:
        """Its calls, with the places that it passed among them."""
        if not self.passes:
            return self.calls
        numbered = enumerate(self.calls, 1)
        return [row for stop, call in numbered for row in (call, *self.passes.get(stop, ()))]


class CallLog:
    """Follows the trains of a scenario. It reads nothing of the world, so it slows no run."""

    def __init__(self, scenario: Scenario) -> None:
        self.bookings = Bookings(scenario)
        self.workings: list[Working] = []
        self.running: dict[str, Working] = {}

    def hear(self, events: Iterable[Event]) -> None:
        """An engine's listener."""
        for event in events:
            self.note(event)

    def note(self, event: Event) -> None:
        """Take in one event."""
        kind, train, time = event["kind"], event.get("train", ""), event["time"]
        if kind == "enter":
            self._begin(train, time, self.bookings.of(train), event.get("station"))
        elif (working := self.running.get(train)) is None:
            return
        elif kind == "arrive":
            self._arrive(working, event)
        elif kind == "pass":
            self._pass(working, event)
        elif kind == "depart" and "departure" not in (call := working.calls[-1]):
            call["departure"] = time
            call["departure_due"], call["departure_delay"] = event.get("due"), event.get("delay")
        elif kind == "leave":
            self._end(train, time, "removed" if event["removed"] else "left")
        elif kind == "decouple":
            booking = self.bookings.of_part(event["other"], train, working.booking)
            self._begin(event["other"], time, booking, working.calls[-1]["station"])
            self.running[event["other"]].split_from = train
        elif kind == "couple" and event["other"] in self.running:
            self._end(event["other"], time, "coupled")

    def table(self) -> Table:
        """A row for each call and passing point so far."""
        rows = [call for each in self.workings for call in each.with_passes()]
        return Table.of(rows, [*WHOSE_AND_WHERE, *TIMES])

    def call(self, train: str, working: Working | None, stop: int) -> Row:
        """Whose and where a call is. One that has not been made is as it was booked, if it was."""
        if working and stop < len(working.calls):
            return working.calls[stop]
        booking = working.booking if working else self.bookings.of(train)
        call = next(booking.to_come(), BookedCall(None, None)) if working else booking.calls[0]
        return self.bookings.naming(train, call, call.station) | {"place": call.place}

    def missed(self, overdue: Iterable[str], now: float) -> Table:
        """The calls that were due by ``now`` and have not been made.

        ``overdue`` are the trains that should have entered.
        """
        unfinished = [
            (working.train, working.booking)
            for working in self.workings
            if working.outcome in ("running", "removed")
        ]
        unfinished += [(train, self.bookings.of(train)) for train in overdue]
        rows = [row for train, booking in unfinished for row in self._due(train, booking, now)]
        columns = [column for column in WHOSE_AND_WHERE if column != "stop"]
        return Table.of(rows, [*columns, "arrival_due", "departure_due"])

    def _due(self, train: str, booking: Booking, now: float) -> Iterator[Row]:
        for call in booking.to_come():
            if call.arrival is not None and call.arrival < now:
                times = {"arrival_due": call.arrival, "departure_due": call.departure}
                yield (
                    self.bookings.naming(train, call, call.station) | times | {"place": call.place}
                )

    def _begin(self, train: str, time: float, booking: Booking, station: str | None) -> None:
        origin = self.bookings.naming(train, booking.calls[0], station)
        origin |= {"stop": 0, "place": station}
        self.running[train] = Working(train, time, booking, [origin], [booking.calls[0]])
        self.workings.append(self.running[train])

    def _arrive(self, working: Working, event: Event) -> None:
        working.calls[-1].setdefault("departure", event["time"])  # if it was there already
        working.booked.append(working.booking.arrive(event["place"], event.get("due")))
        call = self.bookings.naming(working.train, working.booked[-1], event.get("station"))
        call["stop"], call["place"] = len(working.calls), event["place"]
        call["arrival"] = event["time"]
        call["arrival_due"], call["arrival_delay"] = event.get("due"), event.get("delay")
        working.calls.append(call)

    def _pass(self, working: Working, event: Event) -> None:
        trip = next(working.booking.to_come(), working.booked[-1])
        row = self.bookings.naming(working.train, trip, event.get("station"))
        row["place"], row["passing"] = event["place"], event["time"]
        row["passing_due"], row["passing_delay"] = event.get("due"), event.get("delay")
        working.passes.setdefault(len(working.calls), []).append(row)

    def _end(self, train: str, time: float, outcome: str) -> None:
        working = self.running.pop(train)
        working.left, working.outcome = time, outcome
