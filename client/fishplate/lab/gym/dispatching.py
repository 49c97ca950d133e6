"""Dispatching: deciding which train goes first, by holding signals at red."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiBinary
from numpy.typing import NDArray

from fishplate.engine.timetable import Departure, departures
from fishplate.lab.gym.driving import SIGHT_M, TOP_MPS
from fishplate.lab.gym.episodes import RailwayEnv
from fishplate.lab.worlds.settings import Source
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.replies import Event

JUNCTION = Path(__file__).with_name("junction.toml")

OBSERVED = {
    "held": (0.0, 1.0),
    "green": (0.0, 1.0),
    "approached": (0.0, 1.0),
    "distance": (0.0, SIGHT_M),
    "speed": (0.0, TOP_MPS),
    "max_speed": (0.0, TOP_MPS),
    "delay": (-3600.0, 3600.0),
}
"""The numbers in each signal's row, with their bounds. The last four are of the nearest train."""


class DispatchingEnv(RailwayEnv[NDArray[np.int8]]):
    """The action has a 1 for each of ``signals`` to hold at red. The interlocking keeps all safe.

    Each minute costs 1 for each train that is on the network or overdue to enter, and each minute
    late at a timed stop costs ``delay_cost``. An episode ends when all trains have left.
    """

    def __init__(
        self,
        scenario: Source = JUNCTION,
        signals: Sequence[str] | None = None,
        *,
        seeds: int | Sequence[int] | None = None,
        step_seconds: float = 10.0,
        episode_seconds: float = 7200.0,
        delay_cost: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(scenario, seeds, step_seconds, episode_seconds, render_mode)
        if signals is None:
            every = self.sim.get_network()["signals"]
            signals = [each["id"] for each in [s for s in every if not s["generated"]] or every]
        self.signals = [self.sim.get_signal(signal)["id"] for signal in signals]
        if not self.signals or len(set(self.signals)) < len(self.signals):
            raise BadArgument("dispatching needs at least one signal, and each only once")
        self.delay_cost = delay_cost
        self.action_space = MultiBinary(len(self.signals))
        bounds = np.array([list(OBSERVED.values())] * len(self.signals), np.float32)
        self.observation_space = Box(bounds[..., 0], bounds[..., 1])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_timetable": None}

    def _begin(self) -> None:
        self._timetable: Iterator[Departure] | None = None
        """The departures after ``_next_due``. It cannot be copied, so it is made when needed."""
        self._departures_taken = 0
        self._next_due = self._next_departure()
        self._charged: set[str] = set()
        """The trains that have been due and have not gone."""

    def _next_departure(self) -> Departure | None:
        if self._timetable is None:
            self._timetable = islice(departures(self.scenario), self._departures_taken, None)
        self._departures_taken += 1
        return next(self._timetable, None)

    def _act(self, action: NDArray[np.int8]) -> None:
        wanted = np.asarray(action)
        if wanted.shape != (len(self.signals),) or not {*wanted.tolist()} <= {0, 1}:
            raise BadArgument(f"an action is a 0 or 1 for each of {len(self.signals)} signals")
        for signal, hold in zip(self.signals, wanted.tolist(), strict=True):
            if hold != self._engine.handlers.get_signal(signal)["held"]:
                self._engine.call("setSignal", signal, "red" if hold else "auto")

    def _reward(self, start: float, events: list[Event]) -> tuple[float, bool]:
        end = self._time
        seconds = len(self._charged) * (end - start)
        while self._next_due is not None and self._next_due.time <= end:
            self._charged.add(self._next_due.train)
            seconds += end - self._next_due.time
            self._next_due = self._next_departure()
        for event in events:
            gone = {"leave": event.get("train"), "couple": event.get("other")}.get(event["kind"])
            if gone in self._charged:
                self._charged.remove(gone)
                seconds -= end - event["time"]
            elif event["kind"] == "arrive":
                seconds += self.delay_cost * max(event.get("delay", 0.0), 0.0)
        return -seconds / 60, not self._charged and self._next_due is None

    def _observe(self) -> list[list[Any]]:
        handlers = self._engine.handlers
        nearest = dict.fromkeys(self.signals, (np.inf, 0.0, 0.0, 0.0))
        for train in map(handlers.get_train, handlers.get_trains()):
            top = TOP_MPS if train["max_speed"] is None else train["max_speed"]
            figures = train["speed"], top, train["delay"]
            for ahead in train["ahead"]:
                if (signal := ahead.get("id")) in nearest and ahead["distance"] <= SIGHT_M:
                    nearest[signal] = min(nearest[signal], (ahead["distance"], *figures))
        return [
            [state["held"], state["aspect"] != "red", train[0] < np.inf, *train]
            for state, train in zip(
                map(handlers.get_signal, nearest), nearest.values(), strict=True
            )
        ]
