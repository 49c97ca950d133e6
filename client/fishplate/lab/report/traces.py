"""Each train's samples, as arrays to draw from."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fishplate.lab.results import Results
from fishplate.lab.tables import Row
from fishplate.scenarios import Scenario

Floats = NDArray[np.float64]

COLOURS = (
    *("#0b66c3", "#d1495b", "#1b9e77", "#e08e0b", "#7b52ab"),
    *("#00a6b8", "#8c564b", "#d465b0", "#6b8e23", "#56616d"),
)


@dataclass(frozen=True)
class Trace:
    """One train's samples and arrivals, in time order."""

    train: str
    flow: str
    legend: str
    """What its colour stands for: the train itself, or among many trains its flow."""
    colour: str
    stops: list[Row]
    time: Floats
    odometer: Floats
    speed: Floats
    points: Floats
    """Metres east and north."""
    headings: Floats
    """Unit vectors."""
    held_to: Floats
    """What its odometer would read at the end of its authority."""
    held_from: Floats
    """The same for the start of the section that its tail is in."""

    @property
    def moves(self) -> bool:
        """Whether it goes anywhere."""
        return bool(self.odometer[-1] > self.odometer[0])


def traces_of(results: Results, scenario: Scenario) -> list[Trace]:
    """Those of the trains that were sampled, in the order in which they entered."""
    samples = results.trajectories
    indexes: dict[str, list[int]] = defaultdict(list)
    for index, train in enumerate(samples["train"]):
        indexes[train].append(index)
    stops: dict[str, list[Row]] = defaultdict(list)
    for stop in results.stops:
        stops[stop["train"]].append(stop)
    columns = {name: np.array(samples[name], float) for name in samples.columns if name != "train"}
    scale = np.array(scenario.network.geometry.scale)
    colours: dict[str, str] = {}
    few = len(indexes) <= len(COLOURS)
    traces = []
    for row in results.trains:
        name, flow = row["train"], row["flow"] or row["train"].partition("/")[0]
        if own := indexes.pop(name, None):
            legend = name if few else flow
            colour = colours.setdefault(legend, COLOURS[len(colours) % len(COLOURS)])
            data = _with_stops({key: c[own] for key, c in columns.items()}, stops[name], row)
            angles = np.radians(data["heading"])
            traces.append(
                Trace(
                    *(name, flow, legend, colour, stops[name]),
                    *(data["time"], data["odometer"], data["speed"]),
                    points=np.column_stack([data["x"], data["y"]]) * scale,
                    headings=np.column_stack([np.sin(angles), np.cos(angles)]),
                    held_to=np.maximum(data["held_to"], data["odometer"]),
                    held_from=data["held_from"],
                )
            )
    return traces


def _with_stops(data: dict[str, Floats], stops: list[Row], train: Row) -> dict[str, Floats]:
    """Samples, with the exact points at which the train entered and arrived among them."""
    data["held_to"] = data["odometer"] + data["authority"]
    data["held_from"] = data["odometer"] - data["held_behind"]
    exact = [
        (
            train["entered"] if s["arrival"] is None else s["arrival"],
            s["distance"],
            s["x"],
            s["y"],
            0,
        )
        for s in stops
        if s["distance"] is not None and s["x"] is not None
    ]
    if not exact:
        return data
    known = dict(zip(("time", "odometer", "x", "y", "speed"), np.array(exact).T, strict=True))
    before = np.searchsorted(data["time"], known["time"])
    like = np.maximum(before - 1, 0)
    return {key: np.insert(c, before, known.get(key, c[like])) for key, c in data.items()}
