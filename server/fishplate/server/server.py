"""The server: it accepts connections, and runs the timekeeper and the broadcaster."""

import itertools
import socket
import ssl

import trio

from fishplate.engine import Engine
from fishplate.engine.faults import protocol_error
from fishplate.engine.history import History
from fishplate.protocol import limits
from fishplate.protocol.errors import Disconnected, FishplateError, LimitExceeded
from fishplate.protocol.status import Viewers
from fishplate.server.access import Access
from fishplate.server.broadcast import Broadcaster
from fishplate.server.client_session import ClientSession, Shared
from fishplate.server.client_socket import ClientSocket
from fishplate.server.connection import Connection
from fishplate.server.meanwhile import Meanwhile
from fishplate.server.timekeeper import Timekeeper
from fishplate.server.workers import Workers

_FULL = LimitExceeded(f"the server has {limits.CONNECTIONS} connections, which is the most")


def listen(host: str, port: int) -> socket.socket:
    """A listening socket, on IPv4 if the host has such an address. Port 0 picks a free one."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return socket.create_server(address, family=family, backlog=limits.CONNECTIONS)


class Server:
    """Serves an engine to any number of clients.

    No time passes until ``lockstep`` members have joined. A client that holds the clock up and
    is silent for ``lockstep_timeout`` seconds is no longer waited for. ``viewers`` is what viewers
    are asked to do by default.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        access: Access | None = None,
        tls: ssl.SSLContext | None = None,
        lockstep: int = 0,
        lockstep_timeout: float | None = None,
        viewers: Viewers = "control",
    ) -> None:
        self.engine = engine
        access = access or Access()
        self._tls = tls
        self._clients: list[ClientSession] = []
        self._numbers = itertools.count(1)
        self.timekeeper = Timekeeper(engine, self._clients, lockstep, lockstep_timeout)
        broadcaster = Broadcaster(engine, self.timekeeper.status, self.timekeeper.busy)
        workers = Workers(self.timekeeper)
        engine.call_meanwhile(Meanwhile(engine, self._clients))
        history = engine.history = History(engine.world)
        self._shared = Shared(
            engine, history, access, self.timekeeper, broadcaster, workers, self._clients, viewers
        )

    async def serve(self, listener: socket.socket) -> None:
        """Serve until cancelled, and then tell each client that the server has shut down."""
        listener.setblocking(False)
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self.timekeeper.run)
            tasks.start_soon(self._shared.broadcaster.run)
            while True:
                await trio.lowlevel.wait_readable(listener)
                try:
                    accepted = ClientSocket(listener.accept()[0], self._tls)
                except OSError:  # it has gone already, or there are no descriptors for now
                    await trio.sleep(0.01)
                    continue
                connection = Connection(accepted, admitted=self._shared.access.token is None)
                if self._make_room():
                    client = ClientSession(self._shared, connection, next(self._numbers))
                    self._clients.append(client)
                    tasks.start_soon(self._serve_client, client)
                else:
                    connection.close(_FULL)

    def _make_room(self) -> bool:
        """Whether one more client may connect. At the limit, one that has no token is dropped."""
        if len(self._clients) < limits.CONNECTIONS:
            return True
        for client in self._clients:
            if not client.connection.admitted:
                client.connection.disconnect(_FULL)
                return True
        return False

    async def _serve_client(self, client: ClientSession) -> None:
        reason: FishplateError | None = Disconnected("the server has shut down")
        try:
            reason = await client.connection.serve(client.answer)
        except Exception as error:
            reason = protocol_error(error)
        finally:
            self._clients.remove(client)
            client.close()
            client.connection.close(reason)
