"""The values of attributes in SUMO's files."""

import math
from collections.abc import Collection, Mapping
from typing import TypeVar
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import ScenarioError, unknown
from fishplate.track import Point

_T = TypeVar("_T")

LARGEST = 1e9
"""No length, speed, count or time is taken to be greater."""
_TRUE, _FALSE = ("true", "1", "yes", "on", "x", "t"), ("false", "0", "no", "off", "-", "f")


def fault(element: Element, cause: str) -> ScenarioError:
    """An error about an element."""
    name = f' id="{element.get("id")}"' if "id" in element.attrib else ""
    return ScenarioError(f"<{element.tag}{name}>: {cause}")


def text(element: Element, key: str) -> str:
    """An attribute that must be there."""
    if not (value := element.get(key)):
        raise fault(element, f"it has no {key}")
    return value


def lookup(known: Mapping[str, _T], element: Element, key: str, default: str = "") -> _T:
    """What an attribute refers to."""
    name = element.get(key, default)
    if name not in known:
        raise fault(element, unknown(key, name, known))
    return known[name]


def number(element: Element, key: str, default: float | None = None, low: float = 0.0) -> float:
    """A number, or a time as ``[[D:]H:M:]S``. With no default the attribute must be there."""
    if default is not None and element.get(key) is None:
        return default
    written = text(element, key)
    try:
        value = _seconds(written) if ":" in written else float(written) + 0.0  # never -0.0
    except ValueError:
        value = math.nan
    if not low <= value <= LARGEST:
        wanted = f"a number from {low:g} to {LARGEST:g}"
        raise fault(element, f"{key} is {element.attrib[key][:60]!r}, not {wanted}")
    return value


def time(element: Element, key: str) -> float | None:
    """A time that may be left out, for which SUMO also writes −1."""
    seconds = number(element, key, -1.0, low=-1.0)
    return seconds if seconds >= 0 else None


def word(element: Element, key: str, words: Collection[str]) -> str | None:
    """An attribute that is one of some words. None if it is absent, or is to be a number."""
    written = element.get(key, "")
    if not written[:1].isalpha():
        return None
    if written not in words:
        raise fault(element, unknown(key, written, words))
    return written


def _seconds(written: str) -> float:
    parts = [float(part) for part in reversed(written.split(":"))]
    seconds = sum(n * unit for n, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
    return seconds if len(parts) in (3, 4) else math.nan


def flag(element: Element, key: str, *, default: bool) -> bool:
    """An attribute that is true or false."""
    written = element.get(key, str(default)).lower()
    if written not in _TRUE + _FALSE:
        raise fault(element, f"{key} is {element.attrib[key][:60]!r}, not true or false")
    return written in _TRUE


def parameters(element: Element) -> dict[str, str]:
    """An element's ``<param>``s."""
    return {text(each, "key"): each.get("value", "") for each in element.findall("param")}


def numbers(element: Element, key: str) -> list[float]:
    """A list of numbers that must be there."""
    words = text(element, key).replace(",", " ").split() or [""]
    return [number(Element(element.tag, element.attrib, **{key: each}), key) for each in words]


def positive(element: Element, key: str, default: float | None = None) -> float:
    """A number that is more than nothing."""
    return number(element, key, default, low=1e-3)


def position(element: Element, key: str, length: float, default: float) -> float:
    """Metres along a lane. A negative position counts back from its end."""
    metres = number(element, key, default, low=-LARGEST)
    return min(max(metres + length if metres < 0 else metres, 0.0), length)


def points(element: Element, key: str, least: int = 1) -> list[tuple[Point, float]]:
    """A list of points, each with its height."""
    found = []
    try:
        for point in text(element, key).split():
            x, y, z, *_ = *map(float, point.split(",")), 0.0
            if not (abs(x) <= LARGEST and abs(y) <= LARGEST and abs(z) <= LARGEST):
                raise ValueError
            found.append(((x, y), z))
    except ValueError:
        found = []
    if len(found) < least:
        raise fault(element, f"its {key} is not {least} or more points x,y")
    return found
