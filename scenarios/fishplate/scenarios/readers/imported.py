"""What a reader makes of a file: the parts of a scenario, as model values."""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from fishplate.scenarios.model import (
    Footpath,
    GradientModel,
    Preset,
    SignalSpec,
    Station,
    SwitchSpec,
    TimedCommand,
    TrainSpec,
    Vehicle,
)
from fishplate.track import Junction, Layout


class Route(NamedTuple):
    """A line of a timetable. Either of its names may be empty."""

    id: str
    short_name: str
    long_name: str
    mode: str


class TripRun(NamedTuple):
    """The train or flow that runs a trip, and the booked times of the trip's start and end."""

    train: str
    start: float = -math.inf
    end: float = math.inf


class Imported(Struct, frozen=True):
    """A layout and what came with it. A scenario file's own tables go on top."""

    layout: Layout
    switches: tuple[SwitchSpec, ...] = ()
    signals: tuple[SignalSpec, ...] = ()
    stations: tuple[Station, ...] = ()
    footpaths: tuple[Footpath, ...] = ()
    trains: tuple[TrainSpec, ...] = ()
    stock: dict[str, tuple[Vehicle, ...]] = {}
    start: float | None = None
    until: float | None = None
    seed: int | None = None
    block_length: float | None = None
    track_modes: tuple[str, ...] = ()
    """By track, where the source tells kinds of railway apart."""
    gradient: GradientModel = "mean"
    """How the source's own program has a train feel gradients, where results are compared."""
    date: datetime.date | None = None
    trips: Mapping[str, tuple[TripRun, ...]] = {}
    """By a timetable's own id for a trip, each time that it is run."""
    routes: tuple[Route, ...] = ()
    """All the rail routes of a timetable, whether or not they run."""
    preset: Preset = "ideal"
    turnouts: Mapping[int, float] = {}
    """By end, the limit of each leg of a switch for which none is to be guessed."""
    commands: tuple[TimedCommand, ...] = ()
    """Each is due no later than the trains that it names."""


class Request(Struct, frozen=True):
    """What a scenario asks of a timetable."""

    stated: Callable[[Route], Mapping[str, Any]]
    """For a route, the ``TrainSpec`` fields that the scenario sets, always with ``vehicles``."""
    date: datetime.date | None = None
    """None for the first of the busiest days."""
    last_date: datetime.date | None = None
    start: float | None = None
    """When the clock starts, if the scenario says."""
    link: bool = False


class Names:
    """Hands out ids that are unique: ``A``, then ``A (2)`` and so on."""

    def __init__(self, taken: Iterable[str] = (), pattern: str = "{} ({})") -> None:
        self._uses = dict.fromkeys(taken, 1)
        self._pattern = pattern

    def take(self, wanted: str) -> str:
        """``wanted`` if it is free, else the next numbered form of it."""
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = self._pattern.format(wanted, self._uses[wanted])
        self._uses[name] = 1
        return name


def named_switches(junction: Junction, name: str, names: Names) -> list[SwitchSpec]:
    """A junction's switches, named after it. A slip has several."""
    legs = Counter(end for pair in junction.passes for end in pair)
    return [SwitchSpec(end, names.take(name)) for end in junction.ends if legs[end] > 1]
