"""Each time that a train stands: where, for how long, why, and for which other train."""

from dataclasses import dataclass
from itertools import starmap
from typing import Any

from fishplate.engine import Engine
from fishplate.engine.glances import nearest_cause
from fishplate.lab.output.tables import Table
from fishplate.lab.results.calls import CallLog, Working

COLUMNS = (
    *("train", "name", "stop", "place", "place_name", "x", "y", "time", "seconds"),
    *("cause", "caused_by", "caused_by_name"),
)
OVERLONG = "overlong_dwell"
_ROUNDING_S = 1e-6


@dataclass(slots=True)
class Wait:
    """A train stands for one reason."""

    working: Working
    stop: int
    """The call that it stands at, or is on its way to."""
    x: float | None
    y: float | None
    time: float
    seconds: float = 0.0
    cause: str = ""
    other: Working | None = None
    planned_until: float | None = None
    """For a dwell, when it would have ended as planned."""
    before: "Wait | None" = None
    """That which it follows, if the train has not moved."""


class WaitLog:
    """Asks standing trains why they stand. It must be told while the clock is at each change."""

    def __init__(self, engine: Engine, calls: CallLog) -> None:
        self._engine, self._calls = engine, calls
        self._waits: list[Wait] = []
        self.standing: dict[str, Wait] = {}

    def stand(self, train: str, time: float, x: float | None, y: float | None) -> None:
        """Note that a train is at rest. ``ask`` must follow before the clock moves."""
        self.move(train, time)
        working = self._calls.running[train]
        self._waits.append(wait := Wait(working, working.stop, x, y, time))
        self.standing[train] = wait

    def move(self, train: str, time: float) -> None:
        """Note that a train no longer stands as it did."""
        if (wait := self.standing.pop(train, None)) is not None:
            wait.seconds = time - wait.time

    def ask(self, train: str) -> None:
        """Find out why a standing train stands now. Only an instant's last answer counts."""
        wait, (cause, blocker) = self.standing[train], nearest_cause(self._engine, train)
        other = None if blocker is None else self._calls.running.get(blocker)
        if cause == wait.cause and other is wait.other:
            return
        now, before = self._engine.world.time, wait.before
        if wait.time < now:
            self.stand(train, now, wait.x, wait.y)
            wait, self.standing[train].before = self.standing[train], wait
        elif before and cause == before.cause and other is before.other:
            self.standing[train] = before
            return
        wait.cause, wait.other = cause, other
        wait.planned_until = wait.working.planned_until(wait.stop) if cause == "dwell" else None

    def table(self) -> tuple[Table, list[Working]]:
        """The waits so far, in the order in which they began, and whose each is."""
        now = self._engine.world.time
        for wait in self.standing.values():
            wait.seconds = now - wait.time
        parts = [part for wait in self._waits for part in _parts(wait) if part[2] > 0]
        return Table.of_cells(starmap(_cells, parts), COLUMNS), [part[0].working for part in parts]


def _parts(wait: Wait) -> list[tuple[Wait, float, float, str]]:
    """A wait, when it began, its seconds and its cause. A dwell is cut where it overruns."""
    end, planned = wait.time + wait.seconds, wait.planned_until
    if planned is None or end <= planned + _ROUNDING_S:
        return [(wait, wait.time, wait.seconds, wait.cause)]
    cut = max(planned, wait.time)
    return [(wait, wait.time, cut - wait.time, wait.cause), (wait, cut, end - cut, OVERLONG)]


def _cells(wait: Wait, time: float, seconds: float, cause: str) -> tuple[Any, ...]:
    working, other, stop = wait.working, wait.other, wait.stop
    if stop < len(working.calls):
        call = working.calls[stop]
        name, place, place_name = call["name"], call["place"], call["station_name"] or call["place"]
    else:
        name, place, place_name = working.name_at(wait.time), None, None
    by, by_name = (other.train, other.name_at(wait.time)) if other else (None, None)
    x, y = wait.x, wait.y
    return working.train, name, stop, place, place_name, x, y, time, seconds, cause, by, by_name
