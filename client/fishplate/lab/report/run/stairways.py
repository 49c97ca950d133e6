"""Blocking times, laid along the line of a diagram."""

from functools import cache
from operator import attrgetter

import numpy as np

from fishplate.engine.blocking import BlockLog
from fishplate.lab.report.run.lines import Passage
from fishplate.lab.report.run.traces import Floats

MOST_BLOCKS = 150_000
"""If a run has more blocking times than this, they are not on its page."""
_FIGURES = attrgetter("locked", "released", "start", "end", "entered", "cleared")


class Stairways:
    """The blocking times of a run, worked out for each train as it is drawn."""

    def __init__(self, log: BlockLog, end: float) -> None:
        self._log, self._end = log, end
        self._blocks = cache(self._read)

    def boxes(self, passage: Passage) -> Floats:
        """A row for each section of a passage: locked, released, and its two ends on the line."""
        blocks = self._blocks(passage.trace.train.id)
        locked, released, start, end, entered, cleared = blocks.T
        time, run = passage.time, passage.odometer
        under = (entered < time[-1]) & (cleared > time[0]) & (end > run[0])
        last = passage.samples.stop == len(passage.trace.time)
        ahead = ~(entered < time[-1]) & (locked <= time[-1]) & (released > time[0])
        own = under | (ahead & (np.isnan(entered) | last) & (start >= run[0]))
        ends = (passage.place(each[own]) for each in (start, end))
        return np.column_stack([locked[own], released[own], *ends])

    def _read(self, train: str) -> Floats:
        """A row for each of a train's blocks. Those that are still held last to the end."""
        rows = np.array([*map(_FIGURES, self._log.blocks(train))], float).reshape(-1, 6)
        rows[:, [1, 5]] = np.nan_to_num(rows[:, [1, 5]], nan=self._end)
        return rows
