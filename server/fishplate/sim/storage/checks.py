"""Refusing a snapshot that no run could have made, and that would keep a world busy for ever."""

from collections.abc import Iterable

from fishplate.scenarios.model import MAX_FLOW, Disruption, PersonSpec, Scenario, TrainSpec
from fishplate.scenarios.units import Headway, Rate


def check_rates(
    scenario: Scenario, flows: Iterable[TrainSpec | PersonSpec], disruptions: Iterable[Disruption]
) -> None:
    """Raise ValueError if something recurs more often than loading a scenario allows."""
    specs: list[TrainSpec | PersonSpec] = [*scenario.trains, *scenario.persons, *flows]
    for spec in specs:
        if spec.every is not None and not Headway.low <= spec.every <= Headway.high:
            raise ValueError(f"the flow {spec.id!r} comes every {spec.every:g} s")
        if not 0 <= (spec.count or 0) <= MAX_FLOW:
            raise ValueError(f"the flow {spec.id!r} has a count of {spec.count}")
    for each in (*scenario.disruptions, *disruptions):
        if each.rate is not None and not 0 <= each.rate <= Rate.high:
            raise ValueError(f"the disruption {each.id!r} happens {each.rate:g} times an hour")
