"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared.errors import fail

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
OutOption = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="FILE", help="In place of standard output.")
]
FromOption = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="The clock time to begin at.")
]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the answer on this HTML page.")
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
ControlOption = Annotated[
    bool | None,
    typer.Option(
        "--control/--watch",
        show_default=False,
        help="With --watch, only read. That is the default on a world that a script has launched.",
    ),
]
CertOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Speak TLS with this PEM certificate chain.")
]
KeyOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Its private key, if that is not in the chain.")
]


def parse_until(text: str | None) -> float | None:
    """The value of ``--until`` in seconds."""
    return parse_optional("--until", text)


def parse_optional(option: str, text: str | None) -> float | None:
    """As ``parse_clock``, for an option that may be left out."""
    return None if text is None else parse_clock(option, text)


def parse_clock(option: str, text: str) -> float:
    """An option's value in seconds: a number, a quantity with its unit, or a clock time."""
    from fishplate.scenarios.units import parse_time

    try:
        return parse_time(text)
    except ValueError as error:
        fail(f"{option}: {error}")
