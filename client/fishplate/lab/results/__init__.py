"""What happened in a run, as tables: by train, stop, wait and delay, and as samples."""

from dataclasses import dataclass
from typing import Any

from fishplate.engine import ENDINGS, Shortfall, run, shortfalls, stuck_trains
from fishplate.lab.output.summaries import flat
from fishplate.lab.output.tables import Table
from fishplate.lab.results.observing import ObservedEngine, Wanted
from fishplate.lab.results.punctuality import punctuality
from fishplate.lab.worlds.embedding import EmbeddedClient, collecting_seldom
from fishplate.lab.worlds.settings import Controller, Source, loaded
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.notebook import ROWS, element, table_html
from fishplate.protocol.text import clock_text
from fishplate.scenarios import Scenario


@dataclass(frozen=True)
class Results:
    """The tables of one run. Times are seconds on its clock, lengths metres, speeds m/s."""

    summary: dict[str, Any]
    """The figures that ``fishplate run --json`` prints."""
    trains: Table
    stops: Table
    missed: Table
    """The calls that were due by the end, and had not been made."""
    waits: Table
    delays: Table
    """Each loss of time, with its cause, the train in the way and its root."""
    journeys: Table
    """Of the people who arrived."""
    punctuality: Table
    blocks: Table
    """It has no rows unless they were asked for."""
    trajectories: Table
    """It has no rows unless the run was sampled."""
    unmet: list[Shortfall]
    """What the scenario asked for and did not happen."""

    @property
    def deadlocks(self) -> list[str]:
        """In words, each deadlock that stands at the end."""
        return [each.message for each in self.unmet if each.kind == "deadlock"]

    def _repr_html_(self) -> str:
        figures = {name: [value] for name, value in flat(self.summary).items()}
        ended = f"Stopped at {clock_text(self.summary['time'])}: {ENDINGS[self.summary['ended']]}."
        parts = [table_html(figures, ended)]
        if self.unmet:
            parts.append(element("p", f"Not as the scenario asked ({len(self.unmet):,}):"))
            parts += ["<ul>", *(element("li", each.message) for each in self.unmet[:ROWS]), "</ul>"]
        others = f"{len(self.stops):,} stops and {len(self.trajectories):,} samples"
        parts.append(table_html(self.trains.columns, f"{len(self.trains):,} trains, with {others}"))
        return f"<div>{''.join(parts)}</div>"


def observe(
    scenario: Source,
    *,
    seed: int | None = None,
    until: float | None = None,
    every: float | None = None,
    blocks: bool = False,
    since: float | None = None,
    controller: Controller | None = None,
) -> Results:
    """Run a scenario to its end, sampling every train each ``every`` seconds if that is given.

    With ``blocks`` it keeps the blocking times. The tables leave out what was over by ``since``.
    A ``controller`` is called with a client first, and the run goes on from where it leaves off.
    """
    scenario = loaded(scenario, seed=seed, until=until)
    return observed(scenario, Wanted(since, every, blocks), controller)[0]


@collecting_seldom()
def observed(
    scenario: Scenario, wanted: Wanted, controller: Controller | None
) -> tuple[Results, ObservedEngine]:
    """The same, with the engine as the run has left it."""
    since, every = wanted.since, wanted.every
    if every is not None and not 1e-3 <= every <= 1e9:
        raise BadArgument(f"the time between samples must be 0.001 s or more, not {every:g} s")
    _check_since(since, scenario.start, 1e9 if scenario.until is None else scenario.until)
    engine = ObservedEngine(scenario, wanted)
    if controller is not None:
        controller(EmbeddedClient(engine))
    outcome = run(engine)
    _check_since(since, scenario.start, engine.world.time)
    tables = engine.ledger.tables(stuck_trains(engine), since or 0.0)
    blocks = engine.blocks.blocks() if wanted.blocks and engine.blocks is not None else []
    results = Results(
        {**outcome.summary, "ended": outcome.ended},
        *tables,
        punctuality(tables.stops, engine.scenario),
        engine.ledger.block_table(blocks),
        Table(engine.samples),
        shortfalls(engine, outcome.ended),
    )
    return results, engine


def _check_since(since: float | None, start: float, end: float) -> None:
    if since is not None and not start <= since <= end:
        edge, time = ("starts", start) if since < start else ("ends", end)
        raise BadArgument(
            f"results cannot be from {since:g} s: the run {edge} at {clock_text(time)}"
        )
