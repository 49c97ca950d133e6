"""Keeping the pauses of Python's garbage collector short. No client is served during one."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fishplate.engine import Engine

YOUNG = 10_000
"""New objects to a collection. Two such batches are walked together in under 20 ms."""
_NEVER = 2**30


@contextmanager
def short_collections(engine: Engine) -> Iterator[None]:
    """Walk only young objects, unless the world has been replaced or memory has doubled.

    Python would walk them all whenever they grow by a quarter. But a world that grows is in use,
    and it is one that has been replaced that is garbage. The setting is the whole process's.
    """
    blocks, loads = sys.getallocatedblocks(), engine.loads

    def choose_the_next(phase: str, done: dict[str, int]) -> None:
        nonlocal blocks, loads
        if phase == "stop" and done["generation"]:
            if done["generation"] == 2:
                blocks, loads = sys.getallocatedblocks(), engine.loads
            worth_it = engine.loads != loads or sys.getallocatedblocks() > 2 * blocks
            gc.set_threshold(YOUNG, 0, 0 if worth_it else _NEVER)

    usual = gc.get_threshold()
    gc.set_threshold(YOUNG, 0, _NEVER)
    gc.callbacks.append(choose_the_next)
    try:
        yield
    finally:
        gc.callbacks.remove(choose_the_next)
        gc.set_threshold(*usual)
