"""The tables of a run, written up from its events as they happen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from operator import add, itemgetter
from typing import NamedTuple

from fishplate.engine import Engine
from fishplate.engine.blocking import Block
from fishplate.engine.glances import lateness, on_each_change, position, progress
from fishplate.engine.losses import Hindrance, Loss, LossLog
from fishplate.engine.timetable import departures
from fishplate.lab.output.tables import Row, Table
from fishplate.lab.output.units import JOULES_PER_KWH
from fishplate.lab.results import delays, waits
from fishplate.lab.results.calls import TIMES, WHOSE_AND_WHERE, CallLog, Working
from fishplate.lab.results.sums import Sums
from fishplate.protocol.replies import Event, Explanation

_COSTS = ("traction_kwh", "braking_kwh", waits.OVERLONG, "standing")
TRAIN_COLUMNS = (
    *("train", "name", "category", "flow", "outcome", "entry_due", "entered", "entry_delay"),
    *("left", "stops", "delay", "max_delay", "distance", *_COSTS, *delays.TOTALS, "stuck"),
)
STOP_COLUMNS = (*WHOSE_AND_WHERE, "x", "y", "distance", *TIMES, *_COSTS, *delays.TOTALS)
BLOCK_COLUMNS = ("section", "locked", "entered", "cleared", "released", "start", "end")
JOURNEY_COLUMNS = ("person", "station", "arrival", "journey", "waited")
_Figures = tuple[float, float, float]
"""The metres that a train has run, and the joules of its traction and of its braking."""
_of_leave = itemgetter("odometer", "traction_energy", "braking_energy")


class Tables(NamedTuple):
    """Those of ``Results`` that come from events."""

    trains: Table
    stops: Table
    missed: Table
    waits: Table
    delays: Table
    journeys: Table


class Ledger:
    """Adds to the calls what only the world can say: distances, energy and why trains stand.

    So it reads the world's events as trains are attended to, before the engine hands them on.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._events = engine, engine.world.log
        self._heard = 0
        """How many of the events that the engine has yet to hand on it has taken in."""
        self._log = CallLog(engine.scenario)
        self._waits = waits.WaitLog(engine, self._log)
        self._losses = LossLog(engine.world)
        self.running, self._standing = self._log.running, self._waits.standing
        self._totals: dict[Working, _Figures] = {}
        """Those of each train as it came to its latest stop, or as it left."""
        self._journeys: list[Row] = []
        on_each_change(engine, self._look)

    def hear(self, events: list[Event]) -> None:
        """An engine's listener."""
        self._take(events[self._heard :], None)
        self._heard = 0

    def review(self) -> None:
        """Ask each standing train why it stands."""
        for train in list(self._standing):
            self._waits.ask(train)

    def tables(self, stuck: Mapping[str, Explanation], since: float) -> Tables:
        """The tables for the run so far, without the rows of what was over before ``since``."""
        self.review()
        workings = self._log.workings
        trains = [self._train_row(working) for working in workings]
        overdue = self._add_timetable(trains)
        for row in trains:
            if row["outcome"] in ("running", "not_entered") and row["train"] in stuck:
                row["stuck"] = stuck[row["train"]]["reason"]
        losses = self._losses.losses()
        losses += self._queueing(trains, {loss.train for loss in losses})
        lost = delays.Delays(self._log, losses, self._losses.detours, self._losses.spells)
        waited, whose = self._waits.table()
        sums = Sums(workings, overdue)
        sums.add_standing(waited, whose)
        for each in lost.counted:
            sums.add(*each)
        found = Tables(
            sums.by_train(trains, TRAIN_COLUMNS),
            sums.by_stop(STOP_COLUMNS),
            self._log.missed(overdue, self._engine.world.time),
            waited,
            Table.of(lost.rows(), delays.COLUMNS),
            Table.of(self._journeys, JOURNEY_COLUMNS),
        )
        return self._from(found, since) if since else found

    def block_table(self, blocks: Sequence[Block]) -> Table:
        """Some blocks, each with what its train was called as it went in."""
        by_id = defaultdict(list)
        for working in self._log.workings:
            by_id[working.train].append(working)

        names = {train: {c["name"] for w in its for c in w.calls} for train, its in by_id.items()}
        only = {train: str(*its) for train, its in names.items() if len(its) == 1}

        def name(block: Block) -> str:
            time = block.locked if block.entered is None else block.entered
            its = (each for each in reversed(by_id[block.train]) if each.entered <= time)
            return next((working.name_at(time) for working in its), block.train)

        whose = {
            "train": [block.train for block in blocks],
            "name": [only.get(b.train) or name(b) for b in blocks],
        }
        return Table(whose | {key: [getattr(b, key) for b in blocks] for key in BLOCK_COLUMNS})

    def _from(self, tables: Tables, since: float) -> Tables:
        def lasting(table: Table, ends: Iterable[float | None]) -> Table:
            return table.where([end is None or end >= since for end in ends])

        left_stops = (
            row.get("passing", row.get("departure", working.left))
            for working in self._log.workings
            for row in working.with_passes()
        )
        return Tables(
            lasting(tables.trains, tables.trains["left"]),
            lasting(tables.stops, left_stops),
            tables.missed,
            lasting(tables.waits, map(add, tables.waits["time"], tables.waits["seconds"])),
            lasting(tables.delays, tables.delays["until"]),
            lasting(tables.journeys, tables.journeys["arrival"]),
        )

    def _look(self, train: str | None) -> None:
        if self._heard < len(self._events) or train in self._standing:
            events, self._heard = self._events[self._heard :], len(self._events)
            self._take(events, train)

    def _take(self, events: list[Event], attended: str | None) -> None:
        concerned = [attended]
        for event in events:
            kind, train = event["kind"], event.get("train", "")
            before = self.running.get(event["other"] if kind == "couple" else train)
            self._log.note(event)
            if kind == "enter":
                self._begin(train, event["time"])
            elif kind == "person_arrive":
                self._journeys.append(event | {"arrival": event["time"]})
            elif before is not None:
                self._note(before, event)
            if train != attended or "other" in event:
                concerned += train, event.get("other"), *event.get("trains", ())
        for name in concerned:
            if name in self._standing:
                self._waits.ask(name)

    def _note(self, working: Working, event: Event) -> None:
        kind, train, time = event["kind"], working.train, event["time"]
        if kind == "arrive":
            call = working.calls[-1]
            call["x"], call["y"] = event["x"], event["y"]
            if totals := progress(self._engine, train):
                _, pulled, braked = self._totals[working]
                self._totals[working], call["distance"] = totals, totals[0]
                call["traction_kwh"] = (totals[1] - pulled) / JOULES_PER_KWH
                call["braking_kwh"] = (totals[2] - braked) / JOULES_PER_KWH
            self._waits.stand(train, time, event["x"], event["y"])
        elif kind in ("depart", "resume", "couple"):
            self._waits.move(train, time)
        elif kind == "pass":
            passed, totals = working.passes[len(working.calls)][-1], progress(self._engine, train)
            passed |= {"x": event["x"], "y": event["y"], "distance": totals and totals[0]}
        elif kind in ("halt", "stall") and train not in self._standing:
            self._waits.stand(train, time, event["x"], event["y"])
        elif kind == "decouple":
            self._begin(event["other"], time)
        elif kind == "leave":
            self._waits.move(train, time)
            self._totals[working] = _of_leave(event)

    def _begin(self, train: str, time: float) -> None:
        working, (x, y) = self.running[train], position(self._engine, train)
        working.calls[0].update(x=x, y=y, distance=0.0, traction_kwh=0.0, braking_kwh=0.0)
        self._totals[working] = 0.0, 0.0, 0.0
        self._waits.stand(train, time, x, y)

    def _train_row(self, working: Working) -> Row:
        calls = working.calls
        late = [delay for call in calls if (delay := call.get("arrival_delay")) is not None]
        totals = self._totals[working]
        if working.left is None:
            totals = progress(self._engine, working.train) or totals
            if seconds := lateness(self._engine, working.train):  # it may be overdue at a stop
                late.append(seconds)
        return {
            "distance": totals[0],
            "traction_kwh": totals[1] / JOULES_PER_KWH,
            "braking_kwh": totals[2] / JOULES_PER_KWH,
            "train": working.train,
            "name": calls[0]["name"],
            "category": calls[0]["category"],
            "outcome": working.outcome,
            "entered": working.entered,
            "left": working.left,
            "stops": len(calls) - 1,
            "delay": late[-1] if late else None,
            "max_delay": max(late, default=None),
        }

    def _add_timetable(self, rows: list[Row]) -> list[str]:
        """Add each train's planned entry to its row. Those overdue get one, and are returned."""
        end, by_id = self._engine.world.time, {row["train"]: row for row in reversed(rows)}
        bookings, overdue = self._log.bookings, []
        for due, train, flow in takewhile(
            lambda d: d.time <= end, departures(self._engine.scenario)
        ):
            if (row := by_id.get(train)) is None:
                row = bookings.naming(train, bookings.of(train).calls[0], None)
                row["outcome"] = "not_entered"
                rows.append(row)
                overdue.append(train)
            row.update(flow=flow, entry_due=due, entry_delay=row.get("entered", end) - due)
        return overdue

    def _queueing(self, trains: list[Row], known: set[str]) -> Iterator[Loss]:
        """The losses of a flow's overdue trains that the world has yet to make."""
        now, ahead = self._engine.world.time, dict[str, str]()
        for row in (row for row in trains if row["outcome"] == "not_entered"):
            train, due = row["train"], row["entry_due"]
            if row["flow"] in ahead and train not in known:
                yield Loss(train, due, now, now - due, Hindrance("occupied", ahead[row["flow"]]))
            ahead[row["flow"]] = train
