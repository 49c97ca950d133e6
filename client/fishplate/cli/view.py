"""``fishplate view``"""

import sys
from typing import Annotated

import typer

from fishplate.client import DEFAULT_ADDRESS, connect
from fishplate.viewer.units import KMH, MPH, SpeedUnit

MphOption = Annotated[bool, typer.Option("--mph", help="Show speeds in mph, not km/h.")]


def command(
    address: Annotated[
        str, typer.Argument(metavar="[ADDRESS]", help="HOST:PORT of the server.")
    ] = DEFAULT_ADDRESS,
    mph: MphOption = False,
) -> None:
    """Watch a running server in the terminal; ? lists the keys.

    The token, if the server wants one, comes from FISHPLATE_TOKEN. Without a terminal, this
    prints one frame.
    """
    unit = MPH if mph else KMH
    if has_terminal():
        watch(address, unit)
        return
    from fishplate.viewer.stills import still

    with connect(address, name="viewer") as sim:
        print_still(still(sim, unit))


def has_terminal() -> bool:
    """Whether there are a screen to draw on and a keyboard to quit with."""
    return sys.stdout.isatty() and sys.stdin.isatty()


def watch(address: str, unit: SpeedUnit) -> None:
    """Run the viewer until its user quits."""
    from fishplate.viewer.app import Viewer

    viewer = Viewer(address, unit)
    viewer.run()
    if viewer.return_code:
        raise SystemExit(viewer.return_code)


def print_still(text: str) -> None:
    """Print a frame, with ``?`` for any mark that the output's encoding lacks."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding), end="\n\n")
