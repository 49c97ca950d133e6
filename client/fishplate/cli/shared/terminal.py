"""What ``view`` and ``demo`` share: starting the viewer, or printing frames in its place."""

import sys
import warnings
from typing import Annotated

import typer

from fishplate.client import ClockMoved
from fishplate.viewer.units import SpeedUnit

MphOption = Annotated[bool, typer.Option("--mph", help="Show speeds in mph, not km/h.")]


def has_terminal() -> bool:
    """Whether there are a screen to draw on and a keyboard to quit with."""
    return sys.stdout.isatty() and sys.stdin.isatty()


def watch(address: str, unit: SpeedUnit, control: bool | None = None) -> None:
    """Run the viewer until its user quits."""
    from fishplate.viewer.terminal.app import Viewer

    warnings.simplefilter("ignore", ClockMoved)  # whoever watches sees the clock
    viewer = Viewer(address, unit, control)
    viewer.run()
    if viewer.return_code:
        raise SystemExit(viewer.return_code)


def print_still(text: str) -> None:
    """Print a frame, with ``?`` for any mark that the output's encoding lacks."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding), end="\n\n")
