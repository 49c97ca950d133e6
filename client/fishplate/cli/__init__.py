"""The ``fishplate`` command.

Command NAME is the Typer-annotated function ``command`` in ``commands/NAME.py``, which is
imported only when it is used. It reports bad input by raising: see ``shared/errors.py``. If the
module has ``own_words``, the arguments go through that before they are parsed.
"""

import atexit
import gc
import importlib
import io
import keyword
import sys
from types import ModuleType
from typing import Annotated

import typer

from fishplate.cli.shared.errors import reporting_errors

COMMANDS = {
    "demo": "Watch a railway run, with its address shown for scripts.",
    "serve": "Serve a scenario to programs and viewers.",
    "view": "Watch a running server in the terminal.",
    "web": "Watch a running server in the browser.",
    "run": "Run a scenario flat out and print a summary.",
    "check": "Validate a scenario and say what is in it.",
    "runtime": "Work out the shortest running time of one train.",
    "test": "Check the expectations that scenarios state.",
    "replay": "Run a recording again.",
    "sweep": "Run a scenario over many seeds and settings.",
    "report": "Plot a run into one HTML page.",
    "conflicts": "List where the booked timetable cannot work.",
    "capacity": "Work out a line's least headways and its occupancy.",
    "path": "Find the quickest path for one more train.",
    "traci": "Serve a scenario to SUMO's traci client.",
    "import": "Write real railway data out as a scenario.",
    "generate": "Write a random network with a timetable.",
}


def main(args: list[str] | None = None) -> None:
    """Run the command that ``args`` (by default the program's own) name, and exit."""
    args = sys.argv[1:] if args is None else args
    # Imports and worlds make many objects and few cycles, but a replaced world is one big cycle.
    gc.set_threshold(100_000, 1, 1)
    atexit.register(gc.freeze)  # or Python would take each world apart before it exits
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    with reporting_errors():
        if args and args[0] in COMMANDS:
            app = _app()
            module = _load(args[0])
            app.command()(module.command)
            app(getattr(module, "own_words", list)(args[1:]), prog_name=f"fishplate {args[0]}")
        else:
            _overview()(args, prog_name="fishplate")


def _app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _load(name: str) -> ModuleType:
    module = f"{name}_" if keyword.iskeyword(name) else name
    return importlib.import_module(f"{__name__}.commands.{module}")


def _overview() -> typer.Typer:
    """Build an app that lists the commands and corrects misspellings, without importing any."""
    app = _app()
    app.callback(no_args_is_help=True)(_fishplate)
    for name, summary in COMMANDS.items():
        app.command(name, help=summary)(lambda: None)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from fishplate.protocol import VERSION

        print(f"fishplate {VERSION}")
        raise typer.Exit


def _fishplate(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A railway simulation server. Start with: fishplate demo"""
