# mypy: disable-error-code="no-untyped-call"
"""The Dask cluster that a sweep runs on: the user's, or a private one on loopback."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from tempfile import TemporaryDirectory

import cryptography  # noqa: F401 (Dask would miss it only later, and not name the extra)
import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security
from distributed.comm.addressing import get_address_host_port
from distributed.utils import silence_logging_cmgr

from fishplate.lab.worlds.embedding import collect_seldom
from fishplate.protocol.errors import BadArgument, Disconnected

CONNECT_S = 10
LOOPBACK = "127.0.0.1"

_LOCAL_SETTINGS = {
    # Dask always has an HTTP port. With no routes, there is nothing behind it.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 0,  # BatchRunner gives such runs a second chance
    "distributed.scheduler.worker-ttl": None,  # a dead process is noticed anyway
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
}


@contextmanager
def connected(scheduler: str | Client | None, workers: int | None, runs: int) -> Iterator[Client]:
    """Connect to ``scheduler``, or else start local workers, no more than there are runs."""
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is not None:
        with silence_logging_cmgr(logging.CRITICAL), _connect(scheduler) as client:
            yield client
    else:
        with (
            dask.config.set(_LOCAL_SETTINGS),
            _main_not_run_again(),
            TemporaryDirectory(prefix="fishplate-sweep-") as scratch,
            _local_cluster(min(workers or CPU_COUNT, runs), scratch) as cluster,
            Client(cluster, set_as_default=False) as client,
        ):
            client.run(_collect_seldom)
            yield client


def _collect_seldom() -> None:
    """A worker of our own need not collect garbage between runs, nor at all as it exits."""
    collect_seldom()
    atexit.register(gc.freeze)


def _connect(address: str) -> Client:
    try:
        get_address_host_port(address)  # a Client that is given a bad one takes long to say so
    except (ValueError, NotImplementedError):
        raise BadArgument(f"{address!r} is no Dask scheduler's address: write HOST:PORT") from None
    if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
        raise BadArgument(f"{address} needs certificates: set distributed.comm.tls for Dask")
    try:
        return Client(address, timeout=CONNECT_S, set_as_default=False)
    except OSError as error:
        raise Disconnected(f"cannot connect to a Dask scheduler at {address}: {error}") from None


def _local_cluster(workers: int, scratch: str) -> LocalCluster:
    """A cluster on which no other user of this machine can run code.

    Every connection must show a certificate that is made for this sweep alone. Workers import from
    their scratch folder, so that is a private one too, and not Dask's shared default.
    """
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host=LOOPBACK,
        protocol="tls://",
        security=Security.temporary(),
        local_directory=scratch,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def _main_not_run_again() -> Iterator[None]:
    """Keep new processes from running the user's script, which would start the sweep again.

    multiprocessing leaves out a main module that is named ``__main__``. Workers have no use for
    it, because a controller is sent with its code.
    """
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec
