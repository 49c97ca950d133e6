"""``fishplate run``"""

from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.findings import warn_of_omissions
from fishplate.cli.shared.opening import open_to_stay
from fishplate.cli.shared.outcome import conclude, event_log, progress_bar
from fishplate.cli.shared.output import check_output
from fishplate.engine import run
from fishplate.lab.output.files import replace_file


def command(
    scenario: options.StartArgument,
    until: options.UntilOption = None,
    seed: options.SeedOption = None,
    events: options.EventsOption = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a snapshot of the end here.")
    ] = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Run a scenario flat out and print a summary. Exit status 1 means a deadlock stands.

    It stops at --until, else at the scenario's until, else when nothing is left to happen, and
    then at the latest 24 hours after the last departure or booked arrival.
    """
    stop = options.parse_until(until)
    for path in filter(None, (events, save)):
        check_output(path, overwrite)
    if events and save and events.resolve() == save.resolve():
        fail("--events and --save name the same file")
    engine = open_to_stay(scenario, seed, warn_of_omissions)
    start = engine.world.time
    if stop is not None and stop < start:
        fail(f"--until: the clock starts at {start:g} s, which is after {stop:g} s")
    with event_log(engine, events), progress_bar() as show:
        progress = show and (lambda time, end: show(time - start, end - start))
        outcome = run(engine, stop, on_progress=progress)
    if save is not None:
        replace_file(save, engine.save(events=[]))
    conclude(engine, outcome, as_json)
