"""What the trains of ``parallel_env`` see, as one array with a row for each."""

from collections.abc import Sequence
from math import inf

import numpy as np
from numpy.typing import NDArray

from fishplate.engine import Engine
from fishplate.engine.choices import Choices
from fishplate.engine.timetable import Departure
from fishplate.lab.gym.driving import SIGHT_M, TOP_MPS
from fishplate.scenarios import Scenario

HOUR_S, MOST_WAITS, LONGEST_M, FURTHEST_M = 3600.0, 100.0, 5000.0, 100_000.0

OF_A_TRAIN = {
    "entered": (0.0, 1.0),
    "speed": (0.0, TOP_MPS),
    "authority": (0.0, SIGHT_M),
    "gap": (0.0, SIGHT_M),
    "leader_speed": (0.0, TOP_MPS),
    "delay": (-HOUR_S, HOUR_S),
    "max_speed": (0.0, TOP_MPS),
    "length": (0.0, LONGEST_M),
    "priority": (-100.0, 100.0),
    "waits": (0.0, MOST_WAITS),
    "seconds_waiting": (0.0, HOUR_S),
    "waited_for": (0.0, MOST_WAITS),
    "seconds_waited_for": (0.0, HOUR_S),
}
OF_A_CHOICE = {
    "asked": (0.0, 1.0),
    "time_to_wait": (0.0, HOUR_S),
    "wait": (0.0, HOUR_S),
    "distance": (0.0, SIGHT_M),
    "rival_distance": (0.0, SIGHT_M),
    "detour": (-SIGHT_M, SIGHT_M),
    "passes": (0.0, MOST_WAITS),
    "to_go": (0.0, FURTHEST_M),
    "rival_to_go": (0.0, FURTHEST_M),
}
OBSERVED = OF_A_TRAIN | OF_A_CHOICE | {f"rival_{name}": b for name, b in OF_A_TRAIN.items()}
"""The numbers of a row in order, with their bounds."""
LOW, HIGH = np.array(list(OBSERVED.values()), np.float32).T

_READ = ("speed", "authority", "gap", "leader_speed", "delay")
"""The columns after the first, which frames have."""
_NOBODY = np.array([SIGHT_M * (name == "gap") for name in _READ])
_COLUMN = {name: column for column, name in enumerate(OBSERVED)}
_OWN, _RIVAL = len(OF_A_TRAIN), len(OF_A_TRAIN) + len(OF_A_CHOICE)


class Observer:
    """Observes the trains of some departures, which give the order of the rows."""

    def __init__(self, scenario: Scenario, departures: Sequence[Departure]) -> None:
        self.rows = {each.train: row for row, each in enumerate(departures)}
        self._blank = np.zeros((len(departures), len(OBSERVED)), np.float32)
        specs = {spec.id: spec for spec in scenario.trains}
        for row, each in enumerate(departures):
            spec = specs[each.flow]
            tops = (spec.max_speed, *(vehicle.max_speed for vehicle in spec.vehicles))
            self._blank[row, [_COLUMN[name] for name in ("max_speed", "length", "priority")]] = (
                min((top for top in tops if top is not None), default=TOP_MPS),
                sum(vehicle.length for vehicle in spec.vehicles),
                spec.priority,
            )
        self._blank[:, _COLUMN["gap"]] = SIGHT_M
        self._due = np.array([each.time for each in departures])

    def observe(self, engine: Engine, choices: Choices) -> NDArray[np.float32]:
        """A new array. A train that has yet to enter is as late as it is overdue."""
        now, rows, table = engine.world.time, self.rows, self._blank.copy()
        table[:, _COLUMN["delay"]] = now - self._due
        frame = engine.handlers.get_frame([*_READ, "x", "y"], packed=False, region=None)
        own = [index for index, train in enumerate(frame["ids"]) if train in rows]
        running = np.array([rows[frame["ids"][index]] for index in own], np.intp)
        table[running, _COLUMN["entered"]] = 1.0
        read = np.array([frame[name] for name in _READ]).T[own]
        table[running, 1 : 1 + len(_READ)] = np.where(np.isnan(read), _NOBODY, read)
        for role, count in enumerate(("waits", "waited_for")):
            known = [(pair[role], wait) for pair, wait in choices.waits if pair[role] in rows]
            trains = np.array([rows[train] for train, _ in known], np.intp)
            seconds = [wait for _, wait in known]
            table[:, _COLUMN[count]] = np.bincount(trains, minlength=len(rows))
            table[:, _COLUMN[count] + 1] = np.bincount(trains, seconds, len(rows))

        places = dict(zip(frame["ids"], zip(frame["x"], frame["y"], strict=True), strict=True))
        distance = engine.scenario.network.geometry.distance
        for train, choice in choices.asked.items():
            at = choice.at[0], choice.at[1]
            away = (distance(places[t], at) if t in places else inf for t in (train, choice.rival))
            wait, ahead = choice.wait, (choice.detour or 0.0, choice.passes or 0, *choice.to_go)
            table[rows[train], _OWN:_RIVAL] = 1.0, wait.time - now, wait.seconds, *away, *ahead
            if choice.rival in rows:
                table[rows[train], _RIVAL:] = table[rows[choice.rival], :_OWN]
        return np.clip(table, LOW, HIGH, out=table)
