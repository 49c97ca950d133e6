"""The engine: a world, together with its timed commands, its events and its recording."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from io import RawIOBase
from time import perf_counter
from typing import Any, cast

import msgspec

from fishplate.engine import snapshots
from fishplate.engine.faults import REFUSALS, protocol_error
from fishplate.engine.handlers import Handlers
from fishplate.engine.history import History
from fishplate.engine.jobs import Job
from fishplate.engine.preparing import Prepared, restored, started
from fishplate.engine.punctuality import Arrivals
from fishplate.engine.recent_events import RecentEvents
from fishplate.engine.recording import Recorder
from fishplate.engine.timed_commands import DueCommand
from fishplate.protocol import limits
from fishplate.protocol.errors import UnknownCommand
from fishplate.protocol.replies import Event, Summary
from fishplate.protocol.table import Command
from fishplate.protocol.validation import find_command, signature
from fishplate.scenarios.model import Scenario
from fishplate.sim import World
from fishplate.sim.core.clock import NEVER, NS

Listener = Callable[[list[Event]], None]

_FAILURES = ("order_failed", "command_failed")


class Engine:
    """Runs commands on a world. Between calls, everything due at the present instant is done.

    ``start`` is a scenario, a snapshot, or another engine to copy. With a ``seed``, the chance
    that is still to come is drawn again.
    """

    world: World
    handlers: Handlers
    _scenario_bytes: bytes | None
    _timed: list[DueCommand]
    _timed_done: int
    _arrivals: Arrivals
    _counted: int
    """How many of the events that have yet to be published are in ``_arrivals`` already."""

    def __init__(self, start: "Scenario | bytes | Engine", seed: int | None = None) -> None:
        self.listeners: list[Listener] = []
        """Each is called with every batch of new events, which it must not change."""
        self.load_listeners: list[Callable[[], None]] = []
        """Each is called when the world has been replaced."""
        self.handler_listeners: list[Callable[[], None]] = []
        """Each is called when ``handlers`` is a new object, which also happens without a load."""
        self.recent = RecentEvents()
        self.failures: deque[Event] = deque(maxlen=limits.KEPT_EVENTS)
        """The latest events about failed orders and refused commands, since the last load."""
        self.changes = 0
        """Rises with each command that changes the world, and with each load."""
        self.loads = -1
        """How often the world has been replaced."""
        self.horizon = limits.CLOCK_S * NS
        """The latest time that the clock may reach, in nanoseconds."""
        self.history: History | None = None
        """If it is given one, it notes there where the trains have been since the last load."""
        self._recorder: Recorder | None = None
        self._meanwhile: Callable[[], object] = bool
        self._deadline = math.inf
        self._stop: Callable[[], bool] | None = None
        if isinstance(start, bytes):
            self._install(restored(start, {}, seed))
        elif isinstance(start, Engine):
            self._install(start._copy(seed))
        else:
            self._install(started(start, seed))

    @property
    def scenario(self) -> Scenario:
        """The scenario of the present world."""
        return self.world.scenario

    @property
    def commands_to_come(self) -> list[DueCommand]:
        """The timed commands that have yet to run, in order."""
        return self._timed[self._timed_done :]

    def call(self, name: str, *params: Any) -> Any:
        """Run a command that reads or changes the world, with its name and params as on the wire.

        Raises FishplateError if it is refused. Clock commands are a ``Session``'s.
        """
        command = find_command(name)
        if not hasattr(self.handlers, command.method):
            raise UnknownCommand(f"{name} is not a command of the world")
        args, options = signature(command).bind(list(params))
        options = {key: value for key, value in options.items() if key != "brief"}  # a session's
        try:
            if command.effect == "changes":
                return self.change(command, args, options)
            return getattr(self.handlers, command.method)(*args, **options)
        except REFUSALS as error:
            raise protocol_error(error) from None

    def change(
        self, command: Command[..., Any], args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        """Record a validated command, run it, and do all that it makes due at this instant."""
        recorder = self._recorder
        if recorder is not None:
            recorder.announce(self.world.now, command.name, (*args, options) if options else args)
        try:
            result = getattr(self.handlers, command.method)(*args, **options)
        except REFUSALS:
            if recorder is not None:
                recorder.retract()
            raise
        self._settle()
        return result

    def advance(
        self, until: int, deadline: float = math.inf, stop: Callable[[], bool] | None = None
    ) -> bool:
        """Run the clock to ``until`` nanoseconds, and say whether it got there.

        It ends sooner, after a whole instant, once ``perf_counter()`` has passed ``deadline``
        or ``stop()`` is true. ``has_new_events`` is one such condition.
        """
        world, timed, recorder, history = self.world, self._timed, self._recorder, self.history
        until = min(until, self.horizon)
        self._deadline, self._stop = deadline, stop
        if recorder is not None and len(recorder.unwritten) > limits.UNWRITTEN_BYTES:
            recorder.flush()
        while True:
            command = timed[self._timed_done].due if self._timed_done < len(timed) else NEVER
            due = command if command < until else until
            sample = history.next_due(world, due, stop is not None) if history else NEVER
            if not world.advance(sample if sample < due else due, self._paused):
                break
            if command <= world.now:
                self._run_timed_commands()
            if history and sample == world.now:
                history.sample(world)
            if world.now >= until or self._paused():
                break
        if world.log:
            self._publish()
        if recorder is not None:
            recorder.happened(world.now)
        return world.now >= until

    def call_meanwhile(self, function: Callable[[], object]) -> None:
        """Have a function called all through any long work in an instant. It may only read."""
        self._meanwhile = self.world.rail.clock.meanwhile = function

    def summary(self) -> Summary:
        """The figures of the run so far."""
        return cast(Summary, self.handlers.get_summary())

    def has_new_events(self) -> bool:
        """Whether the world has events that listeners have not been given. Use it as ``stop``."""
        return bool(self.world.log)

    def fresh_events(self, number: int = 0) -> list[Event]:
        """The events of the present instant, from event ``number`` of ``recent`` onwards."""
        return self.recent.at(self.world.time, max(number, self._first_event))

    def save(self, events: list[Event] | None = None) -> bytes:
        """Return a snapshot of the world.

        ``events`` are stored in it, and reported again when it is loaded. By default they are those
        of the present instant.
        """
        snapshot: bytes = self.saving(events).run()
        return snapshot

    def load(self, data: bytes) -> None:
        """Replace the world with a snapshot's. A damaged one raises BadState, changing nothing."""
        self.loading(data).run()

    def reset(self, seed: int | None = None) -> None:
        """Start the scenario again, by default with the same seed."""
        self.resetting(seed).run()

    def saving(self, events: list[Event] | None) -> Job:
        """``save`` as a job."""
        if self._scenario_bytes is None:
            self._scenario_bytes = msgspec.msgpack.encode(self.scenario)
        events = self.fresh_events() if events is None else events
        scenario, world, done = self._scenario_bytes, self.world.saving(), self._timed_done
        rest = events, snapshots.VERSION, msgspec.structs.replace(self._arrivals)
        return Job(lambda: snapshots.pack(snapshots.Snapshot(scenario, world(), done, *rest)))

    def loading(self, data: bytes, seed: int | None = None) -> Job:
        """``load`` as a job."""
        known = {self._scenario_bytes: (self.scenario, self._timed)}
        params = (data,) if seed is None else (data, {"seed": seed})
        return Job(
            partial(restored, data, known, seed), partial(self._replace, "loadState", params)
        )

    def resetting(self, seed: int | None) -> Job:
        """``reset`` as a job."""
        scenario, encoded, timed, loads = (
            self.scenario,
            self._scenario_bytes,
            self._timed,
            self.loads,
        )
        own_seed = self.world.seed if seed is None else seed
        return Job(
            lambda: Prepared(World(scenario, own_seed), timed, encoded),
            partial(self._replace, "reset", (seed,)),
            lambda: self.loads != loads,
        )

    def changing(
        self, command: Command[..., Any], args: Sequence[Any], options: dict[str, Any]
    ) -> Job:
        """``change`` as a job: the command runs on a copy, which then takes the world's place."""
        copy, version = self.world.copy(), (self.changes, self.world.now)

        def work() -> tuple[Any, World]:
            result = getattr(Handlers(copy), command.method)(*args, **options)
            copy.settle()
            return result, copy

        def finish(done: tuple[Any, World]) -> Any:
            result, copy = done
            self._announce(command.name, (*args, options) if options else args)
            self._use(copy)
            self._settle()
            return result

        return Job(work, finish, lambda: (self.changes, self.world.now) != version)

    def record(self, file: RawIOBase) -> None:
        """Record everything from now on in an empty file, opened with ``buffering=0``."""
        recorder = Recorder(file)
        recorder.announce(self.world.now, "loadState", (self.save(),))
        recorder.happened(self.world.now, self.fresh_events())
        self._recorder = recorder

    def announce_step(self) -> None:
        """Before a step: raise RecordingFailed unless the recording can be written."""
        self._announce(None, ())

    def flush_recording(self) -> None:
        """Raise RecordingFailed unless all that has happened can now be put in the recording."""
        if self._recorder is not None:
            self._recorder.flush()

    def _copy(self, seed: int | None) -> Prepared:
        world = self.world.copy(seed)
        arrivals = msgspec.structs.replace(self._arrivals)
        return Prepared(world, self._timed, self._scenario_bytes, self._timed_done, (), arrivals)

    def _announce(self, command: str | None, params: Sequence[Any]) -> None:
        if self._recorder is not None:
            self._recorder.announce(self.world.now, command, params)

    def _replace(self, command: str, params: Sequence[Any], prepared: Prepared) -> None:
        self._announce(command, params)
        self._install(prepared)

    def _install(self, prepared: Prepared) -> None:
        world, self._timed, self._scenario_bytes, self._timed_done, events, arrivals = prepared
        self._arrivals, self._counted = arrivals or Arrivals(), len(events)
        self._use(world)
        self._first_event = self.recent.end
        self.failures.clear()
        self.changes += 1
        self.loads += 1
        world.log[:0] = events
        self._run_timed_commands()
        if self.history:
            self.history.begin(world)
        for listener in self.load_listeners:
            listener()
        self._publish()

    def _use(self, world: World) -> None:
        self.world, self.handlers = world, Handlers(world, self._arrivals)
        self.call_meanwhile(self._meanwhile)
        for listener in self.handler_listeners:
            listener()

    def _run_timed_commands(self) -> None:
        """Run the timed commands that are due, settling the instant after each."""
        world, timed = self.world, self._timed
        while self._timed_done < len(timed) and timed[self._timed_done].due <= world.now:
            _, command, args, options, _ = timed[self._timed_done]
            self._timed_done += 1
            try:
                getattr(self.handlers, command.method)(*args, **options)
            except REFUSALS as error:
                failed = {"time": world.time, "kind": "command_failed", "command": command.name}
                world.log.append(failed | protocol_error(error).to_wire())
            world.settle()

    def _settle(self) -> None:
        world = self.world
        self.changes += 1
        world.settle()
        if world.log:
            self._publish()

    def _paused(self) -> bool:
        return perf_counter() > self._deadline or (self._stop is not None and self._stop())

    def _publish(self) -> None:
        events = self.world.log[:]
        self.world.log.clear()
        self._arrivals.count(events[self._counted :], self.scenario.on_time)
        self._counted = 0
        self.recent.extend(events)
        self.failures += [event for event in events if event["kind"] in _FAILURES]
        if self._recorder is not None:
            self._recorder.happened(self.world.now, events)
        for listener in self.listeners:
            listener(events)
