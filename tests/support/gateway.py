"""The stock ``traci`` client on a gateway, or on SUMO itself."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fishplate import gateway
from fishplate.cli.shared.traci.opening import Request, opening
from support import needs
from support.processes import FISHPLATE, free_port

GATEWAY = [*FISHPLATE, "traci"]


def join(port, process):
    """A connection, tried every 10 ms where ``traci.start`` would sleep for a second."""
    traci = needs.module("traci")
    while process.poll() is None:
        try:
            return traci.connection.Connection("127.0.0.1", port, None, None, False)
        except ConnectionRefusedError:
            time.sleep(0.01)
    raise RuntimeError(f"it ended with status {process.returncode}")


@contextmanager
def running(command, **options):
    """The port and the process of a TraCI server, which does not outlive the block."""
    port = free_port()
    with subprocess.Popen([*map(str, command), "--remote-port", str(port)], **options) as process:
        try:
            yield port, process
        finally:
            process.kill()


@contextmanager
def connected(command):
    """A connection to a TraCI server, which must exit cleanly when that is closed."""
    with running(command) as (port, process):
        connection = join(port, process)
        yield connection
        connection.close()
        assert process.wait(30) == 0


@contextmanager
def threaded(path):
    """A connection to a gateway in this process, which is quicker to start."""
    traci = needs.module("traci")
    with (
        gateway.Run(opening(Request([str(path)])), read=None) as run,
        socket.create_server(("127.0.0.1", 0)) as listener,
        ThreadPoolExecutor() as pool,
    ):
        connection = traci.connection.Connection(*listener.getsockname(), None, None, False)
        connection._socket.settimeout(60)
        served = pool.submit(gateway.serve, listener, run)
        try:
            yield connection
        finally:
            connection.close()
            served.result()
