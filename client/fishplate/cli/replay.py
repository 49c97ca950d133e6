"""``fishplate replay``"""

from pathlib import Path
from typing import Annotated

import typer

from fishplate.cli import common
from fishplate.cli.outcome import conclude, event_log, progress_bar
from fishplate.engine import Replay
from fishplate.protocol import DEFAULT_PORT
from fishplate.protocol.errors import BadState


def command(
    file: Annotated[Path, typer.Argument(help="A recording from fishplate serve --record.")],
    events: common.EventsOption = None,
    overwrite: common.OverwriteOption = False,
    as_json: common.JsonOption = False,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve it to viewers, who can play, step and reset it.")
    ] = False,
    host: common.HostOption = "127.0.0.1",
    port: common.PortOption = DEFAULT_PORT,
    play: common.PlayOption = None,
    cert: common.CertOption = None,
    key: common.KeyOption = None,
) -> None:
    """Run a recording again, with the same events, and print a summary."""
    if serve and (events or as_json):
        common.fail("--events and --json do not go with --serve")
    if play is not None and not serve:
        common.fail("--play needs --serve")
    if events is not None:
        common.check_output(events, overwrite)
    try:
        replay = Replay(file.read_bytes())
        if serve:
            from fishplate.cli.serving import Door, check_factor
            from fishplate.server import Server

            check_factor(play)
            door = Door(host, port, cert, key)
            door.serve(Server(replay, access=door.access, tls=door.tls), play)
            return
        with event_log(replay, events), progress_bar() as show:
            outcome = replay.play_out(show)
    except BadState as error:
        common.fail(f"{file}: {error}")
    conclude(replay, outcome, as_json)
