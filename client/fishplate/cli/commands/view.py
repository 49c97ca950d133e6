"""``fishplate view``"""

from typing import Annotated

import typer

from fishplate.cli.shared.options import ControlOption
from fishplate.cli.shared.terminal import MphOption, has_terminal, print_still, watch
from fishplate.client import DEFAULT_ADDRESS, connect
from fishplate.viewer.units import KMH, MPH


def command(
    address: Annotated[
        str, typer.Argument(metavar="[ADDRESS]", help="HOST:PORT of the server.")
    ] = DEFAULT_ADDRESS,
    mph: MphOption = False,
    control: ControlOption = None,
) -> None:
    """Watch a running server in the terminal; ? lists the keys.

    The token, if the server wants one, comes from FISHPLATE_TOKEN. Without a terminal, this
    prints one frame.
    """
    unit = MPH if mph else KMH
    if has_terminal():
        watch(address, unit, control)
        return
    from fishplate.viewer.terminal.stills import still

    with connect(address, name="viewer") as sim:
        print_still(still(sim, unit))
