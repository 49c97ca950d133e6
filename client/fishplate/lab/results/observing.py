"""An engine that keeps what results are made from."""

import math
from bisect import bisect_right
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from fishplate.engine import Engine, nanoseconds
from fishplate.engine.blocking import BlockLog
from fishplate.lab.results.ledger import Ledger
from fishplate.protocol.errors import LimitExceeded
from fishplate.scenarios import Scenario

if TYPE_CHECKING:
    from fishplate.engine.motions import MotionLog

MOST_SAMPLES = MOST_BLOCKS = 5_000_000
SAMPLED = ("x", "y", "heading", "odometer", "speed", "accel", "authority", "held_behind", "delay")


class Wanted(NamedTuple):
    """What takes room, and so is kept only if it is asked for, and from the time ``since`` on."""

    since: float | None = None
    every: float | None = None
    """The seconds between samples of all trains."""
    blocks: bool = False
    few_blocks: int = 0
    """Without ``blocks``, the engine can still tell them, unless they come to more than this."""
    motions: bool = False


class ObservedEngine(Engine):
    """Keeps a ledger of its world, and what else is wanted."""

    ledger: Ledger
    blocks: BlockLog | None
    motions: "MotionLog | None"
    samples: dict[str, list[Any]]
    _changes_seen: int

    def __init__(self, scenario: Scenario, wanted: Wanted) -> None:
        super().__init__(scenario)
        self._wanted = wanted
        self._every = None if wanted.every is None else nanoseconds(wanted.every)
        self._command_times = sorted({nanoseconds(command.time) for command in scenario.commands})
        self._start_afresh()
        self.ledger.hear(self.fresh_events())
        self.listeners.append(lambda events: self.ledger.hear(events))
        self.load_listeners.append(self._start_afresh)

    def advance(
        self, until: int, deadline: float = math.inf, stop: Callable[[], object] | None = None
    ) -> bool:
        world, commands = self.world, self._command_times
        if self._changes_seen != self.changes:
            self._review()
        while True:
            self._sample()
            upcoming = commands[(after := bisect_right(commands, world.now)) : after + 1]
            end = min([until, *upcoming, self._sample_due()])
            reached = super().advance(end, deadline, stop)  # type: ignore[arg-type]
            if world.now in upcoming:
                self._review()
            self._count_blocks()
            done = world.now >= min(until, self.horizon)
            if done or not reached or perf_counter() > deadline or (stop and stop()):
                self._sample()
                return done

    def _start_afresh(self) -> None:
        wanted, since = self._wanted, self._wanted.since or 0.0
        self.ledger = Ledger(self)
        self.samples = {name: [] for name in ("time", "train", *SAMPLED)}
        self.blocks = self.motions = None
        if wanted.blocks or wanted.few_blocks:
            self.blocks = BlockLog(self.world, since, lazy=not wanted.blocks)
        if wanted.motions:
            from fishplate.engine.motions import MotionLog  # numpy is slow to import

            self.motions = MotionLog(self.world, since)
        self._origin = self._next_sample = max(self.world.now, nanoseconds(since))
        self._changes_seen = self.changes

    def _review(self) -> None:
        """Look at all trains after a command, which may change one without any notice."""
        self._changes_seen = self.changes
        self.ledger.review()
        if self.motions is not None:
            self.motions.review()

    def _count_blocks(self) -> None:
        if self.blocks is None:
            return
        if len(self.blocks) > MOST_BLOCKS:
            raise LimitExceeded(f"the limit is {MOST_BLOCKS:,} blocking times: stop sooner")
        if not self._wanted.blocks and len(self.blocks) > self._wanted.few_blocks:
            self.blocks.close()
            self.blocks = None

    def _sample_due(self) -> int:
        """With no train on the track, no sample is due before something happens."""
        if self._every is None:
            return self.horizon
        if self.ledger.running:
            return self._next_sample
        return max(self._next_sample, self.world.next_due() or self.horizon)

    def _sample(self) -> None:
        now, every = self.world.now, self._every
        if every is None or now < self._next_sample:
            return
        past = (now - self._origin) % every  # more than 0 after a time with no train to sample
        self._next_sample = now - past + every
        if past:
            return
        frame = self.handlers.get_frame(SAMPLED, packed=False, region=None)
        frame["train"], frame["time"] = frame["ids"], [frame["time"]] * len(frame["ids"])
        for name, column in self.samples.items():
            column += frame[name]
        if len(self.samples["time"]) > MOST_SAMPLES:
            raise LimitExceeded(
                f"the limit is {MOST_SAMPLES:,} samples: take them less often, or stop sooner"
            )
