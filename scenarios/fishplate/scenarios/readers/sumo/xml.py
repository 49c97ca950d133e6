"""SUMO's XML files, plain or gzipped, and the values in them."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from fishplate.scenarios.errors import ScenarioError
from fishplate.scenarios.readers.limits import check_unpacked
from fishplate.track import Point

LARGEST = 1e9
"""No length, speed, count or time is taken to be greater."""


class _Gunzipped(gzip.GzipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._packed = path.stat().st_size

    def read(self, size: int | None = -1) -> bytes:
        check_unpacked(self.name, self._packed, self.tell())
        return super().read(size)


@contextmanager
def elements(path: Path, *roots: str) -> Iterator[Iterator[Element]]:
    """The children of a file's root, one at a time. Errors in the block name the file."""
    try:
        with _Gunzipped(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield _children(iterparse(stream, ("start", "end")), roots)
    except ScenarioError as error:
        error.file = error.file or str(path)
        raise
    except ParseError as error:
        line, column = error.position
        cause = f"not well-formed XML: {str(error).rpartition(':')[0]}"
        raise ScenarioError(cause, file=path, line=line, column=column + 1) from None
    except DefusedXmlException:
        raise ScenarioError("XML entity declarations are not accepted", file=path) from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ScenarioError(f"cannot be unpacked: {error}", file=path) from None


def _children(events: Iterator[tuple[str, Element]], roots: tuple[str, ...]) -> Iterator[Element]:
    try:
        _, root = next(events)
    except (LookupError, ValueError) as error:
        if isinstance(error, DefusedXmlException):
            raise
        raise ScenarioError(f"not readable as XML: {error}") from None
    if root.tag not in roots:
        hint = "; name an OpenStreetMap file *.osm" if root.tag == "osm" else ""
        raise ScenarioError(f"expected SUMO's <{roots[0]}>, but this is <{root.tag[:60]}>{hint}")
    depth = 0
    for event, element in events:
        depth += 1 if event == "start" else -1
        if event == "end" and depth == 0:
            yield element
            root.clear()


def fault(element: Element, cause: str) -> ScenarioError:
    """An error about an element."""
    name = f' id="{element.get("id")}"' if "id" in element.attrib else ""
    return ScenarioError(f"<{element.tag}{name}>: {cause}")


def text(element: Element, key: str) -> str:
    """An attribute that must be there."""
    if not element.get(key):
        raise fault(element, f"it has no {key}")
    return element.attrib[key]


def number(element: Element, key: str, default: float | None = None, low: float = 0.0) -> float:
    """A number, or a time as ``[[D:]H:M:]S``. With no default the attribute must be there."""
    if default is not None and key not in element.attrib:
        return default
    try:
        parts = [float(part) for part in reversed(text(element, key).split(":"))]
        value = sum(n * unit for n, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
    except ValueError:
        parts, value = [], math.nan
    if len(parts) not in (1, 3, 4) or not low <= value <= LARGEST:
        wanted = f"a number from {low:g} to {LARGEST:g}"
        raise fault(element, f"{key} is {element.attrib[key][:60]!r}, not {wanted}")
    return value


def positive(element: Element, key: str, default: float | None = None) -> float:
    """A number that is more than nothing."""
    return number(element, key, default, low=1e-3)


def position(element: Element, key: str, length: float, default: float) -> float:
    """Metres along a lane. A negative position counts back from its end."""
    metres = number(element, key, default, low=-LARGEST)
    return min(max(metres + length if metres < 0 else metres, 0.0), length)


def shape(element: Element) -> list[tuple[Point, float]]:
    """The points of a shape, each with its height."""
    points = []
    try:
        for point in text(element, "shape").split():
            x, y, z, *_ = *map(float, point.split(",")), 0.0
            if not all(abs(value) <= LARGEST for value in (x, y, z)):
                raise ValueError
            points.append(((x, y), z))
    except ValueError:
        points = []
    if len(points) < 2:
        raise fault(element, "its shape is not two or more points x,y")
    return points
