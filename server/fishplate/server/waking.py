"""How plain code wakes a task."""

import math

import trio


class Bell:
    """One task waits for it. A ring while that task is busy ends its next wait at once."""

    def __init__(self) -> None:
        self._rung = trio.Event()

    def ring(self) -> None:
        """Wake the task."""
        self._rung.set()

    async def wait(self, timeout: float = math.inf) -> None:
        """Sleep until the bell rings, or for ``timeout`` seconds."""
        if timeout == math.inf:
            await self._rung.wait()
        else:
            with trio.move_on_after(max(timeout, 0)):
                await self._rung.wait()
        if self._rung.is_set():
            self._rung = trio.Event()
