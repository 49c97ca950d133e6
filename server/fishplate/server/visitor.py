"""A client of a server: the commands that involve other clients or the wall clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, Any

from fishplate.engine.session import LATER, Route, Session
from fishplate.engine.steps import Step
from fishplate.protocol import TOKEN_VARIABLE
from fishplate.protocol.errors import BadState, FishplateError, Unauthorized
from fishplate.protocol.events import EVENT_KINDS
from fishplate.protocol.status import ClientInfo, Greeting, Role, Status
from fishplate.protocol.table import Command
from fishplate.protocol.text import printable
from fishplate.server.broadcast import Subscription, View
from fishplate.server.connection import Connection

if TYPE_CHECKING:
    from fishplate.server.server import Server

_NAME_CHARACTERS = 60
_LOADS = ("loadState", "reset")


class Visitor(Session):
    """The session of one connection."""

    def __init__(self, server: "Server", connection: Connection, number: int) -> None:
        super().__init__(server.engine, f"client {number}")
        self.connection = connection
        self.number = number
        self.pending: Step | None = None
        """The step that it waits for."""
        self.subscription: Subscription | None = None
        self._server = server
        self._clock = server.timekeeper
        self._lockstep = server.timekeeper.lockstep
        self._token: str | None = None
        self._prompted = 0.0
        self._dropped: BadState | None = None
        self._loading = False

    @property
    def silent_since(self) -> float:
        """When it last spoke, or was last given its turn."""
        return max(self.connection.last_heard, self._prompted)

    def finish(self, step: Step, error: FishplateError | None = None) -> None:
        """Answer the step that it has waited for."""

        def result() -> Any:
            if error is None:
                return self.report(step)
            step.close()
            raise error

        self._prompted = perf_counter()
        self.connection.finish(result)

    def resume(self) -> None:
        """Its turn has come."""
        self._prompted = perf_counter()
        self.connection.retry()

    def drop(self, seconds: float) -> None:
        """The others have stopped waiting for it. Its next step says so."""
        self._dropped = BadState(
            f"this client was silent for {seconds:g} s while the clock waited for it, "
            "so the others have gone on without it"
        )
        self._end_move()
        self.routes.clear()
        self.connection.notify("dropped", self._dropped.to_wire())

    def close(self) -> None:
        self.unsubscribe()
        self._clock.forget(self)
        super().close()

    def _route(self, command: Command[..., Any]) -> Route:
        if not self.connection.admitted and command.name != "hello":
            raise Unauthorized(f"send hello with the server's token first ({TOKEN_VARIABLE})")
        route, lockstep = super()._route(command), self._lockstep
        of_the_world = command.effect in ("reads", "changes") or command.name in _LOADS
        if of_the_world and self in lockstep.orders:
            return lambda params: route(params) if lockstep.turn is self else LATER
        return route

    def _take(self, step: Step) -> Any:
        try:
            if self._dropped is not None:
                dropped, self._dropped = self._dropped, None
                raise dropped
            return self._clock.take(self, step)
        except Exception:
            step.close()
            raise

    def _loaded(self) -> None:
        super()._loaded()
        if self.connection.admitted and not self._loading:
            self.connection.notify("loaded", {"time": self.get_time()})

    # Connection

    def hello(self, *, name: str | None, role: Role | None, token: str | None) -> Greeting:
        if token is not None or role is not None or not self.connection.admitted:
            role = self._server.access.role_for(token or self._token, role)
            self._token = token or self._token
        self.connection.admit()
        if role == "observer":
            self.leave_lockstep()
        name = name and printable(name)[:_NAME_CHARACTERS]
        return super().hello(name=name, role=role, token=None)

    def get_clients(self) -> list[ClientInfo]:
        waited_for = self._clock.waited_for()
        return [
            ClientInfo(
                id=visitor.number,
                name=visitor.name,
                role=visitor.role,
                you=visitor is self,
                subscribed=visitor.subscription is not None,
                order=self._lockstep.orders.get(visitor),
                waited_for=visitor in waited_for,
            )
            for visitor in self._server.admitted()
        ]

    def subscribe(
        self,
        *,
        fields: list[str] | None,
        rate: float,
        events: bool | list[str],
        region: list[float] | None,
        packed: bool,
    ) -> None:
        self.unsubscribe()
        view = View(tuple(fields or ()), packed, tuple(region) if region else None)
        self.subscription = Subscription(
            self.connection.link,
            view=None if events and fields is None else view,
            period=1 / rate,
            kinds=frozenset(EVENT_KINDS if events is True else events or ()),
            next_event=self.engine.journal.end,
        )
        self._server.broadcaster.add(self.subscription)

    def unsubscribe(self) -> None:
        if self.subscription is not None:
            self._server.broadcaster.remove(self.subscription)
            self.subscription = None

    # Time

    def get_status(self) -> Status:
        return self._server.status()

    def play(self, factor: float | None) -> Status:
        self._clock.play(factor)
        return self.get_status()

    def pause(self) -> Status:
        self._clock.pause()
        return self.get_status()

    def join_lockstep(self, order: int) -> None:
        self._lockstep.join(self, order)
        self._dropped = None
        self.routes.clear()
        self._clock.bell.ring()

    def leave_lockstep(self) -> None:
        self._lockstep.leave(self)
        self.routes.clear()
        self._clock.bell.ring()

    # Snapshots

    def load_state(self, state: bytes) -> None:
        with self._own_load():
            super().load_state(state)

    def reset(self, seed: int | None) -> None:
        with self._own_load():
            super().reset(seed)

    @contextmanager
    def _own_load(self) -> Iterator[None]:
        self._loading = True
        try:
            yield
        finally:
            self._loading = False
