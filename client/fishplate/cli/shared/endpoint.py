"""What ``serve`` and ``replay --serve`` share: the socket, its tokens, and a clean end."""

import ipaddress
import os
import signal
import socket
import ssl
import sys
from pathlib import Path

import trio

from fishplate.cli.shared.errors import fail
from fishplate.protocol import TOKEN_VARIABLE, limits
from fishplate.protocol.text import address_text
from fishplate.server import Access, Server, listen
from fishplate.server.collecting import short_collections
from fishplate.server.workers import SWITCH_INTERVAL_S

OBSERVER_TOKEN_VARIABLE = "FISHPLATE_OBSERVER_TOKEN"


class Endpoint:
    """A listening socket, with the tokens and TLS settings for its clients."""

    def __init__(self, host: str, port: int, cert: Path | None, key: Path | None) -> None:
        self.tls = _tls(cert, key)
        try:
            self.listener: socket.socket = listen(host, port)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            fail(f"cannot listen on {address_text(host, port)}: {cause.partition(' (while')[0]}")
        self._host, self._port = self.listener.getsockname()[:2]
        self._local = ipaddress.ip_address(self._host).is_loopback
        token = os.environ.get(TOKEN_VARIABLE) or None
        observer_token = os.environ.get(OBSERVER_TOKEN_VARIABLE) or None
        self._made_token = token is None and (not self._local or observer_token is not None)
        if self._made_token:
            token = os.urandom(16).hex()
        if token is not None and token == observer_token:
            fail(f"{TOKEN_VARIABLE} and {OBSERVER_TOKEN_VARIABLE} must differ")
        self.access = Access(token, observer_token)

    def serve(self, server: Server, play: float | None) -> None:
        """Say where it listens, and serve until Ctrl-C or SIGTERM."""

        async def main() -> None:
            with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
                async with trio.open_nursery() as tasks:
                    tasks.start_soon(server.serve, self.listener)
                    if play is not None:
                        server.timekeeper.play(play)
                    self._announce()
                    await anext(signals)
                    tasks.cancel_scope.cancel()

        sys.setswitchinterval(SWITCH_INTERVAL_S)
        with self.listener, short_collections(server.engine):
            trio.run(main)

    def _announce(self) -> None:
        lines = [f"listening on {address_text(self._host, self._port)}"]
        if self._made_token:
            lines.append(f"{TOKEN_VARIABLE}={self.access.token}")
        print(*lines, sep="\n", flush=True)
        if not self._local and self.tls is None:
            print("note: without --cert, the token crosses the network in clear", file=sys.stderr)


def check_factor(play: float | None) -> None:
    """Refuse a value of ``--play`` that the ``play`` command would."""
    if play is not None and not 1 / limits.PLAY_FACTOR <= play <= limits.PLAY_FACTOR:
        fail(
            f"--play: the factor must be from {1 / limits.PLAY_FACTOR:g} to {limits.PLAY_FACTOR:g}"
        )


def _tls(cert: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if cert is None:
        return fail("--key needs --cert") if key else None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        fail(f"{cert}: cannot be used with the key in {key or cert}: {error.strerror}")
    return context
