"""The columns of seconds that are added up, by train and by stop: stood, lost and recovered."""

from collections.abc import Sequence
from typing import Any

from fishplate.lab.output.tables import Row, Table
from fishplate.lab.results.calls import Working
from fishplate.lab.results.delays import TOTALS
from fishplate.lab.results.waits import OVERLONG

_STOOD = (OVERLONG, "standing")


class Sums:
    """Those of some workings, and of the trains that should have entered, which have not stood."""

    def __init__(self, workings: Sequence[Working], overdue: Sequence[str]) -> None:
        self._stops = [row for working in workings for row in working.with_passes()]
        calls, first = [i for i, row in enumerate(self._stops) if "stop" in row], 0
        self._rows: dict[Working | str, tuple[int, list[int]]] = {}
        """Each one's row among the trains, and those of its calls among the stops."""
        for working in workings:
            self._rows[working] = len(self._rows), calls[first : first + len(working.calls)]
            first += len(working.calls)
        self._rows |= {train: (n, []) for n, train in enumerate(overdue, len(workings))}
        self._entered = len(workings)
        self._no_stops = [0.0 if "stop" in row else None for row in self._stops]
        self._columns: dict[str, tuple[list[Any], list[Any]]] = {}
        """By name, a column for the trains and one for the stops."""
        for name in (*_STOOD, *TOTALS):
            self._begin(name)

    def add(self, whose: Working | str, stop: int, column: str, seconds: float) -> None:
        """Count some seconds. A call not yet made has no row, nor has an added train not yet in."""
        if (rows := self._rows.get(whose)) is None:
            return
        by_train, by_stop = self._columns.get(column) or self._begin(column)
        train, calls = rows
        by_train[train] += seconds
        if stop < len(calls):
            by_stop[calls[stop]] += seconds

    def add_standing(self, waits: Table, whose: Sequence[Working]) -> None:
        """Count each of some waits, in all and under its cause."""
        columns = {cause: ("standing", f"standing_{cause}") for cause in set(waits["cause"])}
        each = zip(whose, waits["stop"], waits["cause"], waits["seconds"], strict=True)
        for working, stop, cause, seconds in each:
            for column in (*_STOOD, "standing_dwell") if cause == OVERLONG else columns[cause]:
                self.add(working, stop, column, seconds)

    def by_train(self, rows: Sequence[Row], names: Sequence[str]) -> Table:
        """Some columns, from the sums or else the trains' rows, and one for each cause."""
        return self._table(rows, names, 0)

    def by_stop(self, names: Sequence[str]) -> Table:
        """The same for the calls and passing points."""
        return self._table(self._stops, names, 1)

    def _begin(self, name: str) -> tuple[list[Any], list[Any]]:
        overdue = [0.0 if name in TOTALS else None] * (len(self._rows) - self._entered)
        self._columns[name] = [*[0.0] * self._entered, *overdue], self._no_stops.copy()
        return self._columns[name]

    def _table(self, rows: Sequence[Row], names: Sequence[str], side: int) -> Table:
        columns = Table.of(rows, [name for name in names if name not in self._columns]).columns
        columns |= {name: both[side] for name, both in self._columns.items()}
        causes = sorted(self._columns.keys() - names)
        return Table({name: columns[name] for name in (*names, *causes)})
