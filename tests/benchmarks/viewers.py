"""What viewers cost a controller, and whether a server's memory stays flat. Needs Linux.

python tests/benchmarks/viewers.py [--lines 128] [--days 7]

The viewers are sockets in one other process that read and discard, so what is measured is the
server's share. Each has a region of its own, which is the worst case: no frame can be shared.
"""

import argparse
import json
import multiprocessing
import selectors
import socket
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import msgpack

from benchmarks.workloads import corridor
from fishplate.client import connect
from support.processes import serving_process

VIEWERS = 20
FIELDS = ["x", "y", "speed", "heading", "state", "body"]
WARM_S = 2400
DAY_S = 86_400


def watch(address, ready, stop, received):
    """Subscribe VIEWERS times, and read from all but the first until told to stop."""
    host, port = address.split(":")
    selector = selectors.DefaultSelector()
    sockets = [socket.create_connection((host, int(port))) for _ in range(VIEWERS)]
    for number, each in enumerate(sockets):
        region = [-1e6 - number, -1e6, 1e6, 1e6]
        options = {"fields": FIELDS, "rate": 10, "events": True, "packed": True, "region": region}
        each.sendall(msgpack.packb([0, 1, "subscribe", [options]]))
        if number:
            selector.register(each, selectors.EVENT_READ)
    ready.set()
    while not stop.is_set():
        for key, _ in selector.select(0.1):
            received.value += len(key.fileobj.recv(1 << 20))


@contextmanager
def viewers(address):
    ready, stop = multiprocessing.Event(), multiprocessing.Event()
    received = multiprocessing.Value("q", 0)
    process = multiprocessing.Process(target=watch, args=(address, ready, stop, received))
    process.start()
    ready.wait()
    try:
        yield received
    finally:
        stop.set()
        process.join()


def step_rates(sim, pid, start, steps):
    """Steps to a second of wall time, and of the server's CPU time, which load disturbs less."""
    sim.load_state(start)
    wall, cpu = time.perf_counter(), cpu_seconds(pid)
    for _ in range(steps):
        sim.step(1, fields=["speed", "odometer"])
    return steps / (time.perf_counter() - wall), steps / (cpu_seconds(pid) - cpu)


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def share_kept(watched, alone, clock):
    pairs = zip(watched, alone, strict=True)
    return round(statistics.median(w[clock] / a[clock] for w, a in pairs), 3)


def resident_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(status.partition("VmRSS:")[2].split()[0]) / 1024, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=128, help="8 trains run on each")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--days", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corridor.toml")
        path.write_text(corridor(args.lines))
        with (
            serving_process("serve", path) as (server, address),
            connect(address, timeout=None) as sim,
        ):
            sim.step(WARM_S)
            start, trains = sim.save_state(), len(sim.get_trains())
            alone, watched = [], []
            for _ in range(args.rounds):
                alone.append(step_rates(sim, server.pid, start, args.steps))
                with viewers(address):
                    watched.append(step_rates(sim, server.pid, start, args.steps))
            memory = []
            with viewers(address) as received:
                for _ in range(args.days):
                    sim.step(DAY_S)
                    memory.append(resident_mb(server.pid))
            figures = {
                "trains": trains,
                "steps_per_s_alone": round(statistics.median(wall for wall, _ in alone)),
                "share_kept": share_kept(watched, alone, 0),
                "share_kept_by_cpu": share_kept(watched, alone, 1),
                "resident_mb_by_day": memory,
                "trains_at_the_end": len(sim.get_trains()),
                "mb_sent_to_viewers": round(received.value / 1e6),
            }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
