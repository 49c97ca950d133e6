"""Each train's samples, as arrays to draw from."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from fishplate.lab.report.run.story import Story, Train

Floats = NDArray[np.float64]

_JUST_BEFORE_S = 1e-6
"""A train may turn or leave in the instant in which it arrives."""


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


def traces_of(story: Story, every: float) -> list[Trace]:
    """A trace for each train that was on the track, with a sample each so many seconds."""
    entered = (t for t in story.trains if t.row["entered"] is not None and story.motions.has(t.id))
    timed = [(train, *_times(story, train, every)) for train in entered]
    timed = [each for each in timed if len(each[1])]
    sampled = story.motions.sample([(train.id, read) for train, _, read in timed])
    scale = np.array(story.scenario.network.geometry.scale)
    return [
        Trace(train, times, own.odometer, own.speed, own.points * scale, own.headings)
        for (train, times, _), own in zip(timed, sampled, strict=True)
    ]


def _times(story: Story, train: Train, every: float) -> tuple[Floats, Floats]:
    """The regular ones, and those at which a train entered and arrived; and when each is read."""
    entered, left = train.row["entered"], train.row["left"]
    end = story.end + _JUST_BEFORE_S if left is None else left - _JUST_BEFORE_S
    first, last = (ceil((time - story.start) / every) for time in (max(entered, story.start), end))
    times = [story.start + every * n for n in range(first, last)]
    if entered > story.start and entered not in times[:1]:
        times.append(entered)
    arrivals = (stop["arrival"] for stop in train.stops if stop["arrival"] is not None)
    shown = np.array([*times, *(time for time in arrivals if time > max(entered, story.start))])
    read = shown.copy()
    read[len(times) :] -= _JUST_BEFORE_S
    order = read.argsort()
    return shown[order], read[order]
