"""What a run of a scenario can report at all, by which expectations that cannot fail are found."""

import math
from functools import cached_property
from typing import Any

from fishplate.engine.timetable import all_orders
from fishplate.scenarios.errors import ScenarioError, unknown
from fishplate.scenarios.model import Drive, Scenario, Wait

_SIGNED = ("x", "y", "accel", "gradient", "delay")
_NOT_STANDING = ("running", "accelerating", "braking", "speed_limit", "not_due")
_NEVER_THE_REASON = {"halt": (*_NOT_STANDING, "deadlock"), "long_wait": _NOT_STANDING}
_OF_PEOPLE = ("board", "alight", "person_depart", "person_arrive", "person_stranded", "left_behind")

NOTHING = (math.inf, -math.inf)


class Possibilities:
    """The events, and the values of their fields, that a scenario does not rule out."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._commands = {command.do for command in scenario.commands}

    def why_never(self, kind: str) -> str | None:
        """What the scenario lacks for a kind of event ever to happen, if anything."""
        scenario = self._scenario
        if kind in _OF_PEOPLE and not (scenario.persons or "addPerson" in self._commands):
            return "people"
        if kind == "sign" and not (scenario.signs or "addSign" in self._commands):
            return "signs"
        if kind == "barrier" and not scenario.footpaths:
            return "level crossings"
        if kind.startswith("connection") and not scenario.connections:
            return "connections"
        if kind.startswith("disruption") and not (scenario.disruptions or self._added_disruptions):
            return "disruptions"
        return None

    def require_disruption(self, name: str) -> None:
        """Raise ScenarioError unless a disruption can have an id.

        One that a command adds with no id is called after its kind, with some number.
        """
        added = self._added_disruptions
        ids = [each.id for each in self._scenario.disruptions]
        ids += [table["id"] for table in added if "id" in table]
        unnamed = {table["kind"] for table in added if "id" not in table}
        if name not in ids and name.rstrip("0123456789") not in unnamed - {name}:
            raise ScenarioError(unknown("disruption", name, ids))

    def numbers(self, kind: str, field: str) -> tuple[float, float]:
        """The least and the most that a field of an event, a state or the summary can be."""
        scenario = self._scenario
        if field == "time":
            return scenario.start, math.inf if scenario.until is None else scenario.until
        if field in ("due", "delay", "max_delay") and not self._has_times:
            return (0, 0) if kind in ("train", "summary") else NOTHING
        if field in ("punctuality", "mean_delay") and not self._has_times:
            return NOTHING
        if field == "punctuality":
            return 0, 1
        if field == "heading":
            return 0, 360
        return -math.inf if field in _SIGNED else 0, math.inf

    def can_be(self, kind: str, field: str, word: str) -> bool:
        """Whether a field that is one of a few words can be this one, in this kind of record."""
        return field != "reason" or word not in _NEVER_THE_REASON.get(kind, ())

    @cached_property
    def _added_disruptions(self) -> list[dict[str, Any]]:
        return [each.args[0] for each in self._scenario.commands if each.do == "addDisruption"]

    @cached_property
    def _has_times(self) -> bool:
        """Whether any train can be due anywhere, and so be late."""
        return not self._commands.isdisjoint(("addTrain", "setProgram")) or any(
            (isinstance(order, Drive) and order.due is not None)
            or (isinstance(order, Wait) and order.until is not None)
            for order in all_orders(self._scenario)
        )
