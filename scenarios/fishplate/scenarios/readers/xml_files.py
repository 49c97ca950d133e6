"""XML files, plain or gzipped, read one element at a time."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError, iterparse

from fishplate.scenarios.errors import ScenarioError
from fishplate.scenarios.readers.limits import check_unpacked


class _Gunzipped(gzip.GzipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._packed = path.stat().st_size

    def read(self, size: int | None = -1) -> bytes:
        check_unpacked(self.name, self._packed, self.tell())
        return super().read(size)


@contextmanager
def unpacked(path: Path) -> Iterator[BinaryIO | gzip.GzipFile]:
    """The bytes of a file that may be gzipped. Errors in the block name the file."""
    try:
        with _Gunzipped(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except ScenarioError as error:
        error.file = error.file or str(path)
        raise
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ScenarioError(f"cannot be unpacked: {error}", file=path) from None


@contextmanager
def elements(path: Path, *roots: str, any_but: Collection[str] = ()) -> Iterator[Iterator[Element]]:
    """The children of a file's root, without their namespace. Errors name the file.

    The root is one of ``roots``, or if ``any_but`` is given, anything that is not among those.
    """
    from defusedxml import DefusedXmlException  # an extra, which writing orders does not need
    from defusedxml.ElementTree import iterparse as guarded

    try:
        with unpacked(path) as stream:
            events = guarded(stream, ("start", "end"))
            root = _root(events)
            tag = _local(root.tag)
            if tag in any_but if any_but else tag not in roots:
                hint = "; name an OpenStreetMap file *.osm" if tag == "osm" else ""
                raise ScenarioError(f"expected <{roots[0]}>, but this is <{tag[:60]}>{hint}")
            if path.is_file():  # entities are declared before the root, so the C parser is now safe
                stream.seek(0)
                events = iterparse(stream, ("start", "end"))
                root = _root(events)
            yield _children(root, events)
    except ParseError as error:
        line, column = error.position
        cause = f"not well-formed XML: {str(error).rpartition(':')[0]}"
        raise ScenarioError(cause, file=path, line=line, column=column + 1) from None
    except DefusedXmlException:
        raise ScenarioError("XML entity declarations are not accepted", file=path) from None


def _root(events: Iterator[tuple[str, Element]]) -> Element:
    from defusedxml import DefusedXmlException

    try:
        _, root = next(events)
    except (LookupError, ValueError) as error:
        if isinstance(error, DefusedXmlException):
            raise
        raise ScenarioError(f"not readable as XML: {error}") from None
    return root


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _children(root: Element, events: Iterator[tuple[str, Element]]) -> Iterator[Element]:
    depth = 0
    for event, element in events:
        depth += 1 if event == "start" else -1
        if event == "end" and depth == 0:
            for each in element.iter() if element.tag.startswith("{") else ():
                each.tag = _local(each.tag)
            yield element
            root.clear()
