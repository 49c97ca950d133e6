"""A server's session with one client, which adds the commands that involve other clients."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from fishplate.engine import Engine
from fishplate.engine.history import History
from fishplate.engine.jobs import Job
from fishplate.engine.session import LATER, BoundCommand, Session
from fishplate.engine.steps import StepRequest
from fishplate.protocol import TOKEN_VARIABLE
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.errors import BadState, FishplateError, Unauthorized
from fishplate.protocol.events import EVENT_KINDS
from fishplate.protocol.status import ClientInfo, Greeting, Role, Status, Viewers
from fishplate.protocol.table import Command
from fishplate.protocol.text import printable
from fishplate.server.access import Access
from fishplate.server.broadcast import Broadcaster, Subscription, View
from fishplate.server.connection import Connection
from fishplate.server.timekeeper import Timekeeper
from fishplate.server.workers import Workers, describing_network, takes_long_to_plan

_NAME_CHARACTERS = 60
_LOADS = ("loadState", "reset")


class Shared(NamedTuple):
    """What the sessions of one server have in common."""

    engine: Engine
    history: History
    access: Access
    timekeeper: Timekeeper
    broadcaster: Broadcaster
    workers: Workers
    clients: "list[ClientSession]"
    viewers: Viewers


class ClientSession(Session):
    """The session of one connection."""

    def __init__(self, shared: Shared, connection: Connection, number: int) -> None:
        super().__init__(shared.engine, f"client {number}")
        self.viewers = shared.viewers
        self.connection = connection
        self.number = number
        self.pending: StepRequest | None = None
        """The step that it waits for."""
        self.subscription: Subscription | None = None
        self._shared = shared
        self._clock = shared.timekeeper
        self._lockstep = shared.timekeeper.lockstep
        self._token: str | None = None
        self._given_turn = 0.0
        self._dropped: BadState | None = None
        self._in_job = self._finishing_job = False
        self._expects_own_time = False
        """Whether it has stepped, and not been told since that another has moved the clock."""

    @property
    def subscribed(self) -> bool:
        """Whether it is sent frames or events."""
        return self.subscription is not None

    @property
    def silent_since(self) -> float:
        """When it last sent anything or was last given its turn, by ``perf_counter``."""
        return perf_counter() if self._in_job else max(self.connection.last_heard, self._given_turn)

    def finish(self, step: StepRequest, error: FishplateError | None = None) -> None:
        """Answer the step that it has waited for."""

        def result() -> Any:
            if error is None:
                return self.report(step)
            step.close()
            raise error

        self._given_turn = perf_counter()
        self.connection.finish(result)

    def resume(self) -> None:
        """Run the request that has waited for this client's lockstep turn, or was deferred."""
        self._given_turn = perf_counter()
        if not self._in_job:
            self.connection.retry()

    def drop(self, seconds: float) -> None:
        """Note that the clock no longer waits for this client. Its next step is refused."""
        self._dropped = BadState(
            f"this client was silent for {seconds:g} s while the clock waited for it, "
            "so the others have gone on without it"
        )
        self._end_move()
        self.bound.clear()
        self.connection.notify("dropped", self._dropped.to_wire())

    def close(self) -> None:
        self.unsubscribe()
        self._clock.forget(self)
        super().close()

    def _bind(self, command: Command[..., Any]) -> BoundCommand:
        if not self.connection.admitted and command.name != "hello":
            raise Unauthorized(f"send hello with the server's token first ({TOKEN_VARIABLE})")
        run, clock, lockstep = super()._bind(command), self._clock, self._lockstep
        changes = command.effect == "changes" or command.name in _LOADS

        def unless_held(params: Any) -> Any:
            return clock.defer(self) if clock.held else run(params)

        in_turn = unless_held if changes else run
        if (changes or command.effect == "reads") and self in lockstep.orders:
            return lambda params: in_turn(params) if lockstep.turn is self else LATER
        return in_turn

    def _take(self, step: StepRequest) -> Any:
        try:
            if self._dropped is not None:
                dropped, self._dropped = self._dropped, None
                raise dropped
            if len(self._shared.clients) > 1 and not (step.reached or self._clock.playing):
                self._tell_those_who_step("step")
            self._expects_own_time = True
            return self._clock.take(self, step)
        except Exception:
            step.close()
            raise

    def _tell_those_who_step(self, command: str) -> None:
        """Say that this client moves the clock. In a lockstep, no time passes unasked."""
        for other in self._shared.clients:
            if other._expects_own_time and other is not self and other not in self._lockstep.orders:
                other._expects_own_time = False
                moved = {"time": self.get_time(), "by": self.name, "command": command}
                other.connection.notify("clock_moved", moved)

    def _loaded(self) -> None:
        super()._loaded()
        if self.connection.admitted and not self._finishing_job:
            self.connection.notify("loaded", {"time": self.get_time()})

    # Connection

    def hello(self, *, name: str | None, role: Role | None, token: str | None) -> Greeting:
        if token is not None or role is not None or not self.connection.admitted:
            role = self._shared.access.role_for(token or self._token, role)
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
                id=client.number,
                name=client.name,
                role=client.role,
                you=client is self,
                subscribed=client.subscribed,
                order=self._lockstep.orders.get(client),
                waited_for=client in waited_for,
            )
            for client in self._shared.clients
            if client.connection.admitted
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
            self.connection.socket,
            view=None if events and fields is None else view,
            period=1 / rate,
            kinds=frozenset(EVENT_KINDS if events is True else events or ()),
            next_event=self.engine.recent.end,
        )
        self._shared.broadcaster.add(self.subscription)

    def unsubscribe(self) -> None:
        if self.subscription is not None:
            self._shared.broadcaster.remove(self.subscription)
            self.subscription = None

    def get_history(self, since: float, *, packed: bool) -> dict[str, Any]:
        return self._shared.history.since(since, packed)

    # Time

    def get_status(self) -> Status:
        return self._clock.status()

    def play(self, factor: float | None) -> Status:
        if not self._clock.playing:
            self._tell_those_who_step("play")
        self._clock.play(factor)
        return self.get_status()

    def pause(self) -> Status:
        self._clock.pause()
        return self.get_status()

    def set_factor(self, factor: float) -> Status:
        self._clock.set_factor(factor)
        return self.get_status()

    def join_lockstep(self, order: int) -> None:
        self._lockstep.join(self, order)
        self._dropped = None
        self.bound.clear()
        self._clock.wakeup.set()

    def leave_lockstep(self) -> None:
        self._lockstep.leave(self)
        self.bound.clear()
        self._clock.wakeup.set()

    # Slow commands

    def get_network(self) -> Any:
        return self._do(lambda: describing_network(self.engine))

    def add_train(self, train: dict[str, Any]) -> Any:
        return self._plan(COMMANDS["addTrain"], train.get("program"), (train,), {})

    def set_program(self, train: str, orders: list[Any], **options: Any) -> Any:
        return self._plan(COMMANDS["setProgram"], orders, (train, orders), options)

    def _plan(
        self, command: Command[..., Any], program: Any, args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        if takes_long_to_plan(program, self.engine):
            return self._do(lambda: self.engine.changing(command, args, options))
        return self.engine.change(command, args, options)

    def _do(self, make_job: Callable[[], Job]) -> Any:
        self._in_job = True
        self.connection.start_task(self._answer_job, make_job)
        return LATER

    async def _answer_job(self, make_job: Callable[[], Job]) -> None:
        finish = await self._shared.workers.do(make_job)
        self._finishing_job = True
        self.connection.finish(finish)
        self._in_job = self._finishing_job = False
        self._given_turn = perf_counter()
