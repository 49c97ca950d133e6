"""A world, run and read in SUMO's steps.

SUMO inserts a train at the end of the step in which it is due, so that a script which has stepped
to time t sees the railway as it was one step earlier. The world's clock runs that step behind.
"""

import math
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, Protocol, TypeVar

from fishplate.client import BadArgument, Client, FishplateError, Frame, NoRoute, UnknownTrain
from fishplate.gateway.edges import Edges, Place
from fishplate.gateway.errors import unknown
from fishplate.gateway.memory import Memory
from fishplate.gateway.speeds import Speeds
from fishplate.protocol import limits
from fishplate.protocol.replies import Event, NetworkInfo, TrainState

NS = 10**9
T = TypeVar("T")
_LEADER = ["leader", "gap"]
"""These cost no more together than alone."""


class Watcher(Protocol):
    """Something that has to look at every step. While any is busy, steps are taken one by one."""

    @property
    def busy(self) -> bool: ...

    def before_step(self) -> None: ...

    def after_step(self) -> None: ...


class SteppedWorld:
    """The world as all of a gateway's clients see it.

    Each step fetches one frame, with the fields that were read after the step before, and getters
    are served from that. Speeds are collected, and sent together before any other command.
    """

    def __init__(
        self, client: Client, memory: Memory, step_length: float, end: float | None
    ) -> None:
        self.memory, self.step_length, self.end = memory, step_length, end
        self.steps = int(memory.begun)
        """How many steps have been taken. All those before a saved state count as one."""
        self.listeners: list[Callable[[Event], None]] = [self._hear]
        """They hear the world's events, and ``withdrawn`` for a train removed before it enters."""
        self.watchers: list[Watcher] = []
        self.before_step: list[Callable[[], None]] = []
        """Jobs for the next step to do before anything moves."""
        self.before_move: Frame | None = None
        """After ``execute_move``, where the trains were."""
        self.after_move: dict[str, Callable[[], None]] = {}
        """By train, what the next step does once the trains have moved."""
        self.jumped, self.stations = memory.jumped, memory.stations
        self.speed_modes, self._lapses = memory.speed_modes, memory.lapses
        self._client = client
        self._step_ns = round(step_length * NS)
        self._start_ns = self._now_ns = round(client.get_time() * NS)
        self._refusal: FishplateError | None = None
        self._expected: int | None = None
        """The cached result of ``expected``, which is slow to work out."""
        self.speeds = Speeds(memory.lapses)
        self._fields: dict[str, Any] = {}
        self._read: dict[str, Any] = {}
        self._remembered: dict[object, Any] = {}
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}

    @property
    def time(self) -> float:
        """TraCI's clock."""
        return (self._start_ns + self.steps * self._step_ns) / NS

    @property
    def now(self) -> float:
        """The world's clock, which is the time that SUMO's output has for the last step."""
        return self._now_ns / NS

    @property
    def client(self) -> Client:
        """The fishplate client. Reading this first sends the speeds that have been collected."""
        if self.speeds.unsent:
            self.speeds.send(self._client)
        return self._client

    @cached_property
    def network(self) -> NetworkInfo:
        return self._client.get_network()

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.network["tracks"], self.network["joins"])

    # The clock

    def steps_to(self, time: float) -> int:
        """What ``steps`` is after ``simulationStep(time)``."""
        if not abs(time) <= limits.STEP_S:
            raise BadArgument(f"a step goes no further than {limits.STEP_S:g} s")
        if time == 0:
            return self.steps + 1
        return max(-((self._start_ns - round(time * NS)) // self._step_ns), self.steps)

    def execute_move(self) -> None:
        """Run the next step as far as its move phase."""
        if self.before_move is None:
            self._do(watcher.before_step for watcher in self._busy())
            self.before_move = self._client.get_frame(["x", "y", "odometer"], packed=False)
            self._run_to(self.steps + 1, [])

    def step_to(self, steps: int) -> FishplateError | None:
        """Advance until ``steps`` steps have been taken. Return the first error of a queued job."""
        while self.steps < steps:
            busy = self._busy()
            self._step(self.steps + 1 if busy else steps, busy)
        refusal, self._refusal = self._refusal, None
        return refusal

    def _busy(self) -> list[Watcher]:
        return [watcher for watcher in self.watchers if watcher.busy]

    def _step(self, steps: int, watchers: list[Watcher]) -> None:
        wanted = list(self._read)
        if self.before_step:
            self._do(self.before_step)
            self.before_step = []
        if self.after_move:
            self.execute_move()
            self._do(self.after_move.values())
            self.after_move = {}
        if watchers and self.before_move is None:
            self._do(watcher.before_step for watcher in watchers)
            wanted = list({*wanted, *self._read})
        self._run_to(steps, wanted)
        self.steps, self.before_move, self.memory.begun = steps, None, True
        if watchers:
            self._do(watcher.after_step for watcher in watchers)

    def _do(self, jobs: Iterable[Callable[[], None]]) -> None:
        for job in jobs:
            try:
                job()
            except FishplateError as error:
                self._refusal = self._refusal or error

    def _run_to(self, steps: int, fields: list[str]) -> None:
        target = self._start_ns + (steps - 1) * self._step_ns
        while True:
            stop = self.speeds.lapse(self._now_ns, target) if self._lapses else target
            seconds = max(stop - self._now_ns, 0) / NS
            if fields and stop == target:
                report = self.client.step(seconds, events=True, fields=fields, packed=False)
            else:
                report = self.client.step(seconds, events=True)
            self._now_ns = round(report["time"] * NS)
            self._fields, self._read, self._remembered = {}, {}, {}
            for event in report["events"]:
                if not (self.memory.removed and self._told_already(event)):
                    self._tell(event)
            if self._now_ns >= target:
                break
        if "frame" in report:
            self._keep(report["frame"])

    def _tell(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def _told_already(self, event: Event) -> bool:
        """Whether an event is from the last moment of a train that a script has removed."""
        if event.get("train") not in self.memory.removed:
            return False
        if event["kind"] == "leave":
            self.memory.removed.remove(event["train"])
        return True

    def remove(self, train: str) -> None:
        """Take a train away. As in SUMO it has arrived at once, and not in the next step."""
        state = self.state(train)
        self.client.remove_train(train)
        event = {"kind": "withdrawn", "time": self.now, "train": train, "removed": True}
        if state:
            self.memory.removed.append(train)
        if state and train in self.memory.logs:
            event |= {"kind": "leave", "odometer": state["odometer"], "speed": state["speed"]}
        self._tell(event)
        self.changed()

    def _hear(self, event: Event) -> None:
        kind = event["kind"]
        if kind in ("enter", "leave", "couple", "decouple", "person_depart"):
            self._expected = None
        if kind in ("enter", "arrive") and "station" in event:
            self.stations[event["train"]] = event["station"]
        elif kind in ("depart", "moved"):
            self.stations.pop(event["train"], None)
        elif kind in ("leave", "couple", "withdrawn"):
            self._forget(event["other" if kind == "couple" else "train"])

    def slow_down(self, train: str, speed: float, seconds: float) -> None:
        """Change a train's speed evenly. As in SUMO, it is handed back after one step more."""
        self.row(train)
        self.client.slow_down(train, speed, seconds)
        self._lapses[train] = (
            self._now_ns + (round(seconds * NS) // self._step_ns + 1) * self._step_ns
        )

    def _forget(self, train: str) -> None:
        """Drop what is kept for a train that has gone."""
        for by_train in (
            self._lapses,
            self.jumped,
            self.after_move,
            self.stations,
            self.speed_modes,
        ):
            by_train.pop(train, None)

    # Reading

    def changed(self) -> None:
        """Forget what has been read, after a command."""
        self._fields, self._read, self._remembered, self._expected = {}, {}, {}, None

    def field(self, name: str) -> Any:
        """A column or a layer of the present frame."""
        try:
            return self._read[name]
        except KeyError:
            if name not in self._fields:
                together = _LEADER if name in _LEADER else [name]
                self._keep(self._client.get_frame(together, packed=False))
            value = self._read[name] = self._fields[name]
            return value

    def trains(self) -> Collection[str]:
        """The ids of those on the network, of which SUMO has none before the first step."""
        self.field("speed")
        return self._ids if self.steps or self.before_move else ()

    def expected(self) -> int:
        """``getMinExpectedNumber``: trains running or still to come, and people on the move."""
        count = self._expected
        if count is None:
            summary = self._client.get_summary()
            count = min(summary["running"] + summary["to_enter"], 2**30)
            if people := summary.get("people"):
                count += max(int(people["under_way"] - people["waiting"] - people["stranded"]), 0)
            if not (people and people["under_way"]):
                self._expected = count
        return count

    def row(self, train: str) -> int | None:
        """A train's row in the columns. None if it has yet to enter; an error if it is unknown."""
        if not self._read:
            self.field("speed")
        row = self._rows.get(train)
        if row is None:
            try:
                self._client.explain(train)
            except UnknownTrain:
                raise unknown("Vehicle", train) from None
        return row

    def state(self, train: str) -> TrainState | None:
        """Everything about a train, unless it has yet to enter."""
        if self.row(train) is None:
            return None
        return self.remembered(("train", train), lambda: self._client.get_train(train))

    def metres(self, start: Place | str, end: Place | str, facing: str | None = None) -> float:
        """The length of the shortest path between two places, or infinity if there is none."""
        try:
            return self.client.find_route(start, end, facing=facing)["length"]
        except NoRoute:
            return math.inf

    def remembered(self, key: object, read: Callable[[], T]) -> T:
        """Call ``read``, or return its cached result if the world has not changed since."""
        if key not in self._remembered:
            self._remembered[key] = read()
        value: T = self._remembered[key]
        return value

    def _keep(self, frame: Frame) -> None:
        self._fields.update(frame)
        if frame.ids != self._ids:
            self._ids = frame.ids
            self._rows = {train: row for row, train in enumerate(self._ids)}
