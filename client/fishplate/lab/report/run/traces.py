"""Each train's samples, as arrays to draw from."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fishplate.lab.report.run.story import Story, Train
from fishplate.track import Point

Floats = NDArray[np.float64]

_EXACT = ("time", "odometer", "x", "y", "speed")


@dataclass(frozen=True)
class Trace:
    """One train's samples, in time order."""

    train: Train
    time: Floats
    odometer: Floats
    speed: Floats
    points: Floats
    """Metres east and north."""
    headings: Floats
    """Unit vectors."""

    @property
    def metres(self) -> float:
        """How far it runs."""
        return float(self.odometer[-1] - self.odometer[0])


def traces_of(story: Story, scale: Point) -> list[Trace]:
    """A trace for each train that was sampled. ``scale`` turns coordinates into metres."""
    samples = story.results.trajectories
    columns = {name: np.array(samples[name], float) for name in (*_EXACT, "heading")}
    indexes: dict[str, list[int]] = defaultdict(list)
    for index, name in enumerate(samples["train"]):
        indexes[name].append(index)
    traces, time_of = [], samples["time"].__getitem__
    for train in story.trains:
        ever, entered, left = indexes[train.id], train.row["entered"], train.row["left"]
        first = bisect_left(ever, np.inf if entered is None else entered, key=time_of)
        if own := ever[first : bisect_right(ever, np.inf if left is None else left, key=time_of)]:
            data = _with_stops({name: column[own] for name, column in columns.items()}, train)
            angles = np.radians(data["heading"])
            points = np.column_stack([data["x"], data["y"]]) * np.array(scale)
            headings = np.column_stack([np.sin(angles), np.cos(angles)])
            traces.append(
                Trace(train, data["time"], data["odometer"], data["speed"], points, headings)
            )
    return traces


def _with_stops(data: dict[str, Floats], train: Train) -> dict[str, Floats]:
    """Samples, with the exact points at which the train entered and arrived among them."""
    exact = [
        (time, stop["distance"], stop["x"], stop["y"], 0.0)
        for stop in train.stops
        for time in [train.row["entered"] if stop["arrival"] is None else stop["arrival"]]
        if stop["distance"] is not None and stop["x"] is not None
    ]
    if not exact:
        return data
    known = dict(zip(_EXACT, np.array(exact).T, strict=True))
    before = np.searchsorted(data["time"], known["time"])
    like = np.maximum(before - 1, 0)
    return {key: np.insert(c, before, known.get(key, c[like])) for key, c in data.items()}
