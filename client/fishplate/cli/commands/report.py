"""``fishplate report``"""

from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.findings import warn_of_omissions
from fishplate.cli.shared.output import check_output, print_some
from fishplate.lab.output.files import check_page_name, replace_file
from fishplate.lab.output.tables import table_format
from fishplate.lab.results import observe
from fishplate.lab.sweeps import controllers
from fishplate.lab.worlds.settings import loaded
from fishplate.protocol.text import printable
from fishplate.scenarios import read


def command(
    scenario: options.ScenarioArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The HTML page.")] = None,
    since: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help="Leave out what was over by this clock time."),
    ] = None,
    until: options.UntilOption = None,
    seed: options.SeedOption = None,
    along: Annotated[
        list[str] | None,
        typer.Option(metavar="TRAIN", help="Draw the line that this train took. Can be repeated."),
    ] = None,
    compare: Annotated[
        str | None,
        typer.Option(metavar="SCENARIO", help="Run this one too, and show it on the page."),
    ] = None,
    trains: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .parquet row for each train.")
    ] = None,
    stops: Annotated[Path | None, typer.Option(metavar="FILE", help="The same by stop.")] = None,
    waits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same for each time that a train stood.")
    ] = None,
    delays: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same for each loss of time, and why.")
    ] = None,
    punctuality: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same by class and by station.")
    ] = None,
    blocks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same for each blocking time.")
    ] = None,
    trajectories: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same by train and sample.")
    ] = None,
    every: Annotated[
        str, typer.Option(metavar="TIME", help="The time between the samples of --trajectories.")
    ] = "10",
    controller: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:FUNCTION", help="Call this with a client on the run."),
    ] = None,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Run a scenario, and write a page of plots, tables of results, or both.

    Exit status 1 means that a deadlock stands at the end.
    """
    named = {"trains": trains, "stops": stops, "waits": waits, "punctuality": punctuality}
    named |= {"delays": delays, "blocks": blocks, "trajectories": trajectories}
    tables = {name: path for name, path in named.items() if path is not None}
    files = [*filter(None, [out]), *tables.values()]
    _check_outputs(files, overwrite)
    for path in tables.values():
        table_format(path)
    if out is not None:
        check_page_name(out)
        from fishplate.lab.report import draw, tell, titles_of
    elif compare is not None:
        fail("--compare is shown on the page: add --out")
    interval = options.parse_optional("--every", every)
    start, end = options.parse_optional("--from", since), options.parse_until(until)
    control = None if controller is None else controllers.find(controller)
    run, findings = read(scenario)
    warn_of_omissions(findings)
    run = loaded(run, seed=seed, until=end)
    other = None if compare is None else loaded(compare, seed=seed, until=end)

    sampled = interval if trajectories else None
    if out is None:
        results = observe(run, every=sampled, blocks=bool(blocks), since=start, controller=control)
    else:
        title, other_title = titles_of(scenario, compare)
        story = tell(title, run, start, control, every=sampled, blocks=bool(blocks))
        results, versus = story.results, None if other is None else (other_title, other)
        replace_file(out, draw(story, along or (), versus, control).encode())
    for name, path in tables.items():
        getattr(results, name).write(path, overwrite=True)
    print(printable(f"Wrote {', '.join(map(str, files))}."))
    if results.unmet:
        print("Not as the scenario asked:")
        print_some([each.message for each in results.unmet], " ", "which run --json lists")
    if results.deadlocks:
        raise SystemExit(1)


def _check_outputs(files: list[Path], overwrite: bool) -> None:
    if not files:
        fail("say what to write: --out for the page, or a table such as --trains or --stops")
    if len({path.resolve() for path in files}) < len(files):
        fail("two of the outputs name the same file")
    for path in files:
        check_output(path, overwrite)
