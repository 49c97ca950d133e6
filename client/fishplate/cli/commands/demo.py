"""``fishplate demo``"""

from typing import Annotated

import typer

from fishplate.cli.shared.terminal import MphOption, has_terminal, print_still, watch
from fishplate.client import BadArgument, Client, launch
from fishplate.protocol import DEFAULT_PORT
from fishplate.protocol.text import clock_text
from fishplate.viewer.terminal.remote.controls import FIRST_FACTOR
from fishplate.viewer.units import KMH, MPH, SpeedUnit

STILLS_AFTER_S = (30, 60, 90)
_CONTROL = "--viewers-control"


def command(
    scenario: Annotated[
        str, typer.Argument(metavar="[SCENARIO]", help="A file or another bundled name.")
    ] = "demo",
    mph: MphOption = False,
) -> None:
    """Watch a railway run: a server and a viewer together. Scripts can join at the address shown.

    Without a terminal, this prints some frames and a summary.
    """
    unit = MPH if mph else KMH
    if not has_terminal():
        with launch(scenario, name="demo") as sim:
            _print_run(sim, unit)
        return
    try:
        sim = launch(scenario, name="demo", args=[_CONTROL, f"--port={DEFAULT_PORT}"])
    except BadArgument:  # the port is taken; a fault in the scenario is raised again here
        sim = launch(scenario, name="demo", args=[_CONTROL])
    with sim:
        sim.play(FIRST_FACTOR)
        watch(sim.address, unit)


def _print_run(sim: Client, unit: SpeedUnit) -> None:
    from fishplate.viewer.terminal.stills import still

    for seconds in STILLS_AFTER_S:
        sim.step(seconds)
        print_still(still(sim, unit))
    summary = sim.get_summary()
    print(
        f"At {clock_text(summary['time'])}: {summary['running']} trains running, "
        f"{summary['entered']} entered, {summary['left']} left, {summary['deadlocks']} deadlocks."
    )
    print("Run this in a terminal to watch the trains move.")
