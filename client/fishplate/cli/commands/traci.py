"""``fishplate traci``"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fishplate.cli.shared import options
from fishplate.cli.shared.loopback import listen_on_loopback
from fishplate.cli.shared.traci.arguments import without_ignored
from fishplate.protocol import limits
from fishplate.protocol.errors import BadArgument

if TYPE_CHECKING:
    from fishplate.gateway import Opening

own_words = without_ignored
_USAGE_ERROR: Any = typer.BadParameter.__base__  # Typer does not export it


def _file(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=help)


def command(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="SCENARIO", help="A scenario or layout file, or a bundled name."),
    ] = None,
    configuration: Annotated[
        str | None,
        typer.Option(
            "--configuration-file",
            "-c",
            "--net-file",
            "-n",
            metavar="FILE",
            help="A .sumocfg or a SUMO network, in place of SCENARIO.",
        ),
    ] = None,
    routes: Annotated[
        str, typer.Option("--route-files", "-r", metavar="FILES", help="With commas between.")
    ] = "",
    additional: Annotated[
        str, typer.Option("--additional-files", "-a", metavar="FILES", help="The same.")
    ] = "",
    remote_port: Annotated[
        int, typer.Option(min=0, max=65535, help="Where to listen, on loopback; 0 picks a port.")
    ] = 8813,
    num_clients: Annotated[
        int, typer.Option(min=1, max=limits.CONNECTIONS, help="How many clients to wait for.")
    ] = 1,
    step_length: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="By default the .sumocfg's, or 1.")
    ] = None,
    begin: Annotated[
        str | None, typer.Option("--begin", "-b", metavar="TIME", help="When the clock starts.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--end", "-e", metavar="TIME", help="What getEndTime answers.")
    ] = None,
    depart_speed: Annotated[
        str | None,
        typer.Option("--default.departspeed", metavar="SPEED", help="For vehicles with none."),
    ] = None,
    tripinfo_output: Annotated[
        str | None, _file("--tripinfo-output", "--tripinfo", help="Write each finished trip.")
    ] = None,
    stop_output: Annotated[str | None, _file(help="Write each finished stop.")] = None,
    fcd_output: Annotated[str | None, _file(help="Write all positions in each step.")] = None,
    load_state: Annotated[str | None, _file(help="Start from what saveState wrote.")] = None,
    seed: options.SeedOption = None,
    view_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Let viewers join on this port. Steps take longer."),
    ] = None,
) -> None:
    """Serve a scenario to SUMO's traci client, until that closes.

    In a script: traci.start(["fishplate", "traci", "line.toml"])
    """

    def read(arguments: list[str]) -> "Opening":
        """The command line of ``traci.load``, which keeps the viewers' port."""
        try:
            given = context.command.make_context("load", own_words(arguments), help_option_names=[])
        except _USAGE_ERROR as error:
            raise BadArgument(error.format_message()) from None
        return _opening(given.params | {"view_port": view_port})

    with listen_on_loopback(remote_port) as listener:
        # Only now, so that a client finds the port open while the scenario loads.
        from fishplate import gateway

        with gateway.Run(_opening(context.params), read) as run:
            if remote_port == 0:
                print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
            gateway.serve(listener, run, num_clients)


def _opening(parameters: dict[str, Any]) -> "Opening":
    from fishplate.cli.shared.traci.opening import Request, opening

    return opening(Request(*(parameters[name] for name in Request._fields)))
