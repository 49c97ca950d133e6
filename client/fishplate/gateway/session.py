"""One TraCI client's commands: a message in, its answer out, and no I/O."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from fishplate.client import BadState, Disconnected, FishplateError
from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Domain, Getter
from fishplate.gateway.domains.simulation import SimulationDomain
from fishplate.gateway.errors import Unsupported
from fishplate.gateway.runs import Run
from fishplate.gateway.subscriptions import Subscriptions
from fishplate.gateway.wire import DOUBLE, INT, RESPONSE, UBYTE, Reader
from fishplate.protocol import VERSION

GET_VERSION, LOAD, STEP, SET_ORDER, EXECUTE_MOVE, CLOSE = 0x00, 0x01, 0x02, 0x03, 0x7D, 0x7F
SIMULATION = 0xAB
SET, SUBSCRIBE, CONTEXT = 0x20, 0x30, -0x20
"""Offsets from the number of a domain's get command to those of its other commands."""

T = TypeVar("T")
MOST_REMEMBERED = 100_000
_DONE = [wire.status(number) for number in range(256)]


class Session:
    """Runs one client's commands.

    A step or an ``executeMove`` is not answered at once, but by ``resume`` when all clients have
    asked for theirs.
    """

    def __init__(self, run: Run, peers: "list[Session] | None") -> None:
        """``peers`` lists all sessions if several clients are expected, and is otherwise None."""
        self.order: int | None = None
        self.target: int | None = None
        """While it waits for a step, the number of steps that it has asked for."""
        self.moving = False
        """Whether it waits for an ``executeMove``."""
        self.has_turn = True
        """Whether it neither waits nor has closed."""
        self.heard = False
        """Whether it has sent a message of TraCI."""
        self.closed = False
        self._run, self._peers = run, peers
        self._answers: list[bytes] = []
        self._rest: Iterator[tuple[int, Reader]] = iter(())
        self._attach()

    def _attach(self) -> None:
        """Serve the run as it now is. As in SUMO, subscriptions do not outlast a load."""
        self._sim = self._run.sim
        self._simulation = SimulationDomain(self._sim)
        states = {
            0x95: ("s", lambda _, file: self._run.save_state(Path(file))),  # saveState
            0x96: ("s", lambda _, file: self._replace(self._run.load_state, Path(file))),
        }
        domains = self._run.domains | {SIMULATION: self._simulation.domain(states)}
        self._subscriptions = subscriptions = Subscriptions(domains)
        self._handlers: dict[int, Callable[[Reader], bytes]] = {
            GET_VERSION: _version,
            LOAD: self._load,
            STEP: self._step,
            SET_ORDER: self._set_order,
            EXECUTE_MOVE: self._execute_move,
            CLOSE: self._close,
            SIMULATION + CONTEXT: partial(subscriptions.subscribe, SIMULATION + CONTEXT, None),
        }
        for get, domain in domains.items():
            self._handlers[get] = partial(self._get, get, domain)
            self._handlers[get + SET] = partial(self._set, get + SET, domain)
            self._handlers[get + SUBSCRIBE] = partial(
                subscriptions.subscribe, get + SUBSCRIBE, domain
            )
        self._alone: bytes | None = None
        """The message being answered, if it holds a single command and so can be cached."""
        self._gets: dict[bytes, tuple[int, bytes, Getter, str]] = {}
        """Decoded get commands by their bytes, since a script sends the same ones in every step."""
        self._sets: dict[bytes, tuple[int, Callable[..., object], str]] = {}
        """Decoded commands that set one number, by their bytes without that number."""

    def answer(self, message: bytes) -> bytes | None:
        """Carry out a message's commands. None if one of them has to wait. Raises Garbled."""
        try:
            if known_get := self._gets.get(message):
                number, head, get, name = known_get
                return _DONE[number] + wire.command(number + RESPONSE, head + get(name))
            if known_set := self._sets.get(message[:-8]):
                number, action, name = known_set
                action(name, *DOUBLE.unpack(message[-8:]))
                return _DONE[number]
        except FishplateError as error:
            return _refusal(number, error)
        commands = wire.commands(message)
        self.heard, self._rest = True, iter(commands)
        self._alone = message if len(commands) == 1 else None
        if len(self._gets) + len(self._sets) > MOST_REMEMBERED:
            self._gets, self._sets = {}, {}
        return self._go_on()

    def resume(self, refusal: FishplateError | None = None) -> bytes | None:
        """Answer the step or ``executeMove`` that was waiting, and run the rest of its message."""
        if self.moving:
            self._answers.append(_DONE[EXECUTE_MOVE])
        elif refusal:
            self._answers.append(_refusal(STEP, refusal))
        else:
            self._answers += _DONE[STEP], self._subscriptions.results(self._sim.time)
        self.target, self.moving, self.has_turn = None, False, True
        return self._go_on()

    def close(self) -> None:
        """Take no more turns."""
        self.closed, self.has_turn = True, False

    def leave(self) -> None:
        """Stop listening to the world's events."""
        self._sim.listeners.remove(self._simulation.hear)

    def _go_on(self) -> bytes | None:
        answers = self._answers
        for number, content in self._rest:
            try:
                if number not in self._handlers:
                    raise Unsupported(f"command 0x{number:02x} is not implemented")
                response = self._handlers[number](content)
            except FishplateError as error:
                answers.append(_refusal(number, error))
                continue
            if self.moving or self.target is not None:
                self.has_turn = False
                return None
            answers += _DONE[number], response
        self._answers = []
        return b"".join(answers)

    def _load(self, content: Reader) -> bytes:
        self._replace(self._run.load, *content.values("l"))
        return b""

    def _replace(self, load: Callable[[T], None], what: T) -> None:
        if self._peers is not None:
            raise Unsupported("loading with several clients is not implemented")
        load(what)
        self._attach()

    def _step(self, content: Reader) -> bytes:
        self._check_order()
        self.target = self._sim.steps_to(content.raw(DOUBLE))
        if self.target > self._sim.steps and self._sim.before_move is None:
            self._simulation.clear()
        return b""

    def _execute_move(self, _: Reader) -> bytes:
        self._check_order()
        self.moving = True
        if self._sim.before_move is None:
            self._simulation.clear()
        return b""

    def _check_order(self) -> None:
        if self.order is None and self._peers is not None:
            raise BadState("with several clients, each must call setOrder before its first step")

    def _set_order(self, content: Reader) -> bytes:
        order = content.raw(INT)
        if any(peer.order == order and peer is not self for peer in self._peers or ()):
            raise BadState(f"Order '{order}' is already taken.")
        self.order = order
        return b""

    def _close(self, _: Reader) -> bytes:
        self.close()
        return b""

    def _get(self, number: int, domain: Domain, content: Reader) -> bytes:
        variable, name = content.raw(UBYTE), content.text()
        head, get = UBYTE.pack(variable) + wire.text(name), domain.getter(variable, content)
        if self._alone:
            self._gets[self._alone] = number, head, get, name
        return wire.command(number + RESPONSE, head + get(name))

    def _set(self, number: int, domain: Domain, content: Reader) -> bytes:
        shapes, action = domain.setter(content.raw(UBYTE))
        name, values = content.text(), content.values(shapes)
        if self._alone and shapes == "d" and content.finished:
            self._sets[self._alone[:-8]] = number, action, name
        action(name, *values)
        return b""


def _version(_: Reader) -> bytes:
    return wire.command(GET_VERSION, INT.pack(wire.API_VERSION) + wire.text(f"fishplate {VERSION}"))


def _refusal(number: int, error: FishplateError) -> bytes:
    if isinstance(error, Disconnected):
        raise error
    result = wire.NOT_IMPLEMENTED if isinstance(error, Unsupported) else wire.ERROR
    return wire.status(number, result, str(error))
