"""Runs the clock for everyone: for steps, against the wall clock, and in lockstep."""

import logging
import math
from time import perf_counter
from typing import TYPE_CHECKING, Any

import trio

from fishplate.engine import NS, Engine
from fishplate.engine.faults import protocol_error
from fishplate.engine.session import LATER
from fishplate.engine.steps import Step
from fishplate.protocol.errors import FishplateError
from fishplate.server.connection import SLICE_S
from fishplate.server.lockstep import Lockstep
from fishplate.server.waking import Bell

if TYPE_CHECKING:
    from fishplate.server.visitor import Visitor

_TICK_S = 0.01
_CATCH_UP_S = 0.25
"""A playing world that has fallen further behind the wall clock than this lets the rest go."""


class Timekeeper:
    """Time passes as far as the lockstep and the wall clock allow, or else as steps ask."""

    def __init__(
        self, engine: Engine, visitors: "list[Visitor]", quorum: int, patience: float | None
    ) -> None:
        self.playing = False
        self.factor = 1.0
        self.lockstep: Lockstep[Visitor] = Lockstep(quorum)
        self.last_busy = -math.inf
        """When it last ran flat out for a step, or could not keep up with the wall clock."""
        self.bell = Bell()
        """Ring it after any change to who waits for what."""
        self._engine = engine
        self._visitors = visitors
        self._patience = patience
        self._waiting: list[Visitor] = []
        self._wall = 0.0
        self._allowed = 0
        """How far the wall clock lets a playing world go."""
        engine.load_listeners.append(self._loaded)

    def take(self, visitor: "Visitor", step: Step) -> Any:
        """Do a step and report it if that can be done at once. Else it is finished LATER."""
        if not self.playing:
            self.last_busy = perf_counter()
        if self.playing or self.lockstep or self._waiting:
            self.bell.ring()
            if step.reached and visitor not in self.lockstep.orders:
                return visitor.report(step)
            self.lockstep.end_turn(visitor)
        elif step.advance(self.last_busy + SLICE_S):
            return visitor.report(step)
        visitor.pending = step
        self._waiting.append(visitor)
        self.bell.ring()
        return LATER

    def play(self, factor: float | None) -> None:
        """Run against the wall clock."""
        self.playing, self.factor = True, factor or self.factor
        self._wall, self._allowed = perf_counter(), self._engine.world.now
        self.bell.ring()

    def pause(self) -> None:
        """Stop running against the wall clock."""
        self.playing = False
        self.bell.ring()

    def forget(self, visitor: "Visitor") -> None:
        """A client has gone. Its step ends where the clock is."""
        if visitor.pending:
            self._take_step_of(visitor).close()
        self.lockstep.leave(visitor)
        self.bell.ring()

    def waited_for(self) -> "list[Visitor]":
        """The clients that hold the clock up."""
        members = self.lockstep.orders
        moving = [v for v in self._visitors if v.moved and v not in members] if self.playing else []
        return self.lockstep.due() + moving

    async def run(self) -> None:
        """Keep time for ever."""
        while True:
            self._answer_steps()
            try:
                idle = self._advance()
            except Exception as error:
                self._halt(protocol_error(error))
                continue
            self._answer_steps()
            if idle:
                await self.bell.wait(min(self._drop_the_silent(), self._next_tick()))
            else:
                await trio.lowlevel.checkpoint()

    def _advance(self) -> bool:
        """Run the clock for one slice, and say whether it has gone as far as it may for now."""
        engine, wall = self._engine, perf_counter()
        steps = [visitor.pending for visitor in self._waiting if visitor.pending]
        targets = [step.target for step in steps]
        if self.playing:
            elapsed, self._wall = wall - self._wall, wall
            self._allowed = min(
                self._allowed + round(elapsed * self.factor * NS),
                engine.world.now + round(_CATCH_UP_S * self.factor * NS),
            )
            targets.append(self._allowed)
        if not targets or self.lockstep.missing or self.waited_for():
            return True
        stop = engine.has_news if any(step.until for step in steps) else None
        engine.advance(min(targets), wall + SLICE_S, stop)
        if engine.world.now >= engine.horizon:
            self.playing = False
        behind_s = (self._allowed - engine.world.now) / NS / self.factor
        if not self.playing or behind_s > _CATCH_UP_S / 2:
            self.last_busy = wall
        return self.playing and behind_s <= 0

    def _answer_steps(self) -> None:
        members = self.lockstep.orders
        for visitor in self._waiting[:]:
            step = visitor.pending
            if step and (step.overtaken or (step.reached and visitor not in members)):
                visitor.finish(self._take_step_of(visitor))
        if member := self.lockstep.start_turn():
            if member.pending:
                member.finish(self._take_step_of(member))
            else:
                member.resume()

    def _take_step_of(self, visitor: "Visitor") -> Step:
        step, visitor.pending = visitor.pending, None
        assert step is not None
        self._waiting.remove(visitor)
        return step

    def _next_tick(self) -> float:
        """Seconds until a playing world should move on."""
        if not self.playing:
            return math.inf
        targets = (visitor.pending.target for visitor in self._waiting if visitor.pending)
        waits = ((target - self._allowed) / NS / self.factor for target in targets)
        return min([_TICK_S, *(wait for wait in waits if wait > 0)])

    def _drop_the_silent(self) -> float:
        """Stop waiting for those who have used up our patience. Return the seconds to the next."""
        soonest = math.inf
        if self._patience is not None:
            for visitor in self.waited_for():
                if visitor is self.lockstep.turn or visitor not in self.lockstep.orders:
                    left = visitor.silent_since + self._patience - perf_counter()
                    soonest = min(soonest, left)
                    if left <= 0:
                        self.lockstep.leave(visitor)
                        visitor.drop(self._patience)
        return soonest

    def _halt(self, error: FishplateError) -> None:
        """The clock cannot run: stop playing, and say why to all who wait or watch."""
        if self.playing:
            logging.getLogger("fishplate").error("the world has paused: %s", error)
        self.playing = False
        for visitor in self._waiting[:]:
            visitor.finish(self._take_step_of(visitor), error)
        for visitor in self._visitors:
            if visitor.subscription:
                visitor.connection.notify("halted", error.to_wire())

    def _loaded(self) -> None:
        self._allowed = self._engine.world.now
        self.lockstep.turn = None
        self.bell.ring()
