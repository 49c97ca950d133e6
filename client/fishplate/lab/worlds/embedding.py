"""A world in this process, behind the same client as a server's."""

import gc
import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fishplate.client import Client
from fishplate.engine import Engine, Session
from fishplate.lab.worlds.opening import Start, open_engine
from fishplate.lab.worlds.settings import checked_seed
from fishplate.protocol.errors import BadState
from fishplate.protocol.messages import CHUNK_BYTES, Request, RequestReader, refusal


class EmbeddedClient(Client):
    """A client with a world of its own. It cannot play, subscribe or hold a lockstep."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(DirectTransport(engine), "this process", None)
        self.engine = engine
        """For what the protocol does not offer, such as ``fishplate.engine.run``."""

    def fork(self, seed: int | None = None) -> "EmbeddedClient":
        with collecting_seldom():
            return EmbeddedClient(Engine(self.engine, None if seed is None else checked_seed(seed)))


def embed(
    scenario: Start, *, seed: int | None = None, record: str | os.PathLike[str] | None = None
) -> EmbeddedClient:
    """Like ``launch``, with no process and no socket.

    ``scenario`` may also be a loaded ``Scenario``, or the bytes of a snapshot. ``record`` names a
    new file for ``fishplate replay``.
    """
    with collecting_seldom():
        client = EmbeddedClient(open_engine(scenario, seed))
    if record is not None:
        with ExitStack() as stack:
            client.engine.record(stack.enter_context(open(record, "xb", buffering=0)))
            stack.callback(client.engine.flush_recording)
            client.on_close.push(stack.pop_all())
    return client


def collect_seldom() -> tuple[int, int, int]:
    """A world makes many objects and few cycles. Returns the host program's own setting."""
    usual = gc.get_threshold()
    if usual[0]:
        gc.set_threshold(max(usual[0], 100_000))
    return usual


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """The same for a block or a function, where a microsecond more does not matter."""
    usual = collect_seldom()
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class DirectTransport:
    """A transport that runs requests on a session in this process.

    Requests and replies are still encoded, so the client and the world share no objects.
    """

    def __init__(self, engine: Engine) -> None:
        self._session = Session(engine)
        self._reader = RequestReader()
        self._requests: deque[Request] = deque()
        self._replies: list[bytes] = []

    def send(self, data: bytes, timeout: float | None) -> None:
        for start in range(0, len(data), CHUNK_BYTES):
            self._requests += self._reader.feed(data[start : start + CHUNK_BYTES])
            if self._reader.fault:
                raise self._reader.fault

    def receive(self, timeout: float | None) -> bytes:
        requests, replies, answer = self._requests, self._replies, self._session.answer
        while requests:
            _, number, name, params = requests.popleft()
            usual = collect_seldom()
            try:
                replies.append(answer(number, name, params) or b"")
            except KeyboardInterrupt:
                replies.append(refusal(number, BadState("interrupted")))
                raise
            finally:
                gc.set_threshold(*usual)
        if not replies:
            raise TimeoutError  # only a wait for notifications gets here, and there are none
        data = b"".join(replies)
        replies.clear()
        return data

    def close(self) -> None:
        self._requests.clear()
