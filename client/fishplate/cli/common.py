"""What the commands share: options, error reports, output files and JSON output."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from fishplate.lab.extras import remedy
from fishplate.protocol.errors import FishplateError
from fishplate.protocol.text import printable

ScenarioArgument = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A scenario file, a layout file or a bundled name."),
]
StartArgument = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A scenario or layout, a bundled name or a snapshot."),
]
UntilOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help='The clock time to stop at: 3600, "90 min" or 07:15.'),
]
SeedOption = Annotated[int | None, typer.Option(help="In place of the scenario's seed.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace output files that already exist.")
]
EventsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the event log here, as JSON Lines.")
]
HostOption = Annotated[str, typer.Option(help="Any address but loopback needs a token.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
PlayOption = Annotated[
    float | None,
    typer.Option(metavar="FACTOR", help="Start playing, this many times as fast as real time."),
]
CertOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Speak TLS with this PEM certificate chain.")
]
KeyOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Its private key, if that is not in the chain.")
]


def fail(message: str) -> NoReturn:
    """Report bad input on standard error and exit with status 2."""
    print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    raise SystemExit(2)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn bad input, a file that cannot be used and a missing extra into ``fail``.

    Every command runs inside this, so it may simply let ScenarioError, FishplateError, OSError
    and an extra's ModuleNotFoundError go up, also out of a trio nursery.
    """
    try:
        yield
    except Exception as error:
        cause = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        message = _explain(cause)
        if message is None:
            raise
        fail(message)


def _explain(error: Exception) -> str | None:
    from fishplate.scenarios.errors import ScenarioError

    if isinstance(error, ScenarioError | FishplateError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return remedy(error) if isinstance(error, ModuleNotFoundError) else None


def parse_until(text: str | None) -> float | None:
    """The value of ``--until`` in seconds: a number, a quantity with its unit, or a clock time."""
    from fishplate.scenarios.units import parse_time

    if text is None:
        return None
    try:
        return parse_time(text)
    except ValueError as error:
        fail(f"--until: {error}")


def check_output(path: Path, overwrite: bool) -> None:
    """Refuse to go on if ``path`` cannot be a file, or has contents that would go unasked."""
    if os.path.isdir(path):
        fail(f"{path} is a folder")
    if not os.path.isdir(path.parent):
        fail(f"{path}: there is no folder {path.parent}")
    if not overwrite and os.path.isfile(path) and os.path.getsize(path):
        fail(f"{path} already exists. Choose another name, or add --overwrite")


def print_json(value: Any) -> None:
    """Print the one JSON object that ``--json`` promises."""
    print(json.dumps(value, allow_nan=False))
