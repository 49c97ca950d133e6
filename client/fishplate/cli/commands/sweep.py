"""``fishplate sweep``"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import tomli
import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.findings import warn_of_omissions
from fishplate.cli.shared.output import print_some
from fishplate.lab.output.tables import Table
from fishplate.lab.output.units import percent_text
from fishplate.lab.results.spreads import by_variant, spread
from fishplate.lab.sweeps import controllers, sweep
from fishplate.protocol.text import printable


def command(
    scenario: options.ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The table: a .csv or .parquet file.")],
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Run seeds 0 to N - 1, and not the scenario's own."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="A dotted key and its values. It can be repeated."),
    ] = None,
    controller: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:FUNCTION", help="Call this with a client on each run."),
    ] = None,
    until: options.UntilOption = None,
    stops: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of every run's calls.")
    ] = None,
    punctuality: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its percentiles across seeds, by class and station."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An HTML page of the distributions.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=0, max=1024, help="Local processes: one a core, or with 0 only this one."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Run a scenario with every seed and every combination of values, and write a row for each.

    The same command takes up an interrupted sweep where it stopped. Exit status 1 means that some
    runs failed, and their rows say why.
    """
    choices = dict(map(_choices, vary or ()))
    if len(choices) < len(vary or ()):
        fail("--vary: a key is given twice")
    try:
        table = sweep(
            scenario,
            seeds,
            choices,
            controller=None if controller is None else controllers.find(controller),
            until=options.parse_until(until),
            out=out,
            stops=stops,
            punctuality=punctuality,
            report=report,
            overwrite=overwrite,
            workers=workers,
            scheduler=scheduler,
            on_read=warn_of_omissions,
        )
    except KeyboardInterrupt:
        again = "without --overwrite " if overwrite else ""
        print(f"Interrupted. Run the same command {again}to go on.", file=sys.stderr)
        raise SystemExit(130) from None
    errors = list(filter(None, table["error"]))
    print(printable(f"{out}: {len(table)} runs, of which {len(errors)} failed."))
    print_some(list(_spreads(table, list(choices))), " ", "which --punctuality lists")
    if unmet := list(filter(None, table["first_unmet"])):
        print(f"{len(unmet)} did not do all that the scenario asked: see the column unmet.")
        print(printable(f"The first: {unmet[0]}"))
    if errors:
        print(printable(f"The first error: {errors[0]}"), file=sys.stderr)
        raise SystemExit(1)


def _spreads(table: Table, keys: list[str]) -> Iterator[str]:
    """For each variant that was run with several seeds, how punctual it was."""
    for variant, rows in by_variant(table, keys).items():
        shares, delays = (spread(row[n] for row in rows) for n in ("punctuality", "mean_delay"))
        if len(rows) > 1 and shares and delays:
            low, middle, high = map(percent_text, (shares.p5, shares.p50, shares.p95))
            yield (
                f"{variant}: median punctuality {middle} (5th to 95th percentile {low} to {high}), "
                f"mean delay {delays.p50:,.0f} s ({delays.p5:,.0f} to {delays.p95:,.0f} s)"
            )


def _choices(option: str) -> tuple[str, list[Any]]:
    """Parse ``KEY=A,B``. The values are TOML, but plain words and quantities need no quotes."""
    key, _, text = (part.strip() for part in option.partition("="))
    if not key or not text:
        fail(f"--vary {option}: expected KEY=A,B")
    if (values := _toml_values(text)) is not None:
        return key, values
    words = [word.strip() for word in text.split(",")]
    if not all(words) or any(mark in text for mark in "[]{}\"'"):
        fail(f"--vary {key}: {text} is not a list of TOML values")
    return key, [(_toml_values(word) or [word])[0] for word in words]


def _toml_values(text: str) -> list[Any] | None:
    try:
        return list(tomli.loads(f"values = [{text}]")["values"])
    except (ValueError, RecursionError):
        return None
