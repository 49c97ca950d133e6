"""Writing a file so that nobody ever sees half of it."""

import os
from pathlib import Path


def replace_file(path: Path, data: bytes) -> None:
    """Give ``path`` new contents. If that fails, it keeps the old ones."""
    target = path.resolve()
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(data)
        return
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
