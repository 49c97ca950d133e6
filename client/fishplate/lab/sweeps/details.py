"""What a sweep can write beside its rows: every run's calls, punctuality, and a page of plots."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

from fishplate.lab.extras import needing_extras
from fishplate.lab.output.files import check_page_name
from fishplate.lab.output.tables import Table, table_format
from fishplate.lab.results import spreads
from fishplate.lab.results.calls import TIMES, WHOSE_AND_WHERE
from fishplate.lab.sweeps.runs import Detail, Done, Run, table_of, unpack
from fishplate.protocol.errors import BadArgument


class Details:
    """The files that have been asked for, and how each is made from the runs."""

    def __init__(
        self,
        title: str,
        keys: Sequence[str],
        stops: Path | None,
        punctuality: Path | None,
        report: Path | None,
    ) -> None:
        self._title, self._keys = title, keys
        self._stops, self._punctuality, self._report = stops, punctuality, report
        self.files = [path for path in (stops, punctuality, report) if path is not None]
        self.wanted: list[Detail] = []
        """The tables that each run must give."""
        if stops is not None:
            table_format(stops)
            self._check_keys(stops, (*WHOSE_AND_WHERE, *TIMES))
            self.wanted.append("calls")
        if punctuality is not None:
            table_format(punctuality)
        if report is not None:
            check_page_name(report)
            with needing_extras():
                import_module("plotly")
        if file := punctuality or report:
            self._check_keys(file, spreads.COLUMNS)
            self.wanted.append("punctuality")

    def contents(
        self, runs: Sequence[tuple[Run, Done]], rows: Table
    ) -> Iterator[tuple[Path, bytes]]:
        """Each file, and what goes in it. ``rows`` is the sweep's own table."""
        done = [(run, each.tables) for run, each in runs if "error" not in each.figures]
        if self._stops is not None:
            yield self._stops, self._all_calls(done).encode(table_format(self._stops))
        groups = self._spreads(done if "punctuality" in self.wanted else [])
        if self._punctuality is not None:
            yield self._punctuality, groups.encode(table_format(self._punctuality))
        if self._report is not None:
            from fishplate.lab.report.sweep import sweep_page

            packed = dict.fromkeys(run.variant.scenario for run, _ in runs if not run.variant.error)
            page = sweep_page(self._title, map(unpack, packed), self._keys, rows, groups)
            yield self._report, page.encode()

    def _check_keys(self, file: Path, columns: Collection[str]) -> None:
        for key in self._keys:
            if key in columns:
                raise BadArgument(f"{file} has a column {key!r}: give what is varied another name")

    def _all_calls(self, runs: Iterable[tuple[Run, Mapping[Detail, str]]]) -> Table:
        columns: dict[str, list[Any]] = defaultdict(list)
        for run, tables in runs:
            calls = table_of(tables["calls"])
            for key, value in {"seed": run.seed, **run.variant.values}.items():
                columns[key] += [value] * len(calls)
            for name, cells in calls.columns.items():
                columns[name] += cells
        return Table({n: columns[n] for n in ("seed", *self._keys, *WHOSE_AND_WHERE, *TIMES)})

    def _spreads(self, runs: Iterable[tuple[Run, Mapping[Detail, str]]]) -> Table:
        rows = [
            variant.values | row
            for variant, its in groupby(runs, lambda each: each[0].variant)
            for row in spreads.across_seeds(table_of(tables["punctuality"]) for _, tables in its)
        ]
        return Table.of(rows, [*self._keys, *spreads.COLUMNS])
