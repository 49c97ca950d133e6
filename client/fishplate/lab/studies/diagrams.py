"""Stairways of booked blocking times, on the sheet that reports use."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from fishplate.engine.studies.booking import Booking
from fishplate.engine.studies.legs import Line, Stairway
from fishplate.lab.report.document.figures import COLOURS, RED, Clock, Plot
from fishplate.lab.report.document.sheet import Run, Sheet

Box = tuple[float, float, float, float]
Mark = tuple[float, float, str]

_PICKED = "#12876a"


class Diagram:
    """Some stairways between two times. Colours are by direction, but for one ``picked`` train."""

    def __init__(
        self,
        booking: Booking,
        line: Line,
        stairways: Sequence[Stairway],
        times: tuple[float, float],
        *,
        labels: Mapping[int, str] | None = None,
        picked: int | None = None,
        extent: tuple[float, float] | None = None,
    ) -> None:
        (start, end), clock = extent or (0.0, line.length), Clock(booking.scenario.date)
        self.sheet = sheet = Sheet(clock, start, end - start, len(stairways), line.stations(), 0.0)
        self._times, labels = times, labels or booking.labels
        runs, boxes = (
            defaultdict[tuple[str, str], list[Run]](list),
            defaultdict[str, list[Box]](list),
        )
        for train, own, lines in stairways:
            down = bool(lines) and lines[0][1][-1] < lines[0][1][0]
            group = sheet.towards(-1 if down else 1), COLOURS[bool(down)]
            group = (labels[train], _PICKED) if train == picked else group
            boxes[group[1]] += own
            runs[group] += (Run(time, metres, labels[train], train) for time, metres in lines)
        self._data = [
            sheet.boxes(self._cut(its), colour, in_legend=not n)
            for n, (colour, its) in enumerate(each for each in boxes.items() if each[1])
        ]
        self._data += (sheet.paths(*group, its) for group, its in runs.items() if its)

    def mark(self, name: str, marks: Sequence[Mark], overlaps: Sequence[Box] = ()) -> None:
        """Add diamonds, and boxes that are filled in red."""
        if overlaps:
            red = self.sheet.boxes(
                self._cut(overlaps), RED, in_legend=True, name="overlap", shade=0.7
            )
            self._data.append(red)
        if marks:
            self._data.append(self.sheet.marks(name, "diamond", RED, marks))

    def plot(self) -> Plot:
        """All of it."""
        return self.sheet.plot(self._data, *self._times)

    def _cut(self, boxes: Sequence[Box]) -> np.ndarray:
        """A train that stays for good is drawn until well after the end."""
        start, end = self._times
        array = np.array(boxes)
        array[:, :2] = np.minimum(array[:, :2], 2 * end - start)
        return array


def span(stairways: Sequence[Stairway], start: float) -> tuple[float, float]:
    """The times that some stairways take up, less any standing for good. With none, a minute."""
    times = [time for each in stairways for box in each.boxes for time in box[:2] if time < np.inf]
    first = min(times, default=start)
    return first, max([first + 60, *times])
