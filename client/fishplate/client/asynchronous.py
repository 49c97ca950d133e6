"""The client for asyncio and trio. It has no task of its own: whichever caller waits reads."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from ssl import SSLContext
from typing import Any, Self

import anyio
from anyio.lowlevel import checkpoint, checkpoint_if_cancelled

from fishplate.client import base
from fishplate.client.async_transport import AsyncSocketTransport, AsyncTransport
from fishplate.client.base import Address, BaseClient, Batch
from fishplate.client.blocking import Client, embedded
from fishplate.client.notifications import Notification
from fishplate.protocol.errors import FishplateError
from fishplate.protocol.status import Role
from fishplate.protocol.table import Awaiting, Command, Reply

_BROKEN = (OSError, FishplateError, anyio.ClosedResourceError)


class AsyncClient(BaseClient, Awaiting):
    """A world whose commands are awaited. Get one from ``open_client``.

    Any number of tasks may share it. A call that is cancelled may still be carried out.
    """

    def __init__(self, transport: AsyncTransport, address: str, timeout: float | None) -> None:
        super().__init__(address, timeout)
        self._transport = transport
        self._call = self._ask
        self._unsent = memoryview(b"")
        """The rest of what is being sent. If the task that sends is cancelled, the next goes on."""
        self._sending, self._reading = _OneAtATime(), _OneAtATime()

    async def aclose(self) -> None:
        """End the connection."""
        self._note_closed()
        self._transport.close()

    async def fork(self, seed: int | None = None) -> Client:
        """A blocking client on a copy of the world in this process, as ``Client.fork`` gives."""
        return embedded(await self.save_state(), seed)

    @asynccontextmanager
    async def batch(self, *, check: bool = True) -> AsyncIterator[Batch]:
        """Pipeline calls: those made on the batch are not awaited, and go out together.

        Each returns a ``Reply``, whose ``result()`` is there after the block. A refusal does not
        stop the calls behind it; with ``check``, the first one is raised at the end.
        """
        replies: list[Reply[Any]] = []

        def ask(command: Command[..., Any], params: Sequence[Any]) -> Reply[Any]:
            replies.append(self._conversation.ask(command, params))
            return replies[-1]

        try:
            yield Batch(ask)
        finally:
            if replies:
                await self._wait_for(replies[-1])
        if self._conversation.clock_moved:
            self._warn_of_clock(2)
        if check:
            base.raise_first(replies)

    async def receive(self, timeout: float | None = None) -> Notification | None:
        """The next notification, or None if none comes within ``timeout`` seconds."""
        await checkpoint()
        with anyio.move_on_after(math.inf if timeout is None else max(timeout, 0.001)):
            try:
                while not self._conversation.inbox:
                    await self._read()
            except _BROKEN as error:
                raise self._give_up(error) from None
            return self._conversation.inbox.take()
        return None

    def notifications(self) -> Self:
        """For ``async for``: each notification, until ``Disconnected`` is raised."""
        return self

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        notification = await self.receive()
        assert notification is not None
        return notification

    async def _ask(self, command: Command[..., Any], params: Sequence[Any]) -> Any:
        await checkpoint_if_cancelled()
        reply = self._conversation.ask(command, params)
        await self._wait_for(reply)
        if self._conversation.clock_moved:
            self._warn_of_clock(1)
        return reply.result()

    async def _wait_for(self, reply: Reply[Any]) -> None:
        conversation = self._conversation
        timeout = math.inf if self.timeout is None else self.timeout
        try:
            with anyio.move_on_after(timeout) as scope:
                while not reply.done:
                    if conversation.failure is not None:
                        raise conversation.failure
                    if self._unsent:
                        await self._send_the_rest()
                    elif waiting := conversation.in_flight:
                        await self._read()
                        if conversation.in_flight != waiting and not reply.done:
                            scope.deadline = anyio.current_time() + timeout
                    else:
                        data = memoryview(conversation.take())
                        self._unsent = data[self._transport.send_some(data) :]
                return
            raise TimeoutError
        except _BROKEN as error:
            raise self._give_up(error) from None

    async def _send_the_rest(self) -> None:
        """Return when more has been sent, by this task or another."""
        if self._sending.busy:
            await self._sending.wait()
            return
        with self._sending:
            await self._transport.wait_for_room()
            self._unsent = self._unsent[self._transport.send_some(self._unsent) :]

    async def _read(self) -> None:
        """Return when more has been received, by this task or another."""
        if self._conversation.failure is not None:
            raise self._conversation.failure
        if self._reading.busy:
            await self._reading.wait()
            return
        with self._reading:
            data = await self._transport.receive()
            if not data:
                raise ConnectionError
            self._conversation.feed(data)

    def _give_up(self, error: Exception) -> FishplateError:
        failure = self._lost(error)
        self._transport.close()
        return failure


class _OneAtATime:
    """Marks work that one task does for all. The others wait for it to end, and then look again."""

    busy = False
    _ended: anyio.Event | None = None

    def __enter__(self) -> None:
        self.busy = True

    def __exit__(self, *_: object) -> None:
        self.busy = False
        if self._ended is not None:
            self._ended.set()
            self._ended = None

    async def wait(self) -> None:
        self._ended = self._ended or anyio.Event()
        await self._ended.wait()


@asynccontextmanager
async def open_client(
    address: Address = base.DEFAULT_ADDRESS,
    *,
    name: str | None = None,
    role: Role | None = None,
    token: str | None = None,
    tls: SSLContext | None = None,
    timeout: float | None = base.DEFAULT_TIMEOUT_S,
) -> AsyncIterator[AsyncClient]:
    """Join a running server for the length of an ``async with`` block. See ``connect``."""
    patience = base.connect_timeout(timeout)
    connection, shown = await anyio.to_thread.run_sync(
        base.open_socket, address, tls, patience, abandon_on_cancel=True
    )
    client = AsyncClient(AsyncSocketTransport(connection), shown, patience)
    try:
        await client.hello(name=name, role=role, token=base.token_or_default(token))
        client.timeout = timeout
        yield client
    finally:
        await client.aclose()
