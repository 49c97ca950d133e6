"""The gateway's sockets, and the turns that its clients take.

TraCI serves one client at a time, each until it asks for a step, so plain blocking calls do.
"""

import selectors
import socket
from collections.abc import Callable

from fishplate.client import FishplateError
from fishplate.gateway.errors import Garbled, note
from fishplate.gateway.runs import Run
from fishplate.gateway.session import Session
from fishplate.gateway.wire import INT
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.limits import MIB

MESSAGE_BYTES = MIB
_CHUNK_BYTES = 65_536


class Connection:
    """One client's socket and session. A broken socket or a garbled message closes it."""

    def __init__(self, connection: socket.socket, session: Session) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.socket, self.session = connection, session
        self._unread = b""

    def read(self) -> None:
        """Wait for more bytes."""
        try:
            data = self.socket.recv(_CHUNK_BYTES)
        except OSError:
            data = b""
        if not data:
            self.session.close()
        self._unread += data

    def answer(self) -> bool:
        """Answer the next message. Return False if no whole message has been read yet."""
        unread = self._unread
        if len(unread) < 4:
            return False
        (size,) = INT.unpack_from(unread)
        if not 4 < size <= MESSAGE_BYTES:
            return self._drop(f"a message cannot have {size:,} bytes")
        if len(unread) < size:
            return False
        self._unread = unread[size:]
        try:
            self._send(self.session.answer(unread[4:size]))
        except Garbled as error:
            return self._drop(str(error))
        return True

    def resume(self, refusal: FishplateError | None = None) -> None:
        self._send(self.session.resume(refusal))

    def close(self) -> None:
        self.session.leave()
        self.socket.close()

    def _send(self, answer: bytes | None) -> None:
        if answer is not None:
            try:
                self.socket.sendall(INT.pack(4 + len(answer)) + answer)
            except OSError:
                self.session.close()

    def _drop(self, cause: str) -> bool:
        note(f"a client that does not speak TraCI was dropped: {cause}")
        self.session.close()
        return True


def serve(listener: socket.socket, run: Run, clients: int = 1) -> None:
    """Serve so many clients, until the last has closed."""
    peers: list[Session] = []

    def accept() -> Connection:
        peers.append(Session(run, peers if clients > 1 else None))
        return Connection(listener.accept()[0], peers[-1])

    connections = _wait_for_clients(listener, accept, clients)
    listener.close()
    while connections := _take_turns(connections):
        _advance(run.sim, connections)


def _wait_for_clients(
    listener: socket.socket, accept: Callable[[], Connection], clients: int
) -> list[Connection]:
    """Wait until there are enough clients, each with an order if there are several.

    A connection that ends before it has been answered, such as a probe of the port, is not one.
    """
    ready: list[Connection] = []
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        while len(ready) < clients:
            for key, _ in selector.select():
                client: Connection | None = key.data
                if client is None:
                    client = accept()
                    selector.register(client.socket, selectors.EVENT_READ, client)
                    continue
                client.read()
                session = client.session
                while session.has_turn and session.order is None and client.answer():
                    pass
                if session.closed or session.order is not None or (clients == 1 and session.heard):
                    selector.unregister(client.socket)
                    if session.heard and len(ready) < clients:
                        ready.append(client)
                    else:
                        client.close()
    return ready


def _take_turns(connections: list[Connection]) -> list[Connection]:
    """Serve each client, lowest order first, until it waits. Return those still connected."""
    if len(connections) > 1:
        connections.sort(key=lambda client: client.session.order or 0)
    for client in connections:
        while client.session.has_turn:
            if not client.answer():
                client.read()
        if client.session.closed:
            client.close()
    return [client for client in connections if not client.session.closed]


def _advance(sim: SteppedWorld, connections: list[Connection]) -> None:
    """Advance to the earliest time that any client waits for, and answer those clients."""
    if moving := [client for client in connections if client.session.moving]:
        sim.execute_move()
        for client in moving:
            client.resume()
        return
    steps = min(client.session.target or 0 for client in connections)
    refusal = sim.step_to(steps) if steps > sim.steps else None
    for client in connections:
        if client.session.target == steps:
            client.resume(refusal)
