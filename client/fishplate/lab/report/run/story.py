"""A run, with its trains as readers know them: by their public names, and in their colours."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from operator import itemgetter

from fishplate.engine.blocking import BlockLog
from fishplate.engine.motions import MotionLog
from fishplate.engine.timetable import all_orders
from fishplate.lab.output.tables import Row
from fishplate.lab.report.document.figures import COLOURS, GREY, Clock
from fishplate.lab.results import Results
from fishplate.lab.results.waits import OVERLONG
from fishplate.protocol.text import clock_text
from fishplate.scenarios import Scenario

OTHERS = "other trains"
NOTICED_S = 0.5
"""Less than this would show as 0 s, and is not called a delay or a wait."""

HOLD_UPS = {
    "occupied": "track occupied",
    "giving_way": "giving way",
    "no_berth": "no platform free",
    "red_range": "red range occupied",
    "signal_held": "signal held at red",
    "closed": "track closed",
    "manual_switch": "manual switch",
    "steep": "slope too steep",
    "crossing": "level crossing",
    "dead_end": "end of the track",
    "couple": "waiting to couple",
    "deadlock": "deadlock",
    "held": "held by a client",
    "stall": "stalled",
    "order_failed": "order failed",
    "boarding": "people boarding",
    OVERLONG: "overlong dwell",
    "depart_delay": "late start",
    "slowed": "slowed by a client",
    "speed_limit": "temporary speed limit",
    "performance": "gentle driving",
    "timetable": "booked time too short",
    "own_tail": "its own tail in the way",
    "split": "split from a late train",
    "conflict": "conflicting paths",
}
"""Causes of standing and of delay, in words."""
PARKED = ("no_orders", "no_locomotive")
_AS_PLANNED = ("dwell", "sign", "starting", *PARKED)


def cause_text(cause: str) -> str:
    """Why a train stood or lost time, in words."""
    return HOLD_UPS.get(cause, cause.replace("_", " "))


@dataclass(eq=False)
class Train:
    """One row of the table of trains, with its rows of the others."""

    index: int
    row: Row
    stops: list[Row]
    missed: list[Row] = field(default_factory=list)
    waits: list[Row] = field(default_factory=list)
    losses: list[Row] = field(default_factory=list)
    """Its rows of the table of delays, but for those too small to show."""
    passes: list[Row] = field(default_factory=list)
    suffix: str = ""
    """What tells it from other trains of its name."""
    standing: Row | None = None
    """The wait that it is in at the end."""

    @property
    def id(self) -> str:
        """What the scenario calls it."""
        return str(self.row["train"])

    @cached_property
    def names(self) -> list[str]:
        """What people call it. A working has a name for each trip."""
        names = [row["name"] for row in (*self.stops, *self.missed)] or [self.row["name"]]
        return [name + self.suffix for name in dict.fromkeys(names)]

    @property
    def label(self) -> str:
        """One name for all of it."""
        return self.names[0] if len(self.names) == 1 else f"{self.names[0]} … {self.names[-1]}"

    @property
    def classes(self) -> str:
        """Those of its trips, in words."""
        trips = [*self.stops, *self.missed] or [self.row]
        return ", ".join(dict.fromkeys(filter(None, (trip["category"] for trip in trips))))

    @property
    def flow(self) -> str:
        """The id of its ``[[train]]`` table, or of the train that it was split from."""
        return str(self.row["flow"] or self.id.partition("/")[0])

    @cached_property
    def hold_ups(self) -> list[Row]:
        """The waits that its program did not ask for."""
        unplanned = (wait for wait in self.waits if wait["cause"] not in _AS_PLANNED)
        return [wait for wait in unplanned if wait["seconds"] >= NOTICED_S]

    @property
    def at_rest(self) -> bool:
        """Whether it ends the run parked or stuck, and not just on its way somewhere."""
        cause = self.standing and self.standing["cause"]
        return bool(self.row["stuck"]) or cause in PARKED

    def trip_at(self, time: float) -> Row:
        """The row with the ``name`` and ``category`` that it had at a time."""
        return self.stops[self._left_by(time)] if self.stops else self.row

    def stops_during(self, start: float, end: float) -> list[Row]:
        """The stops that it stood at or was making for between two times, and the one before."""
        return self.stops[max(self._left_by(start) - 1, 0) : self._left_by(end) + 1]

    def _left_by(self, time: float) -> int:
        """How many stops it had left by a time, not counting its last."""
        last = max(len(self.stops) - 1, 0)
        return bisect_right(self.stops, time, hi=last, key=itemgetter("departure"))


class Story:
    """All that a page is drawn from."""

    def __init__(
        self,
        title: str,
        scenario: Scenario,
        results: Results,
        since: float | None,
        motions: MotionLog,
        blocks: BlockLog | None,
        *,
        as_booked: bool,
    ) -> None:
        self.motions, self.blocks = motions, blocks
        self.keeps_time = as_booked and "knock_on" not in results.delays["kind"]
        """Whether the run shows that the timetable has no conflicts."""
        self.title, self.scenario, self.results = title, scenario, results
        self.start = scenario.start if since is None else since
        self.end: float = results.summary["time"]
        self.clock = Clock(scenario.date)
        self.trains = list(_trains(results))
        self._by_id: dict[str, list[Train]] = defaultdict(list)
        for train in self.trains:
            self._by_id[train.id].append(train)
        for row in results.missed:
            for train in self._by_id.get(row["train"], [])[-1:]:
                train.missed.append(row)
        for row in results.waits:
            owner = self.train(row["train"], row["time"])
            if owner and row["time"] >= (owner.row["entered"] or 0.0):
                owner.waits.append(row)
                if owner.row["left"] is None and row["time"] + row["seconds"] > self.end - 1e-6:
                    owner.standing = row
        for row in results.delays:
            if row["seconds"] >= NOTICED_S and (owner := self.train(row["train"], row["time"])):
                owner.losses.append(row)
        for row in results.stops.where([time is not None for time in results.stops["passing"]]):
            if owner := self.train(row["train"], row["passing"]):
                owner.passes.append(row)
        _tell_apart(self.trains)
        self._by_class = any(results.stops["category"])
        self._by_flow = len(self._by_id) > len(COLOURS)
        self.colours = dict(zip(self._coloured(), COLOURS, strict=False))
        """By what the legend says: a class, or with no classes a train, or among many a flow."""
        self.colours[OTHERS] = GREY

    def train(self, name: str, time: float) -> Train | None:
        """The train that had an id at a time. Wagons may have the same one again and again."""
        its = self._by_id.get(name, [])
        entered = (t for t in reversed(its) if (t.row["entered"] or 0.0) <= time)
        return next(entered, its[0] if its else None)

    def name(self, train: str, public: str, time: float) -> str:
        """A public name from a table, told apart from others like it."""
        found = self.train(train, time)
        return public + (found.suffix if found else "")

    def group(self, train: Train, trip: Row) -> str:
        """The key of a train's colour, on the trip that a row of its stops is of."""
        group = self._group(train, trip)
        return group if group in self.colours else OTHERS

    def _coloured(self) -> list[str]:
        """The groups that get a colour. A class has the same one whatever the time shown."""
        if self._by_class:
            trips = (*self.scenario.trains, *all_orders(self.scenario))
            counts = Counter(filter(None, (getattr(trip, "category", None) for trip in trips)))
            return sorted(name for name, _ in counts.most_common(len(COLOURS)))
        groups = list(dict.fromkeys(self._group(train, train.row) for train in self.trains))
        return groups if len(groups) <= len(COLOURS) else []

    def _group(self, train: Train, trip: Row) -> str:
        if self._by_class:
            return str(trip["category"] or OTHERS)
        if not self._by_flow:
            return train.label
        return train.flow if train.row["name"] == train.id else str(train.row["name"])


def _trains(results: Results) -> Iterator[Train]:
    stops: dict[str, deque[list[Row]]] = defaultdict(deque)
    for stop in (row for row in results.stops if row["passing"] is None):
        runs = stops[stop["train"]]
        if not runs or stop["stop"] == 0:
            runs.append([])
        runs[-1].append(stop)
    numbers = count()
    for row in results.trains:
        own = stops[row["train"]].popleft() if stops[row["train"]] else []
        # Wagons that only stood while their engine ran round are no train to a reader.
        if row["flow"] or row["outcome"] != "coupled" or row["distance"]:
            yield Train(next(numbers), row, own)


def _tell_apart(trains: list[Train]) -> None:
    """Give trains that share a name the time at which each is due in, or failing that their ids."""
    namesakes: dict[str, dict[str, Train]] = defaultdict(dict)
    for train in trains:
        namesakes[train.row["name"]][train.id] = train
    for same in (list(each.values()) for each in namesakes.values() if len(each) > 1):
        times = [clock_text(t.row["entry_due"] or t.row["entered"] or 0)[:-3] for t in same]
        counts = Counter(times)
        for train, time in zip(same, times, strict=True):
            train.suffix = f" {time}" if counts[time] == 1 else f" {time} ({train.id})"
