"""One connection's requests, answered in order without holding up anyone else's."""

from collections import deque
from collections.abc import Callable, Container
from time import perf_counter
from typing import Any

import trio

from fishplate.engine.faults import protocol_error
from fishplate.protocol import limits
from fishplate.protocol.errors import BadMessage, FishplateError, LimitExceeded, Unauthorized
from fishplate.protocol.messages import (
    CHUNK_BYTES,
    Request,
    RequestReader,
    encode,
    notification,
    refusal,
)
from fishplate.server.client_socket import ClientSocket
from fishplate.server.wakeup import Wakeup

SLICE_S = 0.001
"""How long one client's work runs before the others get a turn."""

_GRACE_S = 0.25
_POLL_S = 0.002

Answer = Callable[[int | None, str, Any], bytes | None]


class Connection:
    """Reads one client's requests and answers them in order.

    The task that reads a request answers it at once if it can. A second task answers those that had
    to wait, for a step, for a lockstep turn or for other clients to be served.
    """

    def __init__(self, socket: ClientSocket, admitted: bool) -> None:
        self.socket = socket
        self.admitted = admitted
        """Whether it may send commands: it has shown a token, or the server needs none."""
        self.last_heard = perf_counter()
        self.start_task: Callable[..., None]
        """During ``serve``, starts a task that ends with the connection."""
        self._answer: Answer
        self._reader = RequestReader()
        self._queue: deque[Request] = deque()
        self._queued_bytes = 0
        self._waiting: Request | None = None
        """The oldest unanswered request, while it cannot be answered."""
        self._listening = False
        """Whether all that has been received is in the queue, and none of it is being answered."""
        self._work = Wakeup()
        self._scope = trio.CancelScope()
        self._closing_reason: FishplateError | None = None
        if not admitted:
            self._scope.deadline = trio.current_time() + limits.BEFORE_TOKEN_S

    async def serve(self, answer: Answer) -> FishplateError | None:
        """Answer requests until the connection ends. If the server ends it, return the reason."""
        self._answer = answer
        with self._scope:
            async with trio.open_nursery() as tasks:
                self.start_task = tasks.start_soon
                tasks.start_soon(self.socket.keep_sending, self._work.set)
                tasks.start_soon(self._catch_up)
                await self._read()
                with trio.move_on_after(_GRACE_S):
                    while self._queue or self._waiting or self.socket.unsent:
                        await trio.sleep(_POLL_S)
                tasks.cancel_scope.cancel()
        if self._scope.cancelled_caught and self._closing_reason is None:
            return Unauthorized(f"no hello with a token within {limits.BEFORE_TOKEN_S} s")
        return self._closing_reason

    def close(self, reason: FishplateError | None) -> None:
        """After ``serve`` has returned, send the client ``reason`` if there is one, and close."""
        if reason is not None:
            self.notify("closing", reason.to_wire())
        self.socket.close()

    def disconnect(self, reason: FishplateError) -> None:
        """End the connection from the server's side: ``serve`` returns ``reason``."""
        self._closing_reason = reason
        self._scope.cancel()

    def admit(self) -> None:
        """Lift the limits of time and size that apply until a client has shown its token."""
        self.admitted = True
        self._scope.deadline = float("inf")

    def notify(self, method: str, data: Any) -> None:
        """Send a notification, unless the client has long stopped reading."""
        if len(self.socket.unsent) < limits.UNSENT_BYTES:
            self.socket.send(notification(method, data))

    def finish(self, result: Callable[[], Any]) -> None:
        """Answer the waiting request with what ``result`` returns or raises, and start the next."""
        assert self._waiting is not None
        number, self._waiting = self._waiting[1], None
        try:
            reply = encode((1, number, None, result()))
        except Exception as error:
            reply = refusal(number, protocol_error(error))
        if number is not None:
            self.socket.send(reply)
        if self._queue:
            self._work.set()

    def retry(self) -> None:
        """Run the request that waits again, if there is one."""
        if self._waiting is not None:
            self._queue.appendleft(self._waiting)
            self._waiting = None
            self._work.set()

    def answer_now(self, names: Container[str]) -> None:
        """While the server's tasks cannot run, answer any next requests that have some names."""
        if self._listening and self.admitted:
            if not self._queue and (data := self.socket.receive_now(CHUNK_BYTES)):
                self._queue += self._reader.feed(data)
                self._queued_bytes, self.last_heard = 0, perf_counter()
            if self._answer_some(names):
                self._work.set()
            if self._reader.fault:
                self.disconnect(self._reader.fault)

    async def _read(self) -> None:
        socket, reader, queue = self.socket, self._reader, self._queue
        allowance = limits.BEFORE_TOKEN_BYTES
        slice_end = 0.0
        if not await socket.secure():
            self._closing_reason = BadMessage("this server speaks TLS: connect to tls://HOST:PORT")
            return
        while reader.fault is None:
            data = None
            if self.last_heard < slice_end and not (queue or self._waiting):
                data = socket.receive_soon(CHUNK_BYTES)
            if data is None:
                self._listening = True
                data = await socket.receive(CHUNK_BYTES if self.admitted else allowance)
                self._listening = False
                slice_end = perf_counter() + SLICE_S if self.admitted else 0.0
            if not data:
                return
            if queue:
                self._queued_bytes += len(data)
                if not await self._has_room():
                    return
                queue += reader.feed(data)
                self._work.set()
            else:
                self._queued_bytes = 0
                queue += reader.feed(data)
                if self._answer_some():
                    self._work.set()
            self.last_heard = perf_counter()
            if not self.admitted and not (allowance := allowance - len(data)):
                self._closing_reason = Unauthorized(
                    f"no hello with a token in the first {limits.BEFORE_TOKEN_BYTES} bytes"
                )
                return
        self._closing_reason = reader.fault

    async def _has_room(self) -> bool:
        """Wait while too many requests are queued. Return False if the queue stops shrinking."""
        queue = self._queue
        if len(queue) < limits.QUEUED_REQUESTS and self._queued_bytes < limits.QUEUED_BYTES:
            return True
        length, since = len(queue), perf_counter()
        while queue:
            await trio.sleep(_POLL_S)
            if len(queue) < length:
                length, since = len(queue), perf_counter()
            elif perf_counter() - since > limits.QUEUED_S:
                self._closing_reason = LimitExceeded(
                    f"more than {limits.QUEUED_REQUESTS:,} requests or "
                    f"{limits.QUEUED_BYTES // limits.MIB} MiB are in flight: read some replies "
                    "before sending more"
                )
                return False
        self._queued_bytes = 0
        return True

    async def _catch_up(self) -> None:
        while True:
            await self._work.wait()
            while self._answer_some():
                await trio.lowlevel.checkpoint()

    def _answer_some(self, only: Container[str] | None = None) -> bool:
        """Answer for one slice of time, and say whether more could be answered."""
        if self._waiting is not None or len(self.socket.unsent) > limits.UNSENT_BYTES:
            return False
        queue, answer = self._queue, self._answer
        deadline = perf_counter() + SLICE_S
        replies, listening, self._listening = [], self._listening, False
        while queue and (only is None or queue[0][2] in only):
            _, number, name, params = request = queue.popleft()
            reply = answer(number, name, params)
            if reply is None:
                self._waiting = request
                break
            if number is not None:
                replies.append(reply)
            if queue and perf_counter() > deadline:
                break
        self._listening = listening
        if replies:
            self.socket.send(b"".join(replies))
        return bool(queue) and self._waiting is None
