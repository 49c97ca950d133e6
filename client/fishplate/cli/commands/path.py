"""``fishplate path``"""

from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.answers import check_report, give
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.output import check_output, write_text
from fishplate.lab.studies import Timetable
from fishplate.scenarios import dumps


def command(
    scenario: options.ScenarioArgument,
    train: Annotated[
        str, typer.Option(metavar="ID", help="The train, whose own times are given up.")
    ],
    earliest: Annotated[str, typer.Option(metavar="TIME", help="It leaves no sooner than this.")],
    latest: Annotated[str, typer.Option(metavar="TIME", help="And no later than this.")],
    copy_as: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Leave that train be, and fit in a copy with this id."),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="It must arrive by then. No later train is planned."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the scenario with the train on its path."),
    ] = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    json: options.JsonOption = False,
) -> None:
    """Find the quickest path for a train that leaves within a window and delays no other.

    Exit status 1 means that there is none.
    """
    check_report(report, overwrite)
    if out is not None:
        check_output(out, overwrite)
        if report is not None and out.resolve() == report.resolve():
            fail("--out and --report name the same file")
    window = options.parse_clock("--earliest", earliest), options.parse_clock("--latest", latest)
    path = Timetable(scenario, until=options.parse_until(until)).path(
        train, *window, copy_as=copy_as
    )
    if out is not None and path.scenario is not None:
        write_text(out, dumps(path.scenario))
    give(path, json, report)
    if not path:
        raise SystemExit(1)
