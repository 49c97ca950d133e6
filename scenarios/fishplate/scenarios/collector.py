"""Keeping Python's garbage collector out of the way while something large is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For a block or a function that makes many objects, and next to no cycles that it drops.

    The collector would walk them again and again as they grow. Of blocks that overlap, in one
    thread or several, the first to begin ends the pause.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
