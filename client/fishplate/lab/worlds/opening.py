"""Making an engine from a scenario, a snapshot, a file or a bundled name."""

import os
from collections.abc import Callable
from pathlib import Path

from fishplate.engine import SNAPSHOT_MARK, Engine
from fishplate.engine.faults import REFUSALS
from fishplate.lab.worlds.settings import checked_seed
from fishplate.protocol.errors import error_for
from fishplate.scenarios import Findings, Scenario, ScenarioError, read

Start = Scenario | bytes | str | os.PathLike[str]
"""A loaded scenario, a snapshot, the file of either, or a bundled scenario's name."""


def open_engine(
    start: Start, seed: int | None = None, on_read: Callable[[Findings], None] | None = None
) -> Engine:
    """An engine at the start of a scenario, or where a snapshot was taken.

    ``on_read`` is told what was read, guessed and left out of a file.
    Raises FishplateError for bad input, naming the file.
    """
    named = "" if isinstance(start, Scenario | bytes) else f"{os.fspath(start)}: "
    try:
        if not isinstance(start, Scenario | bytes):
            if _is_snapshot(start):
                start = Path(start).read_bytes()
            else:
                start, findings = read(start)
                if on_read:
                    on_read(findings)
        return Engine(start, None if seed is None else checked_seed(seed))
    except REFUSALS as error:
        located = isinstance(error, ScenarioError) and error.file
        raise error_for(error.code, f"{'' if located else named}{error}") from None


def _is_snapshot(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(SNAPSHOT_MARK)) == SNAPSHOT_MARK
