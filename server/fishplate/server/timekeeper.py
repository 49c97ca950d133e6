"""Runs the clock for everyone: for steps, against the wall clock, and in lockstep."""

import logging
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from time import perf_counter
from typing import Any, Protocol

import trio

from fishplate.engine import NS, Engine
from fishplate.engine.faults import protocol_error
from fishplate.engine.session import LATER
from fishplate.engine.steps import StepRequest
from fishplate.protocol.errors import FishplateError, RecordingFailed
from fishplate.protocol.status import Status
from fishplate.server.connection import SLICE_S, Connection
from fishplate.server.lockstep import Lockstep, Member
from fishplate.server.wakeup import Wakeup

_TICK_S = 0.01
_BUSY_FOR_S = 0.1
_CATCH_UP_S = 0.25
"""How far a playing world may lag behind the wall clock. Any further lag is not made up."""


class Client(Member, Protocol):
    """What the timekeeper needs of a client's session."""

    connection: Connection

    @property
    def subscribed(self) -> bool:
        """Whether it is sent frames or events."""

    @property
    def silent_since(self) -> float:
        """When it last sent anything or was last given its turn, by ``perf_counter``."""

    def report(self, step: StepRequest) -> dict[str, Any]:
        """The answer to a step that is over."""

    def finish(self, step: StepRequest, error: FishplateError | None = None) -> None:
        """Answer the step that it has waited for, or refuse it with ``error``."""

    def resume(self) -> None:
        """Run the request that has waited for its lockstep turn, or has been deferred."""

    def drop(self, seconds: float) -> None:
        """Tell it that the clock no longer waits for it, after so many seconds of silence."""


class Timekeeper:
    """Advances the clock as far as the waiting steps, the lockstep and the wall clock allow."""

    def __init__(
        self, engine: Engine, clients: Sequence[Client], quorum: int, timeout: float | None
    ) -> None:
        self.playing = False
        self.factor = 1.0
        self.lockstep: Lockstep[Client] = Lockstep(quorum)
        self._last_busy = -math.inf
        """When it last ran flat out for a step, or could not keep up with the wall clock."""
        self.wakeup = Wakeup()
        """Set it after any change to who waits for what, so that ``run`` looks again."""
        self.held = False
        """Whether the clock and all changes to the world must wait: see ``holding``."""
        self._hold = trio.Lock()
        self._deferred: dict[Client, None] = {}
        self._engine = engine
        self._clients = clients
        self._timeout = timeout
        self._waiting: list[Client] = []
        self._wall = 0.0
        self._allowed = 0
        """How far the wall clock lets a playing world go."""
        engine.load_listeners.append(self._loaded)

    def take(self, client: Client, step: StepRequest) -> Any:
        """Return a step's report if it can be finished at once. Else queue it and return LATER."""
        if not self.playing:
            self._last_busy = perf_counter()
        if self.playing or self.lockstep or self._waiting or self.held:
            self.wakeup.set()
            if step.reached and client not in self.lockstep.orders:
                return client.report(step)
            self.lockstep.end_turn(client)
        elif step.advance(self._last_busy + SLICE_S):
            return client.report(step)
        client.pending = step
        self._waiting.append(client)
        self.wakeup.set()
        return LATER

    @asynccontextmanager
    async def holding(self) -> AsyncIterator[None]:
        """Keep the world as it is during a block: steps wait, and changes are to be deferred."""
        async with self._hold:
            self.held = True
            try:
                yield
            finally:
                self.held, deferred, self._deferred = False, self._deferred, {}
                for client in deferred:
                    client.resume()
                self.wakeup.set()

    def defer(self, client: Client) -> Any:
        """Have a client's request run again when the world is no longer held. Return LATER."""
        self._deferred[client] = None
        return LATER

    def play(self, factor: float | None) -> None:
        """Run against the wall clock."""
        self.playing, self.factor = True, factor or self.factor
        self._wall, self._allowed = perf_counter(), self._engine.world.now
        self.wakeup.set()

    def set_factor(self, factor: float) -> None:
        """Change how fast it plays, or will."""
        if self.playing:
            self.play(factor)
        self.factor = factor

    def pause(self) -> None:
        """Stop running against the wall clock."""
        self.playing = False
        self.wakeup.set()

    def forget(self, client: Client) -> None:
        """A client has gone. Its step ends where the clock is."""
        if client.pending:
            self._take_step_of(client).close()
        self._deferred.pop(client, None)
        self.lockstep.leave(client)
        self.wakeup.set()

    def waited_for(self) -> list[Client]:
        """The clients that hold the clock up."""
        members = self.lockstep.orders
        moving = [c for c in self._clients if c.moved and c not in members] if self.playing else []
        return self.lockstep.due() + moving

    def status(self) -> Status:
        """How the clock is being run."""
        names = [client.name for client in self.waited_for()]
        if missing := self.lockstep.missing:
            names.insert(0, f"{missing} more to join")
        return Status(
            time=self._engine.world.time,
            playing=self.playing,
            factor=self.factor,
            waiting_for=names,
            clients=sum(client.connection.admitted for client in self._clients),
            loads=self._engine.loads,
        )

    def busy(self) -> bool:
        """Whether the clock has lately had more work than it could do at once."""
        return perf_counter() - self._last_busy < _BUSY_FOR_S

    async def run(self) -> None:
        """Advance the clock and answer steps, until cancelled."""
        while True:
            self._answer_steps()
            try:
                idle = self._advance()
            except Exception as error:
                self._halt(protocol_error(error))
                continue
            self._answer_steps()
            if idle:
                await self.wakeup.wait(min(self._drop_the_silent(), self._next_tick()))
            else:
                await trio.lowlevel.checkpoint()

    def _advance(self) -> bool:
        """Run the clock for one slice, and say whether it has gone as far as it may for now."""
        engine, wall = self._engine, perf_counter()
        steps = [client.pending for client in self._waiting if client.pending]
        targets = [step.target for step in steps]
        if self.playing:
            elapsed, self._wall = wall - self._wall, wall
            self._allowed = min(
                self._allowed + round(elapsed * self.factor * NS),
                engine.world.now + round(_CATCH_UP_S * self.factor * NS),
            )
            targets.append(self._allowed)
        if not targets or self.held or self.lockstep.missing or self.waited_for():
            return True
        if not steps:
            engine.flush_recording()
        stop = engine.has_new_events if any(step.until for step in steps) else None
        engine.advance(min(targets), wall + SLICE_S, stop)
        if engine.world.now >= engine.horizon:
            self.playing = False
        behind_s = (self._allowed - engine.world.now) / NS / self.factor
        if not self.playing or behind_s > _CATCH_UP_S / 2:
            self._last_busy = wall
        return self.playing and behind_s <= 0

    def _answer_steps(self) -> None:
        members = self.lockstep.orders
        for client in self._waiting[:]:
            step = client.pending
            if step and (step.world_replaced or (step.reached and client not in members)):
                client.finish(self._take_step_of(client))
        if member := self.lockstep.start_turn():
            if member.pending:
                member.finish(self._take_step_of(member))
            else:
                member.resume()

    def _take_step_of(self, client: Client) -> StepRequest:
        step, client.pending = client.pending, None
        assert step is not None
        self._waiting.remove(client)
        return step

    def _next_tick(self) -> float:
        """Seconds until a playing world should move on."""
        if not self.playing:
            return math.inf
        targets = (client.pending.target for client in self._waiting if client.pending)
        waits = ((target - self._allowed) / NS / self.factor for target in targets)
        return min([_TICK_S, *(wait for wait in waits if wait > 0)])

    def _drop_the_silent(self) -> float:
        """Stop waiting for clients that have been silent too long.

        Return the seconds until the next one would be dropped.
        """
        soonest = math.inf
        if self._timeout is not None and not self.held:
            for client in self.waited_for():
                if client is self.lockstep.turn or client not in self.lockstep.orders:
                    left = client.silent_since + self._timeout - perf_counter()
                    soonest = min(soonest, left)
                    if left <= 0:
                        self.lockstep.leave(client)
                        client.drop(self._timeout)
        return soonest

    def _halt(self, error: FishplateError) -> None:
        """The clock cannot run: stop playing, and say why to all who wait or watch."""
        if self.playing:
            logging.getLogger("fishplate").error("the world has paused: %s", error)
        self.playing = False
        refusal = None if isinstance(error, RecordingFailed) else error  # else steps just end early
        for client in self._waiting[:]:
            client.finish(self._take_step_of(client), refusal)
        for client in self._clients:
            if client.subscribed:
                client.connection.notify("halted", error.to_wire())

    def _loaded(self) -> None:
        self._allowed = self._engine.world.now
        self.lockstep.turn = None
        self.wakeup.set()
