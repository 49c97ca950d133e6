"""Doing the slow part of a command on a thread, while the server serves the other clients."""

from collections.abc import Callable
from typing import Any

import trio
from msgspec import Raw

from fishplate.engine import Engine
from fishplate.engine.jobs import Job
from fishplate.protocol.messages import encode
from fishplate.server.timekeeper import Timekeeper

THREADS = 4
SWITCH_INTERVAL_S = 0.0005
"""For ``sys.setswitchinterval``. The server waits this long for a thread after each system call.

It must be less than the server's slice of work, or a busy server would starve the threads.
"""

_PLANNING_WORK = 200_000
_TRACKS_AN_ORDER = 500
"""Planning an order costs as much as searching the network, plus this many tracks."""
_NESTED = ("via", "moves", "program")


class Workers:
    """Runs jobs for all of a server's clients."""

    def __init__(self, timekeeper: Timekeeper) -> None:
        self._timekeeper = timekeeper
        self._threads = trio.CapacityLimiter(THREADS)

    async def do(self, make_job: Callable[[], Job]) -> Callable[[], Any]:
        """Do a job's work. Return a function, to call at once, that finishes it or raises.

        At first everyone else goes on as usual. If they change what the work depends on, it is
        done again, from warm caches, while the clock and their changes wait. Reads never wait.
        """
        finish = await self._attempt(make_job)
        while finish is None:
            async with self._timekeeper.holding():
                finish = await self._attempt(make_job)
        return finish

    async def _attempt(self, make_job: Callable[[], Job]) -> Callable[[], Any] | None:
        """Like ``do``, but None if the work was stale when it ended."""
        job = None
        try:
            job = make_job()
            result = await trio.to_thread.run_sync(
                job.work, abandon_on_cancel=True, limiter=self._threads
            )
        except Exception as error:
            return None if job and job.is_stale() else _raising(error)
        return None if job.is_stale() else lambda: job.finish(result)


def describing_network(engine: Engine) -> Job:
    """``getNetwork`` as a job. All that it reads of the running world is covered by a revision."""

    def version() -> tuple[int, int]:
        frame = engine.handlers.get_frame(["revision"], packed=False, region=None)
        return engine.loads, frame["revision"]

    describe, before = engine.handlers.get_network, version()
    return Job(lambda: _in_pieces(describe()), is_stale=lambda: version() != before)


def takes_long_to_plan(program: Any, engine: Engine) -> bool:
    """Whether planning a program, as sent, may keep the server busy for over 40 ms or so."""
    return (
        _orders(program) * (len(engine.scenario.layout.tracks) + _TRACKS_AN_ORDER) > _PLANNING_WORK
    )


def _in_pieces(answer: dict[str, Any]) -> Raw:
    """Encode and free the lists of an answer item by item, since neither lets other threads run."""
    for key in answer:
        if isinstance(answer[key], list):
            items = answer[key] = answer[key][:]
            for index, item in enumerate(items):
                items[index] = Raw(encode(item))
    return Raw(encode(answer))


def _orders(value: Any) -> int:
    """Count orders, with the moves, programs and ``via`` places inside them."""
    if not isinstance(value, list):
        return 0
    inner = (each.get(key) for each in value if isinstance(each, dict) for key in _NESTED)
    return len(value) + sum(map(_orders, inner))


def _raising(error: Exception) -> Callable[[], Any]:
    def finish() -> Any:
        raise error

    return finish
