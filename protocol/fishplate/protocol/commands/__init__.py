"""The command table. Dispatch, validation, roles, clients and the reference all come from it."""

from typing import Any

from fishplate.protocol.commands.clock import Clock, Snapshots
from fishplate.protocol.commands.connection import Connection
from fishplate.protocol.commands.network import Dispatching, Network
from fishplate.protocol.commands.people import People
from fishplate.protocol.commands.trains import Driving, Trains, YardWork
from fishplate.protocol.table import Command


class Commands(
    Connection, Clock, Trains, Driving, Network, Dispatching, YardWork, People, Snapshots
):
    """Every command, as a method."""


GROUPS: dict[type, list[Command[..., Any]]] = {
    group: [row for row in vars(group).values() if isinstance(row, Command)]
    for group in Commands.__bases__
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
"""By the name on the wire."""
