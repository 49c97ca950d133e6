"""The files that a script has the gateway write. It replaces only a file of the same kind."""

import gzip
import zlib
from pathlib import Path
from typing import TextIO

from fishplate.client import BadArgument

HEAD_BYTES = 65_536
"""SUMO begins a file with a comment that holds its whole configuration."""


def check_replaceable(path: Path, *marks: bytes) -> None:
    """Refuse a path that cannot be written, or whose file has contents and none of some marks."""
    if path.is_dir() or not path.parent.is_dir():
        raise BadArgument(f"{path} is a folder, or is in no folder that exists")
    if path.is_file():
        try:
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
        except OSError as error:
            raise BadArgument(f"{path}: {error.strerror}") from None
        if head.startswith(b"\x1f\x8b"):
            try:
                head = zlib.decompressobj(31).decompress(head, HEAD_BYTES)
            except zlib.error:
                head = b"damaged"
        if head and not any(mark in head for mark in marks):
            raise BadArgument(f"{path} already exists, and is another kind of file")


def open_text(path: Path) -> TextIO:
    """Open a file for UTF-8, packed if its name says so."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "wt", encoding="utf-8")
    return path.open("w", encoding="utf-8")
