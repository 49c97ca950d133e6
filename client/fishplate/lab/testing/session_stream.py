"""An engine in this process, as a stream for the trio client."""

import trio

from fishplate.engine import Engine, Session
from fishplate.protocol.messages import CHUNK_BYTES, RequestReader


class SessionStream(trio.abc.Stream):
    """Answers requests as they are sent."""

    def __init__(self, engine: Engine) -> None:
        self._session = Session(engine)
        self._reader = RequestReader()
        self._replies, self._unread = trio.open_memory_channel[bytes](float("inf"))

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await trio.lowlevel.checkpoint()
        for start in range(0, len(data), CHUNK_BYTES):
            chunk = bytes(data[start : start + CHUNK_BYTES])
            for _, number, name, params in self._reader.feed(chunk):
                self._replies.send_nowait(self._session.answer(number, name, params) or b"")
            if self._reader.fault:
                raise self._reader.fault

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        """A whole reply, however long: the client takes any amount."""
        return await self._unread.receive()

    async def aclose(self) -> None:
        await self._unread.aclose()
