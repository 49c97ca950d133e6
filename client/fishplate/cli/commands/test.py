"""``fishplate test``"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.findings import warn_of_omissions
from fishplate.cli.shared.output import check_output
from fishplate.lab.output.files import replace_file
from fishplate.lab.testing.junit import is_junit_xml, junit_xml
from fishplate.lab.testing.suites import check, find_scenarios


def command(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Scenarios, bundled names or folders to search."),
    ],
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report here.")
    ] = None,
    seed: options.SeedOption = None,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Run scenarios and check their [[expect]] tables.

    Exit status 1 means that an expectation was not met, and 2 that a scenario or an expectation
    is wrong, or that there is no expectation at all.
    """
    if junit is not None and not is_junit_xml(junit):
        check_output(junit, overwrite)
    suites = []
    for path in find_scenarios(paths):
        suites.append(suite := check(path, seed=seed))
        print(suite, file=sys.stderr if suite.error else sys.stdout, flush=True)
        warn_of_omissions(suite.findings)
        for warning in suite.warnings:
            print("warning:", warning, file=sys.stderr)
    if junit is not None:
        replace_file(junit, junit_xml(suites))

    count = sum(len(suite.verdicts) for suite in suites)
    failed = sum(len(suite.failures) for suite in suites)
    if count:
        print(f"Expectations: {count - failed} met, {failed} not met.")
    if errors := sum(bool(suite.error) for suite in suites):
        fail(f"{errors} of {len(suites)} scenarios could not be checked")
    if not count:
        fail(f"there is no [[expect]] table in {', '.join(paths)}")
    if failed:
        raise SystemExit(1)
