"""``fishplate serve``"""

import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.endpoint import Endpoint, check_factor
from fishplate.cli.shared.errors import fail
from fishplate.cli.shared.opening import open_to_stay
from fishplate.cli.shared.output import check_output
from fishplate.protocol import DEFAULT_PORT, limits
from fishplate.server import Server


def command(
    scenario: options.StartArgument,
    host: options.HostOption = "127.0.0.1",
    port: options.PortOption = DEFAULT_PORT,
    play: options.PlayOption = None,
    seed: options.SeedOption = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the run, for fishplate replay.")
    ] = None,
    overwrite: options.OverwriteOption = False,
    lockstep: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=limits.CONNECTIONS,
            help="Let no time pass until this many clients have joined the lockstep.",
        ),
    ] = 0,
    lockstep_timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Go on without a member that is silent this long."),
    ] = None,
    viewers_watch: Annotated[
        bool,
        typer.Option(
            "--viewers-watch/--viewers-control",
            help="Have viewers only read, unless given --control.",
        ),
    ] = False,
    cert: options.CertOption = None,
    key: options.KeyOption = None,
    exit_with_stdin: Annotated[
        bool, typer.Option("--exit-with-stdin", help="Shut down when standard input ends.")
    ] = False,
) -> None:
    """Serve a scenario to programs and viewers, until Ctrl-C. The world starts paused.

    Tokens come from FISHPLATE_TOKEN and, for clients that may only read, FISHPLATE_OBSERVER_TOKEN.
    """
    if exit_with_stdin:
        threading.Thread(target=_terminate_after_stdin, daemon=True).start()
    check_factor(play)
    if lockstep_timeout is not None and not lockstep_timeout > 0:
        fail("--lockstep-timeout must be more than 0")
    if record is not None:
        check_output(record, overwrite)
    engine = open_to_stay(scenario, seed)
    endpoint = Endpoint(host, port, cert, key)
    with ExitStack() as stack:
        if record is not None:
            engine.record(stack.enter_context(open(record, "wb", buffering=0)))
            stack.callback(engine.flush_recording)
        server = Server(
            engine,
            access=endpoint.access,
            tls=endpoint.tls,
            lockstep=lockstep,
            lockstep_timeout=lockstep_timeout,
            viewers="watch" if viewers_watch else "control",
        )
        endpoint.serve(server, play)


def _terminate_after_stdin() -> None:
    while os.read(0, 4096):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
