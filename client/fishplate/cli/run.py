"""``fishplate run``"""

import gc
from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli import common
from fishplate.cli.outcome import conclude, event_log, progress_bar, warn_of_refusals
from fishplate.engine import run
from fishplate.lab.files import replace_file
from fishplate.lab.starting import open_engine


def command(
    scenario: common.StartArgument,
    until: common.UntilOption = None,
    seed: common.SeedOption = None,
    events: common.EventsOption = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a snapshot of the end here.")
    ] = None,
    overwrite: common.OverwriteOption = False,
    as_json: common.JsonOption = False,
) -> None:
    """Run a scenario flat out and print a summary. Exit status 1 means a deadlock stands.

    It stops at --until, else at the scenario's until, else when nothing is left to happen, and
    then at the latest 24 hours after the last departure.
    """
    stop = common.parse_until(until)
    for path in filter(None, (events, save)):
        common.check_output(path, overwrite)
    if events and save and events.resolve() == save.resolve():
        common.fail("--events and --save name the same file")
    engine = open_engine(scenario, seed)
    gc.freeze()  # the world is there to stay, so spare the collector from walking it
    start = engine.world.time
    if stop is not None and stop < start:
        common.fail(f"--until: the clock starts at {start:g} s, which is after {stop:g} s")
    if engine.scenario.commands:
        warn_of_refusals(engine.fresh_events())
        engine.listeners.append(warn_of_refusals)
    with event_log(engine, events), progress_bar() as show:
        progress = show and (lambda time, end: show(time - start, end - start))
        outcome = run(engine, stop, on_progress=progress)
    if save is not None:
        replace_file(save, engine.save(events=[]))
    conclude(engine, outcome, as_json)
