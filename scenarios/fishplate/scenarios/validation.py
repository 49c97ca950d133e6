"""Checking plain data against the shape that it should have, and saying where it differs.

msgspec does the checking. Its errors are only English text, with no key or cause to read from them,
so once it has refused something ``mismatch`` finds the place from the shape's own description.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from fishplate.scenarios.errors import ScenarioError
from fishplate.scenarios.units import Number

T = TypeVar("T")


def validate(data: Any, shape: type[T]) -> T:
    """``data`` as a ``shape``, with its quantities in SI."""
    try:
        return msgspec.convert(data, shape, dec_hook=lambda kind, value: kind.parse(value))
    except msgspec.ValidationError as error:
        from fishplate.scenarios.mismatch import raise_first_mismatch

        raise_first_mismatch(data, shape)
        raise ScenarioError(str(error)) from None
    except RecursionError:
        raise ScenarioError("the tables are nested too deeply") from None


def quantity(kind: type[Number], value: Any, key: str) -> float:
    """The value of a key whose kind of quantity depends on other keys."""
    try:
        return kind.parse(value)
    except ValueError as error:
        raise ScenarioError(str(error), key=(key,)) from None


def require_unique(
    table: str, ids: Iterable[str | None], taken: Iterable[str | None] = (), what: str = ""
) -> None:
    """Refuse the second of two tables with one id. ``what`` they make may have another name."""
    seen = set(taken)
    for index, name in enumerate(ids):
        if name is not None and name in seen:
            cause = f"there is already a {what or table} {name!r}"
            raise ScenarioError(cause, key=(table, index, "id"))
        seen.add(name)
