"""``fishplate conflicts``"""

from fishplate.cli.shared import options
from fishplate.cli.shared.answers import check_report, give
from fishplate.lab.studies import Timetable


def command(
    scenario: options.ScenarioArgument,
    since: options.FromOption = None,
    until: options.UntilOption = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    json: options.JsonOption = False,
) -> None:
    """List where two trains cannot both keep their booked times, without running them.

    Exit status 1 means that there is a conflict.
    """
    check_report(report, overwrite)
    start = options.parse_optional("--from", since)
    found = Timetable(scenario, until=options.parse_until(until)).conflicts(since=start)
    give(found, json, report)
    if found:
        raise SystemExit(1)
