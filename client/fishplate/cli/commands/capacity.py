"""``fishplate capacity``"""

from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.answers import check_report, give
from fishplate.lab.studies import Timetable


def command(
    scenario: options.ScenarioArgument,
    along: Annotated[
        str, typer.Option(metavar="TRAIN", help="The line is the way that this train takes.")
    ],
    since: options.FromOption = None,
    until: options.UntilOption = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    json: options.JsonOption = False,
) -> None:
    """Work out the least headway for each pair of kinds of train on a line, and its occupancy."""
    check_report(report, overwrite)
    start = options.parse_optional("--from", since)
    timetable = Timetable(scenario, until=options.parse_until(until))
    give(timetable.capacity(along, since=start), json, report)
