"""Naming a file for what it holds, and writing it so that nobody ever sees half of it."""

import os
from contextlib import suppress
from pathlib import Path

from fishplate.protocol.errors import BadArgument


def check_page_name(path: Path) -> None:
    """Refuse a name for an HTML page that would pass it off as something else."""
    if path.suffix[1:].isalpha() and path.suffix.lower() not in (".html", ".htm"):
        advice = ". For a PDF, print it from a browser" if path.suffix.lower() == ".pdf" else ""
        raise BadArgument(f"{path}: the page is HTML, so its name must end in .html{advice}")


def replace_file(path: Path, data: bytes) -> None:
    """Give ``path`` new contents. If that fails, it keeps the old ones."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
        else:
            draft.write_bytes(data)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
