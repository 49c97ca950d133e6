"""Where every train has been lately, for viewers that draw it. It is no part of the world."""

from bisect import bisect_right
from collections import deque
from itertools import islice
from typing import Any

from fishplate.protocol import limits
from fishplate.sim import World
from fishplate.sim.core.clock import NS

_FIELDS = ("x", "y", "odometer", "speed")
_EVERY_NS = limits.HISTORY_EVERY_S * NS
_KEPT_NS = limits.HISTORY_S * NS

Sample = dict[str, Any]
"""A packed frame of ``_FIELDS``, with the ``names`` of its trains."""


class History:
    """Samples of all trains at round times, whatever the steps. The oldest are dropped."""

    def __init__(self, world: World) -> None:
        world.frames.prepare()
        self.begin(world)

    def begin(self, world: World) -> None:
        """Forget everything, and start from a world as it is."""
        self._samples: deque[Sample] = deque()
        self._positions = 0
        self.sample(world)

    def next_due(self, world: World, until: int, may_end_early: bool) -> int:
        """When to take the next sample, on the way to ``until`` with no command in between.

        None is taken while every train stands, or that would be dropped before the clock stops.
        """
        due = world.now - world.now % _EVERY_NS + _EVERY_NS
        if due >= until:
            return due
        quiet = min(world.next_due() or until, until)
        wanted = (quiet if may_end_early else until) - _KEPT_NS
        trains = world.frames.roster()[1]
        if self._samples[-1]["time"] == world.time and not any(t.motion.moving for t in trains):
            wanted = max(wanted, quiet - 1)
        return max(due, wanted - wanted % _EVERY_NS)

    def sample(self, world: World) -> None:
        """Note where the trains are."""
        samples = self._samples
        sample = world.frames.frame(_FIELDS, True, None)
        trains = world.frames.roster()[1]
        names = [train.duty.name for train in trains]
        same = samples and samples[-1]["names"] == names
        sample["names"] = samples[-1]["names"] if same else names
        samples.append(sample)
        self._positions += len(trains)
        oldest = sample["time"] - limits.HISTORY_S
        while len(samples) > 1 and (
            samples[1]["time"] <= oldest or self._positions > limits.HISTORY_POSITIONS
        ):
            self._positions -= len(samples.popleft()["ids"])

    def since(self, time: float, packed: bool) -> dict[str, Any]:
        """The answer to ``getHistory``."""
        samples = self._samples
        first = max(bisect_right(samples, time, key=lambda each: each["time"]) - 1, 0)
        frames: list[Sample] = []
        room, before = limits.HISTORY_ANSWER, None
        for sample in islice(samples, first, None):
            if room <= 0 and len(frames) > 1:
                break
            frame = dict(sample)
            if before and (before["ids"], before["names"]) == (sample["ids"], sample["names"]):
                frame["ids"] = frame["names"] = None
            if not packed:
                frame |= {field: memoryview(sample[field]).cast("d").tolist() for field in _FIELDS}
            frames.append(frame)
            room, before = room - len(sample["ids"]) - 1, sample
        more = first + len(frames) < len(samples)
        return {"every": limits.HISTORY_EVERY_S, "frames": frames, "more": more}
