"""Blocking times, laid along the line of a diagram."""

from collections import defaultdict

import numpy as np

from fishplate.lab.report.run.lines import Passage
from fishplate.lab.report.run.story import Story
from fishplate.lab.report.run.traces import Floats

MOST_BLOCKS = 150_000
"""If a run has more blocking times than this, they are not on its page."""


class Stairways:
    """The blocking times of a run, by train."""

    def __init__(self, story: Story) -> None:
        blocks = story.results.blocks
        keys = ("locked", "released", "start", "end", "entered", "cleared")
        columns = np.array([blocks[key] for key in keys], float).T
        columns[:, [1, 5]] = np.nan_to_num(columns[:, [1, 5]], nan=story.end)
        rows: dict[str, list[int]] = defaultdict(list)
        for index, train in enumerate(blocks["train"]):
            rows[train].append(index)
        self._blocks = {train: columns[indexes] for train, indexes in rows.items()}

    def boxes(self, passage: Passage) -> Floats:
        """A row for each section of a passage: locked, released, and its two ends on the line."""
        blocks = self._blocks.get(passage.trace.train.id, np.zeros((0, 6)))
        locked, released, start, end, entered, cleared = blocks.T
        time, run = passage.time, passage.odometer
        under = (entered < time[-1]) & (cleared > time[0]) & (end > run[0])
        last = passage.samples.stop == len(passage.trace.time)
        ahead = ~(entered < time[-1]) & (locked <= time[-1]) & (released > time[0])
        own = under | (ahead & (np.isnan(entered) | last) & (start >= run[0]))
        ends = (passage.place(each[own]) for each in (start, end))
        return np.column_stack([locked[own], released[own], *ends])
