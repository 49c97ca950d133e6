"""The gateway's sockets, and the turns that its clients take.

TraCI serves one client at a time, each until it asks for a step, so plain blocking calls do.
"""

import selectors
import socket
import sys
from collections.abc import Callable

from fishplate.client import FishplateError
from fishplate.gateway.catalogue import Catalogue
from fishplate.gateway.session import Session, shared_domains
from fishplate.gateway.simulation import Simulation
from fishplate.gateway.wire import INT, Garbled
from fishplate.protocol.limits import MIB

MESSAGE_BYTES = MIB
_CHUNK_BYTES = 65_536


class Guest:
    """A connection. One that breaks, or does not speak TraCI, counts as closed."""

    def __init__(self, connection: socket.socket, session: Session) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.connection, self.session = connection, session
        self._unread = b""

    def read(self) -> None:
        """Wait for more bytes."""
        try:
            data = self.connection.recv(_CHUNK_BYTES)
        except OSError:
            data = b""
        if not data:
            self.session.close()
        self._unread += data

    def answer(self) -> bool:
        """Answer the next message, or say that no whole one has been read."""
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
        self.connection.close()

    def _send(self, answer: bytes | None) -> None:
        if answer is not None:
            try:
                self.connection.sendall(INT.pack(4 + len(answer)) + answer)
            except OSError:
                self.session.close()

    def _drop(self, cause: str) -> bool:
        print(f"note: a client that does not speak TraCI was dropped: {cause}", file=sys.stderr)
        self.session.close()
        return True


def serve(
    listener: socket.socket, sim: Simulation, catalogue: Callable[[], Catalogue], clients: int = 1
) -> None:
    """Serve so many clients, until the last has closed."""
    shared = shared_domains(sim, catalogue)
    peers: list[Session] = []

    def welcome() -> Guest:
        peers.append(Session(sim, shared, peers if clients > 1 else None))
        return Guest(listener.accept()[0], peers[-1])

    guests = _gather(listener, welcome, clients)
    listener.close()
    while guests := _take_turns(guests):
        _advance(sim, guests)


def _gather(listener: socket.socket, welcome: Callable[[], Guest], clients: int) -> list[Guest]:
    """Wait until there are enough clients, each with an order if there are several.

    A connection that ends before it has been answered, such as a probe of the port, is not one.
    """
    ready: list[Guest] = []
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        while len(ready) < clients:
            for key, _ in selector.select():
                guest: Guest | None = key.data
                if guest is None:
                    guest = welcome()
                    selector.register(guest.connection, selectors.EVENT_READ, guest)
                    continue
                guest.read()
                session = guest.session
                while session.has_turn and session.order is None and guest.answer():
                    pass
                if session.closed or session.order is not None or (clients == 1 and session.heard):
                    selector.unregister(guest.connection)
                    if session.heard and len(ready) < clients:
                        ready.append(guest)
                    else:
                        guest.close()
    return ready


def _take_turns(guests: list[Guest]) -> list[Guest]:
    """Serve each client, lowest order first, until it waits. Returns those that are left."""
    if len(guests) > 1:
        guests.sort(key=lambda guest: guest.session.order or 0)
    for guest in guests:
        while guest.session.has_turn:
            if not guest.answer():
                guest.read()
        if guest.session.closed:
            guest.close()
    return [guest for guest in guests if not guest.session.closed]


def _advance(sim: Simulation, guests: list[Guest]) -> None:
    """Go as far as every client has asked, and answer those that asked for no more."""
    if moving := [guest for guest in guests if guest.session.moving]:
        sim.execute_move()
        for guest in moving:
            guest.resume()
        return
    steps = min(guest.session.target or 0 for guest in guests)
    refusal = sim.step_to(steps) if steps > sim.steps else None
    for guest in guests:
        if guest.session.target == steps:
            guest.resume(refusal)
