"""One client's session with an engine: it turns requests into encoded replies."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from msgspec import Raw

from fishplate.engine.engine import Engine
from fishplate.engine.faults import protocol_error
from fishplate.engine.jobs import Job
from fishplate.engine.running import SLICE_S
from fishplate.engine.steps import StepRequest
from fishplate.protocol import PROTOCOL, VERSION, limits
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.errors import BadArgument, BadState, Forbidden, LimitExceeded
from fishplate.protocol.messages import encode, refusal
from fishplate.protocol.replies import Event
from fishplate.protocol.status import ClientInfo, CommandInfo, Greeting, Role, Status, Viewers
from fishplate.protocol.table import Command
from fishplate.protocol.validation import find_command, signature

BoundCommand = Callable[[Any], Any]
"""A command tied to its handler: it takes a request's params, and returns the result."""

LATER: Any = object()
"""Returned in place of a result by a command that will be answered later."""

_SET_SPEEDS = COMMANDS["setSpeeds"]


class Session:
    """The session of a client that has the engine to itself. A server's sessions extend it.

    A command is run by the method of the same name in this class if there is one, and otherwise by
    the world's handler.
    """

    def __init__(self, engine: Engine, name: str = "embedded") -> None:
        self.engine = engine
        self.name = name
        self.role: Role = "controller"
        self.viewers: Viewers = "control"
        self.bound: dict[str, BoundCommand] = {}
        """By name, the commands used so far. Cleared when the world or the role changes."""
        self.moved: StepRequest | None = None
        """An ``executeMove`` that awaits its ``step``."""
        self._reported = 0
        """The number in ``engine.recent`` of the first event that no step has reported."""
        self._ids: Sequence[str] | None = None
        """The trains of the last frame that it asked for."""
        self._encoded_ids: Raw | None = None
        engine.load_listeners.append(self._loaded)
        engine.handler_listeners.append(self._unbind)

    def answer(self, number: int | None, name: str, params: Any) -> bytes | None:
        """Run a request and return its encoded reply, or None if it will be answered later."""
        try:
            result = (self.bound.get(name) or self._bind_and_keep(name))(params)
            return None if result is LATER else encode((1, number, None, result))
        except Exception as error:
            return refusal(number, protocol_error(error))

    def close(self) -> None:
        """Stop listening to the engine."""
        self._end_move()
        self.engine.load_listeners.remove(self._loaded)
        self.engine.handler_listeners.remove(self._unbind)

    def _bind_and_keep(self, name: str) -> BoundCommand:
        run = self.bound[name] = self._bind(find_command(name))
        return run

    def _bind(self, command: Command[..., Any]) -> BoundCommand:
        if self.role == "observer" and not command.read_only:
            raise Forbidden(f"an observer can only read, and {command.name} does more")
        engine, accepts = self.engine, signature(command)
        method = getattr(self, command.method, None)
        if method is None and command.effect == "changes":
            return lambda params: engine.change(command, *accepts.bind(params))
        method = method or getattr(engine.handlers, command.method, None)
        if method is None:
            raise BadState(f"{command.name} needs a server: use launch() in place of embed()")
        if accepts.plain:
            return lambda params: method(*accepts.arguments(params))

        def run(params: Any) -> Any:
            args, options = accepts.bind(params)
            return method(*args, **options)

        return run

    def _unbind(self) -> None:
        self.bound.clear()

    def _loaded(self) -> None:
        self._end_move()

    # Connection

    def hello(self, *, name: str | None, role: Role | None, token: str | None) -> Greeting:
        self.name = name or self.name
        self.role = role or self.role
        self.bound.clear()
        return Greeting(
            protocol=PROTOCOL,
            version=VERSION,
            time=self.get_time(),
            role=self.role,
            viewers=self.viewers,
        )

    def list_commands(self) -> list[CommandInfo]:
        from fishplate.protocol.describing import command_table

        return command_table()

    def get_clients(self) -> list[ClientInfo]:
        return [
            ClientInfo(
                id=1,
                name=self.name,
                role=self.role,
                you=True,
                subscribed=False,
                order=None,
                waited_for=False,
            )
        ]

    def get_status(self) -> Status:
        time, loads = self.get_time(), self.engine.loads
        return Status(time=time, playing=False, factor=1.0, waiting_for=[], clients=1, loads=loads)

    def get_time(self) -> float:
        return self.engine.world.time

    # Steps

    def step(
        self,
        seconds: float,
        *,
        fields: list[str] | None,
        packed: bool,
        brief: bool,
        events: bool,
        until: str | list[str] | None,
    ) -> Any:
        step = StepRequest(self.engine, 0.0 if self.moved else seconds)
        if fields is not None:
            step.fields, step.packed, step.brief = fields, packed, brief
        if events or until:
            step.listen(self._unreported(), events, until)
        if self.moved:
            self._end_move()
        return self._take(step)

    def execute_move(self, seconds: float) -> Any:
        if self.moved:
            raise BadState("the last executeMove has not been finished with a step")
        step = StepRequest(self.engine, seconds)
        step.moves_only = True
        step.listen(self._unreported(), True, None)
        return self._take(step)

    def report(self, step: StepRequest) -> dict[str, Any]:
        """The answer to a step that is over."""
        if step.world_replaced:
            step.close()
            raise BadState("the world was replaced during this step")
        report: dict[str, Any] = {"time": self.engine.world.time}
        if step.moves_only:
            self.moved = step
            return report
        step.close()
        self._reported = self.engine.recent.end
        if step.events is not None:
            report["events"] = step.events
        if step.fields is not None:
            report["frame"] = self.get_frame(step.fields, packed=step.packed, brief=step.brief)
        return report

    def _take(self, step: StepRequest) -> Any:
        try:
            while not step.advance(perf_counter() + SLICE_S):
                pass
        except BaseException:
            step.close()
            raise
        return self.report(step)

    def _unreported(self) -> list[Event]:
        if self.moved and self.moved.events is not None:
            return self.moved.events
        return self.engine.fresh_events(self._reported)

    def _end_move(self) -> None:
        if self.moved:
            self.moved.close()
            self.moved = None

    # Frames

    def get_frame(
        self, fields: list[str], *, packed: bool, brief: bool, region: list[float] | None = None
    ) -> dict[str, Any]:
        frame = self.engine.handlers.get_frame(fields, packed=packed, region=region)
        ids = frame["ids"]
        if ids is not self._ids:
            self._ids, self._encoded_ids = ids, None
        elif brief:
            frame["ids"] = None
        else:
            frame["ids"] = self._encoded_ids = self._encoded_ids or Raw(encode(ids))
        return frame

    def set_speeds(self, trains: Sequence[str] | None, speeds: list[float | None] | bytes) -> None:
        trains = self._ids if trains is None else trains
        if trains is None:
            raise BadArgument("setSpeeds: trains is nil, but this client has not had a frame yet")
        self.engine.change(_SET_SPEEDS, (trains, speeds), {})

    # Snapshots

    def save_state(self) -> Any:
        return self._do(lambda: Job(self.engine.saving(self._unreported()).work, _if_loadable))

    def load_state(self, state: bytes, *, seed: int | None) -> Any:
        return self._do(lambda: self.engine.loading(state, seed))

    def reset(self, seed: int | None) -> Any:
        return self._do(lambda: self.engine.resetting(seed))

    def _do(self, make_job: Callable[[], Job]) -> Any:
        """Run a slow command, and return its result or LATER."""
        return make_job().run()


def _if_loadable(snapshot: bytes) -> bytes:
    if len(snapshot) > limits.MESSAGE_BYTES - limits.KIB:
        size = f"{len(snapshot) / limits.MIB:.0f} MiB"
        raise LimitExceeded(f"a snapshot of {size} would not fit in a message to loadState")
    return snapshot
