"""Each time that a train stands: where, for how long, why, and for which other train."""

from collections.abc import Iterator
from dataclasses import dataclass

from fishplate.engine import Engine
from fishplate.engine.glances import nearest_cause
from fishplate.lab.output.tables import Row
from fishplate.lab.results.calls import CallLog, Working

COLUMNS = (
    *("train", "name", "stop", "place", "place_name", "x", "y", "time", "seconds"),
    *("cause", "caused_by", "caused_by_name"),
)
OVERLONG = "overlong_dwell"
_ROUNDING_S = 1e-6


@dataclass
class Wait:
    """A train stands for one reason."""

    working: Working
    stop: int
    """The call that it stands at, or is on its way to."""
    at: Row
    """Its ``x`` and ``y``."""
    time: float
    seconds: float
    cause: str
    other: Working | None
    planned_until: float | None = None
    """For a dwell, when it would have ended as planned."""


class WaitLog:
    """Asks standing trains why they stand. It must be told while the clock is at each change."""

    def __init__(self, engine: Engine, calls: CallLog) -> None:
        self._engine, self._calls = engine, calls
        self._waits: list[Wait] = []
        self.standing: dict[str, Wait] = {}

    def stand(self, train: str, x: float | None, y: float | None) -> None:
        """Note that a train is at rest. ``ask`` must follow before the clock moves."""
        self.move(train)
        self._begin(self._calls.running[train], {"x": x, "y": y}, "", None)

    def move(self, train: str) -> None:
        """Note that a train no longer stands as it did."""
        if (wait := self.standing.pop(train, None)) is not None:
            wait.seconds = self._engine.world.time - wait.time
            if wait.seconds > 0:
                self._waits.append(wait)

    def ask(self, train: str) -> None:
        """Find out why a standing train stands now."""
        wait, (cause, blocker) = self.standing[train], nearest_cause(self._engine, train)
        other = None if blocker is None else self._calls.running.get(blocker)
        if cause != wait.cause or other is not wait.other:
            self.move(train)
            self._begin(wait.working, wait.at, cause, other)

    def rows(self) -> Iterator[tuple[Working, Row]]:
        """The waits so far, in the order in which they began, each with whose it is."""
        now = self._engine.world.time
        for wait in self.standing.values():
            wait.seconds = now - wait.time
        for wait in sorted([*self._waits, *self.standing.values()], key=lambda wait: wait.time):
            for time, seconds, cause in _parts(wait):
                if seconds > 0:
                    times = {"time": time, "seconds": seconds, "cause": cause}
                    yield wait.working, _naming(wait) | wait.at | times

    def _begin(self, working: Working, at: Row, cause: str, other: Working | None) -> None:
        wait = Wait(working, working.stop, at, self._engine.world.time, 0.0, cause, other)
        if cause == "dwell":
            wait.planned_until = working.planned_until(working.stop)
        self.standing[working.train] = wait


def _parts(wait: Wait) -> list[tuple[float, float, str]]:
    """When a wait began, its seconds and its cause. A dwell is cut where it overruns its plan."""
    end, planned = wait.time + wait.seconds, wait.planned_until
    if planned is None or end <= planned + _ROUNDING_S:
        return [(wait.time, wait.seconds, wait.cause)]
    cut = max(planned, wait.time)
    return [(wait.time, cut - wait.time, wait.cause), (cut, end - cut, OVERLONG)]


def _naming(wait: Wait) -> Row:
    calls = wait.working.calls
    call = calls[wait.stop] if wait.stop < len(calls) else {}
    row = {"train": wait.working.train, "name": wait.working.name_at(wait.time), "stop": wait.stop}
    row |= {"place": call.get("place"), "place_name": call.get("station_name") or call.get("place")}
    if wait.other is not None:
        row |= {"caused_by": wait.other.train, "caused_by_name": wait.other.name_at(wait.time)}
    return row
