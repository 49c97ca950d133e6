"""Accepts connections, and holds what they share."""

import itertools
import socket
import ssl
from time import perf_counter

import trio

from fishplate.engine import Engine
from fishplate.engine.faults import protocol_error
from fishplate.protocol import limits
from fishplate.protocol.errors import Disconnected, FishplateError, LimitExceeded
from fishplate.protocol.status import Status
from fishplate.server.access import Access
from fishplate.server.broadcast import Broadcaster
from fishplate.server.connection import Connection
from fishplate.server.link import Link
from fishplate.server.timekeeper import Timekeeper
from fishplate.server.visitor import Visitor

_BUSY_FOR_S = 0.1
_FULL = LimitExceeded(f"the server has {limits.CONNECTIONS} connections, which is the most")


def listen(host: str, port: int) -> socket.socket:
    """A listening socket, on IPv4 if the host has such an address. Port 0 picks a free one."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return socket.create_server(address, family=family, backlog=limits.CONNECTIONS)


class Server:
    """Serves an engine to any number of clients.

    No time passes until ``lockstep`` members have joined. A client that holds the clock up and
    is silent for ``lockstep_timeout`` seconds is no longer waited for.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        access: Access | None = None,
        tls: ssl.SSLContext | None = None,
        lockstep: int = 0,
        lockstep_timeout: float | None = None,
    ) -> None:
        self.engine = engine
        self.access = access or Access()
        self._tls = tls
        self._visitors: list[Visitor] = []
        self._numbers = itertools.count(1)
        self.timekeeper = Timekeeper(engine, self._visitors, lockstep, lockstep_timeout)
        self.broadcaster = Broadcaster(engine, self.status, self._busy)

    def admitted(self) -> list[Visitor]:
        """The clients, less those that have yet to show a token."""
        return [visitor for visitor in self._visitors if visitor.connection.admitted]

    def status(self) -> Status:
        """How the clock is being run."""
        clock = self.timekeeper
        names = [visitor.name for visitor in clock.waited_for()]
        if missing := clock.lockstep.missing:
            names.insert(0, f"{missing} more to join")
        return Status(
            time=self.engine.world.time,
            playing=clock.playing,
            factor=clock.factor,
            waiting_for=names,
            clients=len(self.admitted()),
            loads=self.engine.loads,
        )

    async def serve(self, listener: socket.socket) -> None:
        """Serve until cancelled, and then tell each client that the server has shut down."""
        listener.setblocking(False)
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self.timekeeper.run)
            tasks.start_soon(self.broadcaster.run)
            while True:
                await trio.lowlevel.wait_readable(listener)
                try:
                    link = Link(listener.accept()[0], self._tls)
                except OSError:  # it has gone already, or there are no descriptors for now
                    await trio.sleep(0.01)
                    continue
                connection = Connection(link, admitted=self.access.token is None)
                if self._make_room():
                    visitor = Visitor(self, connection, next(self._numbers))
                    self._visitors.append(visitor)
                    tasks.start_soon(self._attend, visitor)
                else:
                    connection.close(_FULL)

    def _make_room(self) -> bool:
        """Whether one more may connect. Those without a token cannot keep others out."""
        if len(self._visitors) < limits.CONNECTIONS:
            return True
        for visitor in self._visitors:
            if not visitor.connection.admitted:
                visitor.connection.send_away(_FULL)
                return True
        return False

    async def _attend(self, visitor: Visitor) -> None:
        farewell: FishplateError | None = Disconnected("the server has shut down")
        try:
            farewell = await visitor.connection.serve(visitor.answer)
        except Exception as error:
            farewell = protocol_error(error)
        finally:
            self._visitors.remove(visitor)
            visitor.close()
            visitor.connection.close(farewell)

    def _busy(self) -> bool:
        return perf_counter() - self.timekeeper.last_busy < _BUSY_FOR_S
