"""The arguments that all experiments take: a scenario, a seed, an end time and a controller."""

import os
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from msgspec.structs import replace

from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import Scenario, load

Source = Scenario | str | os.PathLike[str]
"""A loaded scenario, its file, or a bundled name."""

Controller = Callable[..., Mapping[str, Any] | None]
"""Called with a client on a fresh world. In a sweep, it may return figures of its own."""


def loaded(source: Source, *, seed: int | None = None, until: float | None = None) -> Scenario:
    """A scenario, with ``seed`` and ``until`` in place of its own where they are given."""
    scenario = source if isinstance(source, Scenario) else load(source)
    if seed is not None:
        scenario = replace(scenario, seed=checked_seed(seed))
    if until is not None:
        if not scenario.start <= until <= 1e9:
            raise BadArgument(f"until must be from the start, {scenario.start:g} s, to 10⁹ s")
        scenario = replace(scenario, until=float(until))
    return scenario


def title_of(source: object) -> str:
    """What a page calls a scenario: its file's name, if it has one."""
    return os.path.basename(source) if isinstance(source, str | os.PathLike) else "Scenario"


def checked_seed(seed: int) -> int:
    """Return the seed as an int. Raises BadArgument if it is out of range."""
    if not isinstance(seed, Real) or not 0 <= seed < 2**63 or seed != int(seed):
        raise BadArgument("a seed is a whole number from 0 to 2**63 - 1")
    return int(seed)
