"""An engine that pauses at each event and sample time, so that results can be collected."""

import math
from bisect import bisect_right
from collections.abc import Callable
from time import perf_counter
from typing import Any

from fishplate.engine import NS, Engine, nanoseconds
from fishplate.engine.blocking import BlockLog
from fishplate.lab.results.ledger import Ledger
from fishplate.protocol.errors import LimitExceeded
from fishplate.scenarios import Scenario

REVIEW_NS = 5 * NS
"""No event tells when a standing train's reason changes, so it is asked again this often."""
MOST_SAMPLES = MOST_BLOCKS = 5_000_000
SAMPLED = ("x", "y", "heading", "odometer", "speed", "accel", "authority", "held_behind", "delay")


class ObservedEngine(Engine):
    """Keeps a ledger of its world, and from the time ``since`` on, what takes more room.

    That is samples of all trains each ``every`` seconds, and with ``blocks`` the blocking times.
    """

    ledger: Ledger
    blocks: BlockLog | None
    samples: dict[str, list[Any]]
    _next_review: int | None
    _changes_seen: int

    def __init__(self, scenario: Scenario, every: float | None, blocks: bool, since: float) -> None:
        super().__init__(scenario)
        self._keeps_blocks, self._since = blocks, since
        self._every = None if every is None else nanoseconds(every)
        self._command_times = sorted(nanoseconds(command.time) for command in scenario.commands)
        self._start_afresh()
        self.ledger.hear(self.fresh_events())
        self.listeners.append(lambda events: self.ledger.hear(events))
        self.load_listeners.append(self._start_afresh)

    def advance(
        self, until: int, deadline: float = math.inf, stop: Callable[[], object] | None = None
    ) -> bool:
        world, stopped = self.world, False

        def pause() -> bool:
            nonlocal stopped
            stopped = stopped or (stop is not None and bool(stop()))
            return stopped or self.has_new_events()

        if self._changes_seen != self.changes:
            self._changes_seen = self.changes
            self.ledger.review()
            self._next_review = None
        while True:
            self._sample()
            review = self._review()
            sample = self._next_sample if self.ledger.running else None
            super().advance(
                min(t for t in (until, review, sample) if t is not None), deadline, pause
            )
            if self.blocks is not None and len(self.blocks) > MOST_BLOCKS:
                raise LimitExceeded(f"the limit is {MOST_BLOCKS:,} blocking times: stop sooner")
            if stopped or world.now >= min(until, self.horizon) or perf_counter() > deadline:
                self._sample()
                return world.now >= min(until, self.horizon)

    def _start_afresh(self) -> None:
        self.ledger = Ledger(self)
        self.samples = {name: [] for name in ("time", "train", *SAMPLED)}
        self.blocks = BlockLog(self.world, self._since) if self._keeps_blocks else None
        self._origin = max(self.world.now, nanoseconds(self._since))
        self._next_sample = None if self._every is None else self._origin
        self._next_review = None
        self._changes_seen = self.changes

    def _review(self) -> int | None:
        """Update the reasons of standing trains if that is due. Return when it is next due."""
        now = self.world.now
        if self._next_review is not None and now >= self._next_review:
            self.ledger.review()
            self._next_review = None
        if self._next_review is None and self.ledger.standing:
            upcoming = bisect_right(self._command_times, now)
            times = [self.world.next_due(), *self._command_times[upcoming : upcoming + 1]]
            if (soonest := min((t for t in times if t is not None), default=None)) is not None:
                self._next_review = max(soonest, now + REVIEW_NS)
        return self._next_review

    def _sample(self) -> None:
        now, every = self.world.now, self._every
        if every is None or self._next_sample is None or now < self._next_sample:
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
