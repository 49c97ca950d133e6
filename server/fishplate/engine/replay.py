"""A recording, run again under today's rules and compared with what happened then."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from time import perf_counter
from typing import Any, NamedTuple

import msgspec

from fishplate.engine.engine import Engine
from fishplate.engine.faults import REFUSALS, protocol_error
from fishplate.engine.jobs import Job
from fishplate.engine.recording import Entry, Recording
from fishplate.engine.running import SLICE_S, Outcome, Progress
from fishplate.protocol import limits
from fishplate.protocol.errors import BadState, Forbidden
from fishplate.protocol.replies import Event
from fishplate.protocol.table import Command
from fishplate.protocol.validation import find_command, signature
from fishplate.sim.core.clock import NS

_READ_ONLY = "this is a replay, which cannot be changed"


class Difference(NamedTuple):
    """Something that goes otherwise in the replay than it did in the recorded run."""

    time: float
    message: str


class Replay(Engine):
    """An engine that takes its commands from a recording, and stops where that does.

    A recorded command that is now refused is skipped. ``on_difference`` is told of the first
    difference and of each refusal, once. Raises BadState if the recording is damaged.
    """

    def __init__(
        self,
        recording: Recording | bytes,
        on_difference: Callable[[Difference], None] = lambda _: None,
    ) -> None:
        self.recording = Recording(recording) if isinstance(recording, bytes) else recording
        self.first_difference: Difference | None = None
        """The first event that differs or command that is refused, so far."""
        self.refusals: dict[int, Difference] = {}
        """The recorded commands that have been refused, by their place in the recording."""
        self._on_difference = on_difference
        self._entries = self.recording.commands
        match self._entries:
            case [Entry(_, "loadState", [bytes(snapshot)]), *_]:
                self._opening = snapshot
            case _:
                raise BadState("the recording ends before its scenario does")
        super().__init__(snapshot)
        self._rewind()
        if self.recording.has_events:
            self._compare(self.fresh_events())
            self.listeners.append(self._compare)

    def advance(
        self, until: int, deadline: float = math.inf, stop: Callable[[], bool] | None = None
    ) -> bool:
        """As for any engine, but it also ends where the recording replaces the world."""
        loads, heard = self.loads, self.recent.end
        while self._done < len(self._entries):
            entry = self._entries[self._done]
            if entry.now > self.world.now:
                if perf_counter() > deadline or (stop is not None and self.recent.end > heard):
                    return False
                reached = super().advance(min(entry.now, until), deadline, stop)
                if self.world.now < entry.now:
                    return reached
            self._done += 1
            self._run(entry)
            if self.loads != loads:
                return False
        if self.first_difference is None and (missing := next(self._recorded, None)):
            self._events_differ(missing, None)
        self.horizon = self.world.now
        return True

    def play_out(self, on_progress: Progress | None = None) -> Outcome:
        """Run flat out to the end of the recording, reporting the share done out of 1."""
        while not self.advance(self.horizon, perf_counter() + SLICE_S):
            if on_progress is not None:
                on_progress(self._done / len(self._entries), 1.0)
        return Outcome(self.summary(), "recording")

    def change(
        self, command: Command[..., Any], args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        """Refuse."""
        raise Forbidden(_READ_ONLY)

    def changing(
        self, command: Command[..., Any], args: Sequence[Any], options: dict[str, Any]
    ) -> Job:
        """Refuse."""
        raise Forbidden(_READ_ONLY)

    def loading(self, data: bytes, seed: int | None = None) -> Job:
        """Refuse."""
        raise Forbidden(_READ_ONLY)

    def resetting(self, seed: int | None) -> Job:
        """Go back to the start of the recording."""
        job = super().loading(self._opening)

        def finish(loaded: Any) -> None:
            self._rewind()
            job.finish(loaded)

        return Job(job.work, finish)

    def _rewind(self) -> None:
        self._done, self.horizon = 1, limits.CLOCK_S * NS
        self._recorded = chain.from_iterable(self.recording.events())

    def _run(self, entry: Entry) -> None:
        if entry.command is None:
            return
        try:
            command = find_command(entry.command)
            args, options = signature(command).bind(entry.params)
            if command.name == "loadState":
                super().loading(*args, **options).run()
            elif command.name == "reset":
                super().resetting(*args).run()
            elif command.effect == "changes":
                super().change(command, args, options)
        except REFUSALS as error:
            message = f"the recorded {entry.command} is now refused: {protocol_error(error)}"
            if entry.command == "loadState":  # all that follows is about another world
                raise BadState(f"at {self.world.time:g} s, {message}") from None
            if self._done not in self.refusals:
                refusal = self.refusals[self._done] = Difference(self.world.time, message)
                self.first_difference = self.first_difference or refusal
                self._on_difference(refusal)

    def _compare(self, events: list[Event]) -> None:
        for event in events:
            if self.first_difference is not None:
                return
            recorded = next(self._recorded, None)
            if recorded is not None and _agree(recorded, event):
                continue
            # A server can be killed after it has written a command, and before its events.
            cut_short = self._done == len(self._entries) and self._entries[-1].command
            if recorded is not None or not cut_short:
                self._events_differ(recorded, event)

    def _events_differ(self, recorded: Event | None, replayed: Event | None) -> None:
        then, now = (
            "no more events" if event is None else msgspec.json.encode(event).decode()
            for event in (recorded, replayed)
        )
        time = min(event["time"] for event in (recorded, replayed) if event)
        self.first_difference = Difference(time, f"the recording has {then}, and the replay {now}")
        self._on_difference(self.first_difference)


def _agree(recorded: Event, replayed: Event) -> bool:
    """Whether two events are the same. A field that has been added since is no difference."""
    if recorded == replayed:
        return True
    as_stored = msgspec.msgpack.decode(msgspec.msgpack.encode(replayed))
    return all(as_stored.get(key) == value for key, value in recorded.items())
