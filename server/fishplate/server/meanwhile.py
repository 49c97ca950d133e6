"""Answering reads while one instant, or one command, takes long.

The world cannot be set aside half way, so it is the world that calls on the server, from inside its
long loops. No simulated time passes in them, and every train is at a true place and speed.
"""

from collections.abc import Sequence
from time import perf_counter
from typing import Protocol

from fishplate.engine import Engine
from fishplate.protocol.commands import COMMANDS
from fishplate.server.connection import Connection

PATIENCE_S = 0.01
"""Any work that takes less than this is seen only when it is done."""
_READS = {name for name, command in COMMANDS.items() if command.effect == "reads"}
_OF_PLANS = {"explain", "getPlan", "getConflicts", "getTimetable"}
_JOBS = {"getNetwork", "saveState"}
ANSWERED = frozenset((_READS - _OF_PLANS - _JOBS) | {"getTime", "getStatus", "getClients"})


class Client(Protocol):
    """What is needed of a client's session."""

    connection: Connection


class Meanwhile:
    """What an engine's worlds are to call."""

    def __init__(self, engine: Engine, clients: Sequence[Client]) -> None:
        self._engine, self._clients = engine, clients
        self._instant, self._changes, self._due = -1, -1, 0.0

    def __call__(self) -> None:
        engine = self._engine
        if (now := engine.world.now) != self._instant or engine.changes != self._changes:
            self._instant, self._changes = now, engine.changes
        elif perf_counter() < self._due:
            return
        else:
            for client in self._clients:
                client.connection.answer_now(ANSWERED)
        self._due = perf_counter() + PATIENCE_S
