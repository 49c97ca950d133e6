"""A client's socket, plain or TLS.

trio's streams visit the scheduler for every send, and once more than needed for every receive,
which together cost more than most commands do. So this waits with trio and does the rest itself.
"""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from select import select

import trio
from trio.lowlevel import wait_readable, wait_writable

from fishplate.protocol import limits
from fishplate.server.wakeup import Wakeup

_LINGER_S = 0.0003
_SKIPS = 20
_TLS_HANDSHAKE = b"\x16"
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class ClientSocket:
    """A non-blocking socket. What it cannot send at once is kept in ``unsent``."""

    def __init__(self, connection: socket.socket, tls: ssl.SSLContext | None) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        self._decrypted: Callable[[], int] = int
        """Returns how many bytes TLS has already taken off the socket and decrypted."""
        self._socket = connection
        self._tls = tls
        """The TLS settings to start with. None on a plain server, and once ``secure`` has run."""
        self._skips = 0
        self.unsent = bytearray()
        self._to_send = Wakeup()

    async def secure(self) -> bool:
        """Start TLS if the server uses it. Return False if the client does not start it too."""
        if self._tls is None:
            return True
        await wait_readable(self._socket)
        tls, self._tls = self._tls, None
        with suppress(OSError):
            if self._socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                secured = tls.wrap_socket(self._socket, True, do_handshake_on_connect=False)
                self._socket, self._decrypted = secured, secured.pending
                return True
        return False

    async def receive(self, most: int) -> bytes:
        """Wait for up to ``most`` bytes. The result is empty once the client has gone."""
        connection = self._socket
        while True:
            if not self._decrypted():
                await wait_readable(connection)
            try:
                return connection.recv(most)
            except ssl.SSLWantWriteError:
                await trio.sleep(0.01)
            except _WOULD_BLOCK:
                pass
            except OSError:
                return b""

    def receive_now(self, most: int) -> bytes:
        """Any bytes that have come. If the client has gone, it is left to ``receive`` to say so."""
        try:
            return self._socket.recv(most)
        except OSError:
            return b""

    def receive_soon(self, most: int) -> bytes | None:
        """Like ``receive``, but None unless the bytes come within a fraction of a millisecond.

        This blocks the whole server, and spares a client that calls in a tight loop the trip
        through the scheduler. One that does not is seldom waited for again.
        """
        if self._skips:
            self._skips -= 1
            return None
        try:
            if select((self._socket,), (), (), _LINGER_S)[0]:
                return self._socket.recv(most)
        except (OSError, ValueError):  # ``receive`` deals with it, or select cannot take this one
            pass
        self._skips = _SKIPS
        return None

    def send(self, data: bytes) -> None:
        """Send bytes after those already given. Before TLS has started, nothing is sent."""
        if self._tls is not None:
            return
        sent = 0 if self.unsent else self._try_to_send(data)
        if sent < len(data):
            self.unsent += memoryview(data)[sent:]
            self._to_send.set()

    async def keep_sending(self, on_progress: Callable[[], None]) -> None:
        """Send ``unsent`` as the client reads, for ever."""
        while True:
            await self._to_send.wait()
            while self.unsent:
                await wait_writable(self._socket)
                del self.unsent[: self._try_to_send(self.unsent)]
                on_progress()

    def keep_little_in_transit(self) -> None:
        """Stop the kernel from queueing megabytes of frames that grow stale."""
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * limits.KIB)

    def close(self) -> None:
        """Close the socket. No task may be using it."""
        self._socket.close()

    def _try_to_send(self, data: bytes | bytearray) -> int:
        try:
            return self._socket.send(data)
        except _WOULD_BLOCK:
            return 0
        except OSError:
            return len(data)  # the client has gone, as ``receive`` will find
