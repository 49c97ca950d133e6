"""One scenario over many seeds and settings, on Dask."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fishplate.lab.extras import needing_extras
from fishplate.lab.output.tables import Table
from fishplate.lab.sweeps.details import Details
from fishplate.lab.sweeps.plan import SweepPlan
from fishplate.lab.sweeps.progress import progress_bar
from fishplate.lab.sweeps.runs import Done, Run, run_one
from fishplate.lab.sweeps.store import Store
from fishplate.lab.worlds.settings import Controller, Source, title_of
from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import Findings, Scenario

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    scenario: Source | Callable[..., Scenario],
    seeds: int | Iterable[int] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    controller: Controller | None = None,
    until: float | None = None,
    out: str | os.PathLike[str] | None = None,
    stops: str | os.PathLike[str] | None = None,
    punctuality: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = True,
    on_read: Callable[[Findings], None] | None = None,
) -> Table:
    """Run every seed with every combination of the values in ``vary``, and give a row for each.

    ``seeds`` is a count from 0, the seeds themselves, or by default the scenario's own. ``vary``
    has dotted keys of the scenario's file; if ``scenario`` is a function, its keyword arguments.
    ``controller.NAME`` is a keyword argument of the controller. A run that fails is a row with
    its ``error``.

    The runs go to ``scheduler``, or else to ``workers`` processes on this machine: by default one
    a core, and with 0 none but this one. With ``out``, a ``.csv`` or ``.parquet`` file, the same
    call takes up an interrupted sweep where it stopped, unless ``overwrite`` starts it again.

    ``stops`` names a table for every run's calls, and ``punctuality`` one for the percentiles of
    that across seeds, by class and by station. ``report`` names an HTML page of the distributions.
    ``on_read`` is told, before any run, what was read, guessed and left out of the file.
    """
    if workers is not None and (workers < 0 or scheduler is not None):
        raise BadArgument("give a scheduler, or a number of workers from 0, but not both")
    plan = SweepPlan(scenario, seeds, vary or {}, controller, until)
    if on_read and plan.findings:
        on_read(plan.findings)
    details = Details(title_of(scenario), plan.keys, *map(_path, (stops, punctuality, report)))
    with ExitStack() as stack:
        if workers != 0:
            with needing_extras():
                from fishplate.lab.sweeps import batches, cluster
        store = stack.enter_context(Store(plan, _path(out), details, overwrite))
        runs = store.runs_to_do()
        show = stack.enter_context(progress_bar(len(plan), len(plan) - len(runs), progress))

        def finish(run: Run, done: Done) -> None:
            store.add(run, done)
            show(1, "running")

        if workers == 0:
            for run in runs:
                packed, arguments = run.variant.scenario, run.variant.arguments
                finish(run, run_one(packed, run.seed, controller, arguments, details.wanted))
        elif runs:
            runner = batches.BatchRunner(
                runs, controller, details.wanted, finish, lambda state: show(0, state)
            )
            runner.run_all(stack.enter_context(cluster.connected(scheduler, workers, len(runs))))
        store.write_details()
    return store.table()


def _path(name: str | os.PathLike[str] | None) -> Path | None:
    return None if name is None else Path(name)
