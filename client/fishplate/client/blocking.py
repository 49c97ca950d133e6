"""The blocking client."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from fishplate.client import base
from fishplate.client.base import Address, BaseClient, Batch
from fishplate.client.notifications import Notification
from fishplate.client.transport import SocketTransport, Transport
from fishplate.protocol.errors import FishplateError
from fishplate.protocol.status import Role
from fishplate.protocol.table import Blocking, Command, Reply

if TYPE_CHECKING:
    from ssl import SSLContext


class Client(BaseClient, Blocking):
    """A world whose commands are ordinary methods. Get one from ``connect`` or ``launch``.

    It serves one thread at a time, but any thread may ``close`` it to end a wait.
    """

    def __init__(self, transport: Transport, address: str, timeout: float | None) -> None:
        super().__init__(address, timeout)
        self._transport = transport
        self._batch = Batch(self._conversation.ask)
        self._batched: list[Reply[Any]] | None = None
        """During a batch, the replies of the calls that have already been sent. Otherwise None."""
        self._call = self._ask
        self.on_close = ExitStack()
        """What else to clean up with the connection, such as a launched server."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the connection, and the server if this client launched it."""
        self._note_closed()
        self._transport.close()
        self.on_close.close()

    def fork(self, seed: int | None = None) -> "Client":
        """A copy of the world in this process. With a ``seed``, it has a future of its own."""
        return embedded(self.save_state(), seed)

    @contextmanager
    def batch(self, *, check: bool = True) -> Iterator[Batch]:
        """Pipeline calls: those made on the batch go out together when the block ends.

        Each returns a ``Reply``, whose ``result()`` is there after the block. A refusal does not
        stop the calls behind it; with ``check``, the first one is raised at the end. Calls on the
        client itself keep their place in the order: those with no result join the batch, and
        any other sends it early.
        """
        self._flush()
        outer = self._batched
        batched = self._batched = []
        try:
            yield self._batch
        finally:
            self._batched = outer
            batched += self._conversation.awaited
            self._settle()
        if self._conversation.clock_moved:
            self._warn_of_clock(2)
        if check:
            base.raise_first(batched)

    def receive(self, timeout: float | None = None) -> Notification | None:
        """The next notification, or None if none comes within ``timeout`` seconds."""
        conversation = self._conversation
        deadline = None if timeout is None else monotonic() + timeout
        while not conversation.inbox:
            try:
                self._read(None if deadline is None else max(deadline - monotonic(), 1e-6))
            except (OSError, FishplateError) as error:
                if type(error) is TimeoutError and error.errno is None:  # the wait's, not TCP's
                    return None
                raise self._give_up(error) from None
        return conversation.inbox.take()

    def notifications(self) -> Iterator[Notification]:
        """Each notification as it comes, until the server goes, which raises ``Disconnected``."""
        return iter(self.receive, None)

    def _ask(self, command: Command[..., Any], params: Sequence[Any]) -> Any:
        if self._batched is not None:
            if command.stub.__annotations__["return"] is None:
                self._conversation.ask(command, params)
                return None
            self._flush()
        reply = self._conversation.ask(command, params)
        self._settle()
        if self._conversation.clock_moved:
            self._warn_of_clock(2)
        if reply.error is not None:
            raise reply.error
        return reply._value

    def _flush(self) -> None:
        """Send what the batch holds so far."""
        if self._batched is not None:
            self._batched += self._conversation.awaited
            self._settle()

    def _settle(self) -> None:
        """Send every queued call, and wait for every answer."""
        conversation, timeout = self._conversation, self.timeout
        try:
            while conversation.awaited:
                if conversation.failure is not None:
                    raise conversation.failure
                if not conversation.in_flight:
                    self._transport.send(conversation.take(), timeout)
                waiting, since = conversation.in_flight, monotonic()
                self._read(timeout)
                while conversation.in_flight == waiting:  # only notifications, or part of an answer
                    if timeout and monotonic() - since > timeout:
                        raise TimeoutError
                    self._read(timeout)
        except (OSError, FishplateError) as error:
            raise self._give_up(error) from None

    def _read(self, timeout: float | None) -> None:
        if self._conversation.failure is not None:
            raise self._conversation.failure
        data = self._transport.receive(timeout)
        if not data:
            raise ConnectionError
        self._conversation.feed(data)

    def _give_up(self, error: Exception) -> FishplateError:
        failure = self._lost(error)
        self._transport.close()
        return failure


def connect(
    address: Address = base.DEFAULT_ADDRESS,
    *,
    name: str | None = None,
    role: Role | None = None,
    token: str | None = None,
    tls: "SSLContext | None" = None,
    timeout: float | None = base.DEFAULT_TIMEOUT_S,
) -> Client:
    """Join a running server. Close the client when done, or use it in a ``with`` block.

    ``name``, ``role`` and ``token`` go to ``hello``; the token is by default FISHPLATE_TOKEN.
    ``tls`` is for a certificate that the system does not trust. A call that has no answer
    after ``timeout`` seconds raises ``TimedOut``.
    """
    patience = base.connect_timeout(timeout)
    connection, shown = base.open_socket(address, tls, patience)
    with ExitStack() as unless_greeted:
        client = unless_greeted.enter_context(Client(SocketTransport(connection), shown, patience))
        client.hello(name=name, role=role, token=base.token_or_default(token))
        unless_greeted.pop_all()
    client.timeout = timeout
    return client


def embedded(state: bytes, seed: int | None) -> Client:
    """A client on a snapshot's world. Only this loads the simulator into a client's process."""
    client: Client = import_module("fishplate.lab").embed(state, seed=seed)
    return client
