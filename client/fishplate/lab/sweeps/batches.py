# mypy: disable-error-code="no-untyped-call"
"""Sending runs to a cluster's workers, in batches large enough to outweigh Dask's overhead."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from distributed import Client, Future, KilledWorker

from fishplate.lab.sweeps import controllers
from fishplate.lab.sweeps.runs import Detail, Done, Run, run_batch
from fishplate.lab.worlds.settings import Controller
from fishplate.protocol import VERSION
from fishplate.protocol.errors import BadState, Disconnected

BATCH_S = 0.3
"""How long a batch should take. That is also about what an interruption costs each worker."""
BATCHES_A_THREAD = 3
COUNT_EVERY_S = 1.0
INLINE_BYTES = 50_000
"""A scenario larger than this is sent once, and not with each batch."""


class BatchRunner:
    """Keeps every worker busy until all runs are done.

    Dask gives a lost worker's batches to others. If it gives up on one, each of its runs is tried
    alone at the end, so that only a run that itself kills its worker fails.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        controller: Controller | None,
        details: Sequence[Detail],
        finish: Callable[[Run, Done], None],
        tell: Callable[[str], None],
    ) -> None:
        self._waiting, self._to_try_alone = deque(runs), deque[Run]()
        self._controller, self._details = controllers.pickled(controller), details
        self._finish, self._tell = finish, tell
        self._submitted: dict[Future[Any], list[Run]] = {}
        self._done: SimpleQueue[Future[Any]] = SimpleQueue()
        self._sent: dict[bytes, Future[bytes]] = {}
        self._size = 1
        self._alone: Future[Any] | None = None

    def run_all(self, client: Client) -> None:
        """Return when every run has been given to ``finish``."""
        threads, counted = 0, -COUNT_EVERY_S
        try:
            while self._waiting or self._to_try_alone or self._submitted:
                if monotonic() > counted + COUNT_EVERY_S:
                    threads, counted = _threads(client), monotonic()
                    self._tell("running" if threads else "waiting for a worker")
                self._top_up(client, BATCHES_A_THREAD * max(threads, 1))
                with suppress(Empty):
                    self._collect(self._done.get(timeout=COUNT_EVERY_S))
        finally:
            for future in (*self._submitted, *self._sent.values()):
                future.release()

    def _top_up(self, client: Client, room: int) -> None:
        while self._waiting and len(self._submitted) < room:
            size = max(min(self._size, len(self._waiting) // room), 1)
            self._submit(client, [self._waiting.popleft() for _ in range(size)])
        if self._to_try_alone and not self._submitted:
            self._alone = self._submit(client, [self._to_try_alone.popleft()])

    def _submit(self, client: Client, runs: list[Run]) -> "Future[Any]":
        scenarios = dict.fromkeys(run.variant.scenario for run in runs)
        # A task, since what is scattered is lost with the worker that holds it.
        self._sent = {
            data: self._sent.get(data) or client.submit(bytes, data, pure=False)
            for data in scenarios
            if len(data) > INLINE_BYTES
        }
        jobs = [(self._sent.get(v.scenario, v.scenario), seed, v.arguments) for v, seed in runs]
        future: Future[Any] = client.submit(
            run_batch, VERSION, self._controller, jobs, self._details, pure=False
        )
        self._submitted[future] = runs
        future.add_done_callback(self._done.put)
        return future

    def _collect(self, future: "Future[Any]") -> None:
        runs = self._submitted.pop(future)
        try:
            done, seconds = future.result()
        except KilledWorker:
            if future is self._alone:
                self._finish(runs[0], Done({"error": "the worker's process died during this run"}))
            else:
                self._to_try_alone += runs
        except (CancelledError, OSError):
            raise Disconnected("the Dask scheduler has gone, or has cancelled the sweep") from None
        except Exception as error:
            raise BadState(f"a worker cannot do runs: {type(error).__name__}: {error}") from None
        else:
            self._size = min(round(BATCH_S * len(runs) / max(seconds, 1e-6)), 4 * self._size + 4)
            for run, each in zip(runs, done, strict=True):
                self._finish(run, each)


def _threads(client: Client) -> int:
    try:
        if client.status == "running":
            return int(sum(client.nthreads().values()))
    except OSError:
        pass
    raise Disconnected("the Dask scheduler has gone")
