"""What both viewers say of trains: the list of them, and one train's calls and waits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fishplate.protocol.replies import Booking, Explanation, Plan, TrainState
from fishplate.protocol.text import clock_text, duration_text
from fishplate.viewer.names import Names
from fishplate.viewer.units import SpeedUnit

AHEAD_S = 3600
"""Trains are listed from this long before they are due to enter."""
LATE_S = 60
"""From this delay on, a train is marked as late."""
SHORTEST_WAIT_S = 10
"""A shorter wait is only a touch of the brakes, and is not shown."""


class Entry(NamedTuple):
    """A train in the list."""

    id: str
    name: str
    state: str
    """As in ``getTrain``; ``due`` before its time to enter, and ``outside`` while it waits to."""
    speed: float
    delay: float
    passengers: float
    depart: float

    @property
    def entered(self) -> bool:
        return self.state not in ("due", "outside")

    def doing(self, unit: SpeedUnit) -> str:
        """Its speed, or why it has none."""
        if self.state == "due":
            return f"due {time_text(self.depart)}"
        if self.state == "outside":
            return "waits to enter"
        return unit.text(self.speed) if self.speed or self.state == "moving" else self.state


class Line(NamedTuple):
    """A line of a train's plan: a call, or a wait for another train. Unknown things are empty."""

    place: str
    due: str
    expected: str
    late: str
    waits: str = ""
    """For how long, and for whom."""
    other: str | None = None
    """The id of the train that it waits for."""
    time: float | None = None


class Card(NamedTuple):
    """The particulars of one train."""

    id: str
    name: str
    train: TrainState | None
    """None until it has entered."""
    why: str
    broken: bool
    blocked_by: list[str]
    delay: str
    plan: list[Line]

    @property
    def next_stop(self) -> Line | None:
        return next((line for line in self.plan if not line.waits), None)


def entries(frame: Mapping[str, Any], bookings: Sequence[Booking]) -> list[Entry]:
    """The trains of a frame, then those that wait to enter, then those that are due."""
    now, booked = frame["time"], {booking["id"]: booking for booking in bookings}
    columns = (frame[field] for field in ("ids", "state", "speed", "delay", "passengers"))
    listed = []
    for train, state, speed, delay, passengers in zip(*columns, strict=True):
        found = booked.pop(train, None)
        name, depart = (found["name"], found["depart"]) if found else (train, now)
        listed.append(Entry(train, name, state, speed, delay, passengers, depart))
    return listed + [to_come(each, now) for each in booked.values() if each["state"] == "due"]


def to_come(booking: Booking, now: float) -> Entry:
    """The entry of a train that has not entered."""
    late = now - booking["depart"]
    state = "due" if late < 0 else "outside"
    return Entry(booking["id"], booking["name"], state, 0.0, max(late, 0.0), 0, booking["depart"])


def late_text(delay: float) -> str:
    """As on a departure board: ``+3``, in whole minutes, or nothing if it is on time."""
    return f"+{delay // 60:.0f}" if delay >= LATE_S else ""


def time_text(time: float | None) -> str:
    """A time of day, with its seconds unless they are 0."""
    return "" if time is None else clock_text(round(time)).removesuffix(":00")


def card(
    entry: Entry,
    train: TrainState | None,
    explanation: Explanation,
    plan: list[Line],
    names: Names,
    unit: SpeedUnit,
) -> Card:
    """Put together what is known of a train."""
    why = names.reword(explanation["message"], unit)
    broken = explanation["reason"] == "breakdown"
    delay = ""
    if entry.delay >= 1 or any(line.due for line in plan):
        delay = f"{duration_text(entry.delay)} late" if entry.delay >= 1 else "on time"
    return Card(entry.id, entry.name, train, why, broken, explanation["blocked_by"], delay, plan)


def plan_lines(plan: Plan, booking: Booking | None, names: Names) -> list[Line]:
    """A train's calls and waits in the order of time, and then any calls that have no time."""
    lines = [*_calls(plan, booking, names), *_waits(plan, names)]
    return sorted(lines, key=lambda line: (line.time is None, line.time))


def _calls(plan: Plan, booking: Booking | None, names: Names) -> Iterator[Line]:
    booked = list(booking["calls"]) if booking else []
    for call in plan["calls"]:
        places, due, arrival = [each["place"] for each in booked], None, call["arrival"]
        if call["place"] in places:
            del booked[: places.index(call["place"])]
            due = booked.pop(0)["arrival"]
        late = "" if due is None or arrival is None else late_text(arrival - due)
        place = names.place(call["station"], call["place"], call["at"])
        yield Line(place, time_text(due), time_text(arrival), late, time=arrival)
    for rest in booked:
        yield Line(names.place(rest["station"], rest["place"]), time_text(rest["arrival"]), "", "")


def _waits(plan: Plan, names: Names) -> Iterator[Line]:
    for wait in plan["waits"]:
        start, end, other = wait["from"], wait["until"], wait["for"]
        if start is None or (end is not None and end - start < SHORTEST_WAIT_S):
            continue
        words = ["waits", duration_text(end - start) if end is not None else ""]
        words.append(f"for {names.train(other)}" if other else "for the line")
        place = wait_place(wait, names)
        yield Line(place, "", time_text(start), "", " ".join(filter(None, words)), other, start)


def wait_place(wait: Mapping[str, Any], names: Names) -> str:
    """Where a wait of ``getPlan`` or ``getConflicts`` is, or nothing if that has no name."""
    signal = f"signal {wait['signal']}" if wait["signal"] else ""
    return names.place(wait["station"], signal, wait["at"])
