"""A sweep's rows, kept so that none is lost however the sweep ends.

Each run is appended to a journal beside the table as it finishes. The table is written whole from
that: at the start, now and then, and at the end. The files of details are written at the end.
"""

import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO, Self

from fishplate.lab.output.files import replace_file
from fishplate.lab.output.summaries import FIGURES
from fishplate.lab.output.tables import Table, table_format
from fishplate.lab.sweeps.details import Details
from fishplate.lab.sweeps.plan import SweepPlan
from fishplate.lab.sweeps.runs import Done, Run
from fishplate.protocol.errors import BadArgument

HEADER = {"fishplate_sweep": 1}
REWRITE_S = 1.0
_REMEDY = "Choose another name, or add --overwrite (in Python, overwrite=True)"


class Store:
    """The figures of the runs that are done. With no ``out``, they are only kept in memory."""

    def __init__(
        self, plan: SweepPlan, out: Path | None, details: Details, overwrite: bool
    ) -> None:
        self._plan, self._out, self._details, self._overwrite = plan, out, details, overwrite
        self._done: dict[str, Done] = {}
        self._journal: BinaryIO | None = None
        self._files = ExitStack()
        self._rewrite_at = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as files:
            if (out := self._out) is None:
                self._check_details([], [])
            else:
                table_format(out)
                path = out.with_name(f"{out.name}.journal")
                entries = self._entries(path)
                self._check_details([out, path], entries)
                if self._overwrite or not out.exists() or not out.stat().st_size:
                    replace_file(out, b"")
                    entries = [HEADER, *(entry for entry in entries if "details" in entry)]
                else:
                    self._take_up(out, entries)
                replace_file(path, b"".join(map(_line, entries)))
                self._journal = files.enter_context(open(path, "ab", buffering=0))
                files.callback(self._write_table)
            for run in self._plan:
                if run.variant.error:
                    self._done[run.key] = Done({"error": run.variant.error})
            self._write_table()
            self._files = files.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def runs_to_do(self) -> list[Run]:
        """The runs that have not been done, that failed, or whose details were not kept."""

        def is_whole(done: Done | None) -> bool:
            if done is None or "error" in done.figures:
                return False
            return all(detail in done.tables for detail in self._details.wanted)

        runs = (run for run in self._plan if not run.variant.error)
        return [run for run in runs if not is_whole(self._done.get(run.key))]

    def add(self, run: Run, done: Done) -> None:
        """Keep what a run has given."""
        self._done[run.key] = done
        if self._journal is not None:
            self._journal.write(_line({"run": run.key, **done._asdict()}))
            if monotonic() >= self._rewrite_at:
                self._write_table()

    def table(self) -> Table:
        """A row for each run that is done, in the plan's order."""
        names = dict.fromkeys(["seed", *self._plan.keys, *(f for f in FIGURES if "." not in f)])
        rows = []
        for run in self._plan:
            if (done := self._done.get(run.key)) is not None:
                rows.append({**done.figures, **run.variant.values, "seed": run.seed})
                names.update(done.figures)
        names.pop("error", None)
        return Table.of(rows, [*names | dict.fromkeys(["ended", "unmet", "first_unmet"]), "error"])

    def write_details(self) -> None:
        """Write their files, once every run is done."""
        if not self._details.files:
            return
        runs = [(run, self._done[run.key]) for run in self._plan]
        for path, data in self._details.contents(runs, self.table()):
            if self._journal is not None:
                self._journal.write(_line({"details": _digest(data)}))
            replace_file(path, data)

    def _check_details(self, own: list[Path], entries: list[dict[str, Any]]) -> None:
        """Refuse files of details that cannot be written, or that hold anything of the user's."""
        files = [*own, *self._details.files]
        if len({path.resolve() for path in files}) < len(files):
            raise BadArgument("two of the outputs name the same file")
        for path in self._details.files:
            if path.is_dir() or not path.parent.is_dir():
                why = "is a folder" if path.is_dir() else "is in no folder that exists"
                raise BadArgument(f"{path} {why}")
            if not self._overwrite and path.is_file() and (data := path.read_bytes()):
                if {"details": _digest(data)} not in entries:
                    raise BadArgument(f"{path} already exists. {_REMEDY}")

    def _write_table(self) -> None:
        if self._out is None or self._journal is None:
            return
        started = monotonic()
        data = self.table().encode(table_format(self._out))
        self._journal.write(_line({"table": _digest(data)}))
        replace_file(self._out, data)
        self._rewrite_at = monotonic() + max(REWRITE_S, 30 * (monotonic() - started))

    def _entries(self, path: Path) -> list[dict[str, Any]]:
        """Read a journal's entries, leaving out a last one that was cut short."""
        if self._overwrite or not path.exists():
            return []
        try:
            entries = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
        except ValueError:
            entries = []
        if entries[:1] != [HEADER] or not all(isinstance(entry, dict) for entry in entries):
            raise BadArgument(f"{path} is not a journal that this fishplate can read. {_REMEDY}")
        return entries

    def _take_up(self, out: Path, entries: list[dict[str, Any]]) -> None:
        """Resume from a journal. Raises BadArgument if that would lose or mix up rows."""
        if not entries:
            raise BadArgument(f"{out} already exists, with no journal to resume from. {_REMEDY}")
        self._done = {
            entry["run"]: Done(entry["figures"], entry.get("tables", {}))
            for entry in entries
            if "run" in entry
        }
        if foreign := self._done.keys() - {run.key for run in self._plan}:
            raise BadArgument(
                f"{out} has {len(foreign)} rows that are not of this sweep: the scenario, the "
                "controller, the seeds, the values or the release of fishplate were different. "
                f"{_REMEDY}"
            )
        data = out.read_bytes()
        as_written = {"table": _digest(data)} in entries
        if not as_written and not self.table().encode(table_format(out)).startswith(data):
            raise BadArgument(f"{out} has been changed since the sweep wrote it. {_REMEDY}")


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry).encode() + b"\n"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
