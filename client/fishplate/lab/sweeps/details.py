"""What a sweep can write beside its rows: every run's calls, and punctuality across seeds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from fishplate.lab.output.tables import Table, table_format
from fishplate.lab.results import spreads
from fishplate.lab.results.calls import TIMES, WHOSE_AND_WHERE
from fishplate.lab.sweeps.runs import Detail, Done, Run, unpacked
from fishplate.protocol.errors import BadArgument


class Details:
    """The files that have been asked for, and how each is made from the runs."""

    def __init__(self, keys: Sequence[str], stops: Path | None, punctuality: Path | None) -> None:
        self._keys, self._stops, self._punctuality = keys, stops, punctuality
        self.files = [path for path in (stops, punctuality) if path is not None]
        self.wanted: list[Detail] = []
        """The tables that each run must give."""
        if stops is not None:
            self._check(stops, (*WHOSE_AND_WHERE, *TIMES))
            self.wanted.append("calls")
        if punctuality is not None:
            self._check(punctuality, spreads.COLUMNS)
            self.wanted.append("punctuality")

    def contents(self, runs: Sequence[tuple[Run, Done]]) -> Iterator[tuple[Path, bytes]]:
        """Each file, and what goes in it."""
        done = [(run, each.tables) for run, each in runs if "error" not in each.figures]
        if self._stops is not None:
            yield self._stops, self._all_calls(done).encode(table_format(self._stops))
        if self._punctuality is not None:
            yield self._punctuality, self._spreads(done).encode(table_format(self._punctuality))

    def _check(self, file: Path, columns: Collection[str]) -> None:
        table_format(file)
        for key in self._keys:
            if key in columns:
                raise BadArgument(f"{file} has a column {key!r}: give what is varied another name")

    def _all_calls(self, runs: Iterable[tuple[Run, Mapping[Detail, str]]]) -> Table:
        columns: dict[str, list[Any]] = defaultdict(list)
        for run, tables in runs:
            calls = unpacked(tables["calls"])
            for key, value in {"seed": run.seed, **run.variant.values}.items():
                columns[key] += [value] * len(calls)
            for name, cells in calls.columns.items():
                columns[name] += cells
        return Table({n: columns[n] for n in ("seed", *self._keys, *WHOSE_AND_WHERE, *TIMES)})

    def _spreads(self, runs: Iterable[tuple[Run, Mapping[Detail, str]]]) -> Table:
        rows = [
            variant.values | row
            for variant, its in groupby(runs, lambda each: each[0].variant)
            for row in spreads.across_seeds(unpacked(tables["punctuality"]) for _, tables in its)
        ]
        return Table.of(rows, [*self._keys, *spreads.COLUMNS])
