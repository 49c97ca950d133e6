"""What an expectation asks of the fields of an event, a state or a summary."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from fishplate.engine.names import Names
from fishplate.lab.output.summaries import FIGURES
from fishplate.lab.testing import fields
from fishplate.lab.testing.possibilities import Possibilities
from fishplate.scenarios import parse_place
from fishplate.scenarios.errors import ScenarioError, unknown, within
from fishplate.scenarios.units import Distance, Number, plain
from fishplate.scenarios.validation import quantity

ROUNDING = 1e-6
"""Numbers that differ by no more than this are equal."""
NEAR_M = 1.0
"""Off drawings, a train this near a place is at it."""

Record = Mapping[str, Any]


class Range(NamedTuple):
    """The numbers from ``low`` to ``high``, both included."""

    low: float = -math.inf
    high: float = math.inf

    def gap(self, value: Any) -> float:
        """How far outside a value is."""
        if value is None:
            return math.inf
        return float(max(self.low - ROUNDING - value, value - self.high - ROUNDING, 0.0))


class Condition(NamedTuple):
    """A test of one field, or for ``at`` of ``x`` and ``y``."""

    key: str
    gap: Callable[[Record], float]
    """0 if it holds; otherwise the more, the further it is from holding."""
    always: bool = False
    """Whether it holds for every value that the field can have."""
    never: bool = False
    """Whether it holds for none."""

    def actual(self, record: Record) -> str:
        """Show the value that a record has in this condition's field."""
        value = [record["x"], record["y"]] if self.key == "at" else record.get(self.key)
        return f"{self.key} = {show(value)}" if value is not None else f"no {self.key}"


def read_conditions(
    table: Record, known: Collection[str], names: Names, kind: str = ""
) -> tuple[Condition, ...]:
    """A condition for each key of a table, which must be among the ``known`` fields."""
    allowed = [*known, "at", "within"] if "x" in known else known
    conditions = []
    for key, value in table.items():
        if key not in allowed:
            raise ScenarioError(unknown(f"{kind} field".strip(), key, allowed), key=(key,))
        if key == "at":
            conditions.append(Condition(key, _near(table, names)))
        elif key != "within":
            with within(key):
                conditions.append(_condition(key, value, names, kind))
        elif "at" not in table:
            raise ScenarioError("this needs 'at', the place to be near", key=(key,))
    return tuple(conditions)


def read_range(value: Any, unit: type[Number] = Number) -> Range:
    """A number, or ``{min, max}`` with either left out."""
    if not isinstance(value, dict):
        number = _number(value, unit)
        return Range(number, number)
    for key in value.keys() - {"min", "max"}:
        raise ScenarioError(unknown("key", key, ("min", "max")), key=(key,))
    if not value:
        raise ScenarioError("a range needs 'min' or 'max'")
    low, high = (
        _number(value[key], unit) if key in value else limit
        for key, limit in (("min", -math.inf), ("max", math.inf))
    )
    if low > high:
        raise ScenarioError(f"min ({low:g}) is more than max ({high:g})")
    return Range(low, high)


def show(value: Any) -> str:
    """A value much as TOML has it."""
    if isinstance(value, dict):
        return f"{{ {show_pairs(value)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return str(plain(round(value, 6)))
    return f'"{value}"' if isinstance(value, str) else str(value)


def show_pairs(table: Record) -> str:
    """A table's keys and values on one line."""
    return ", ".join(f"{key} = {show(value)}" for key, value in table.items() if value is not None)


def _condition(key: str, value: Any, names: Names, kind: str) -> Condition:
    possible = Possibilities(names.scenario)
    if key in fields.QUANTITIES or key in FIGURES:
        wanted = read_range(value, fields.QUANTITIES.get(key, Number))
        if key in ("time", "due", "until"):
            check_not_before_start(wanted, names.scenario.start)
        least, most = possible.numbers(kind, key)
        return Condition(
            key,
            lambda record: wanted.gap(record.get(key)),
            always=wanted.low <= least <= most <= wanted.high,
            never=least > most or wanted.high < least - ROUNDING or wanted.low > most + ROUNDING,
        )
    holds = _matcher(key, value, names, kind)
    return Condition(
        key,
        lambda record: 0.0 if holds(record.get(key)) else math.inf,
        always=value == "",
        never=not possible.can_be(kind, key, value),
    )


def check_not_before_start(times: Range, start: float) -> None:
    """Refuse a bound before the start, such as one that was meant to count from it."""
    if any(-math.inf < bound < start for bound in times):
        raise ScenarioError(
            f"that is before the run starts, at {start:g} s. "
            "Times are readings of the clock, and do not count from the start"
        )


def _matcher(key: str, value: Any, names: Names, kind: str) -> Callable[[Any], bool]:
    if key in fields.FLAGS:
        if not isinstance(value, bool):
            raise ScenarioError(f"expected true or false, got {show(value):.40}")
        return lambda actual: actual is value
    if key in fields.TRAIN_LISTS:
        listed = isinstance(value, list)
        tests = [names.matcher("train", _text(name)) for name in (value if listed else [value])]
        return lambda actual: (
            all(any(map(test, actual)) for test in tests)
            and (not listed or all(any(test(name) for test in tests) for name in actual))
        )
    if key == "place" and not isinstance(value, str):
        name = parse_place(value, names.scenario).name
        return lambda actual: bool(actual == name)
    text = _text(value)
    if key in fields.PROSE or f"{kind}.{key}" in fields.PROSE:
        return lambda actual: text in (actual or "")
    if key == "disruption" or (key == "command" and text.startswith("disruption ")):
        name = text.removeprefix("disruption ") if key == "command" else text
        Possibilities(names.scenario).require_disruption(name)
    elif key not in fields.WORDS:
        return names.matcher(fields.IDS.get(key, key), text)
    elif text not in fields.WORDS[key]:
        raise ScenarioError(unknown(key, text, fields.WORDS[key]))
    return lambda actual: bool(actual == text)


def _near(table: Record, names: Names) -> Callable[[Record], float]:
    network = names.scenario.network
    with within("at"):
        spots = parse_place(table["at"], names.scenario).spots
    points = [network.geometry.point(spot) for spot in spots]
    reach = quantity(Distance, table.get("within", network.overhang or NEAR_M), "within")

    def gap(record: Record) -> float:
        nearest = min(network.geometry.distance((record["x"], record["y"]), p) for p in points)
        return Range(high=reach).gap(nearest)

    return gap


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ScenarioError(f"expected a string, got {show(value):.40}")
    return value


def _number(value: Any, unit: type[Number]) -> float:
    """Any bare number, or a quantity with its unit. Delays and the like can be negative."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    try:
        if isinstance(value, str) and value.startswith("-") and unit.units:
            return -unit.parse(value[1:])
        return unit.parse(value)
    except ValueError as error:
        raise ScenarioError(str(error)) from None
