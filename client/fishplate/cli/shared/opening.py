"""Opening the world that a command keeps for as long as it runs."""

import gc
from collections.abc import Callable

from fishplate.engine import Engine
from fishplate.lab.worlds.opening import Start, open_engine
from fishplate.scenarios import Findings
from fishplate.scenarios.collector import collector_paused


@collector_paused()
def open_to_stay(
    start: Start, seed: int | None, on_read: Callable[[Findings], None] | None = None
) -> Engine:
    """As ``open_engine``, but the garbage collector never walks what has been made so far."""
    engine = open_engine(start, seed, on_read)
    gc.freeze()
    return engine
