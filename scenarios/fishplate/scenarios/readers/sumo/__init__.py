"""SUMO networks with their stops and routes, and the configuration files that name them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers.imported import Imported
from fishplate.scenarios.readers.sumo.constraints import orders_of
from fishplate.scenarios.readers.sumo.demand import NOT_TRAINS, Demand
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.options import Options
from fishplate.scenarios.readers.sumo.trains import trains_of


def read(
    path: Path,
    modes: tuple[str, ...],
    findings: Findings,
    routes: Sequence[Path],
    additional: Sequence[Path],
    stated: Mapping[str, str | float],
) -> Imported:
    """A network or a ``.sumocfg``, with the trains and stopping places of the files given."""
    options, net, demand = read_files(path, modes, findings, routes, additional, stated)
    trains = tuple(trains_of(net, demand.departures, options.number("begin") or 0.0, findings))
    if not trains and NOT_TRAINS in findings.left_out:  # most likely their types lack a vClass
        findings.matters.append(NOT_TRAINS)
    kinds = (demand.train_type(choice.likeliest) for choice in demand.types.known.values())
    running = {train.id: demand.departures[train.id] for train in trains}
    orders = orders_of(demand.constraints, net, running, findings)
    seed = options.number("seed")
    return replace(
        net.imported,
        stations=tuple(demand.stops.stations.values()),
        trains=trains,
        commands=tuple(order.command() for order in orders),
        stock={kind.vehicle.name: (kind.vehicle,) for kind in kinds if kind and kind.vehicle.mass},
        start=options.number("begin"),
        until=options.number("end"),
        seed=None if seed is None else int(seed),
        gradient="front",
    )


def read_files(
    path: Path,
    modes: tuple[str, ...],
    findings: Findings,
    routes: Sequence[Path],
    additional: Sequence[Path],
    stated: Mapping[str, str | float],
) -> tuple[Options, SumoNetwork, Demand]:
    """Read a configuration or a network, and then every file that goes with it."""
    options = Options(path, stated, findings)
    files = [*options.files("additional-files"), *additional]
    files += [*options.files("route-files"), *routes]
    net_file = (options.files("net-file") or [path])[0]
    net = SumoNetwork(net_file, modes, findings, open_lanes=bool(files))
    demand = Demand(net, options, findings)
    for file in files:
        demand.read(file)
    return options, net, demand
