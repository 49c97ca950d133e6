"""How long one client's slow command keeps another waiting.

    python tests/benchmarks/stalls.py

The other client reads, or steps, every millisecond. The commands are given to Cologne from
OpenStreetMap, and the steps to crowds that fall due at once. It needs the files in ../shared.
"""

import socket
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
from workloads import corridor

from fishplate.client import ClockMoved, NoRoute, connect, server_process

SHARED = Path(__file__).resolve().parents[3] / "shared"
COLOGNE = SHARED / "data/osm/cologne-railway.osm.pbf"


def at(track, metres=0.0):
    return {"track": track["id"], "offset": 300 + metres}


def shuttle(sim, rounds):
    """A train that runs right across the map and back, to a new place each time."""
    tracks = [t for t in sim.get_network()["tracks"] if t["length"] > 800 and not t["one_way"]]
    tracks.sort(key=lambda track: track["points"][0][0])
    for west, east in zip(tracks, tracks[::-1], strict=True):
        try:
            sim.find_route(at(west), at(east))
            break
        except NoRoute:
            pass
    program = [
        order
        for n in range(rounds)
        for end in (east, west)
        for order in ({"do": "drive", "to": at(end, n / 5)}, {"do": "turn"})
    ]
    return {"id": "shuttle", "at": at(west), "program": [*program, {"do": "leave"}]}


def unread_call(address, method, params):
    """Seconds until an answer starts to come. It is not decoded, which would slow the watcher."""
    host, port = address.split(":")
    request = msgpack.packb([0, 1, method, params])
    with socket.create_connection((host, int(port))) as connection:
        started = time.perf_counter()
        connection.sendall(request)
        assert connection.recv(4)[3] == 0xC0, f"{method} was refused"
        return time.perf_counter() - started


def longest_wait(address, call, method, *params):
    worst = 0.0
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(unread_call, address, method, params)
        while not slow.done():
            started = time.perf_counter()
            call()
            worst = max(worst, time.perf_counter() - started)
            time.sleep(0.001)
    return f"{worst * 1e3:5.0f} ms of {slow.result():5.2f} s"


def slow_commands():
    warnings.simplefilter("ignore", ClockMoved)
    for other in ("reads", "steps"):
        with server_process(COLOGNE) as address, connect(address) as sim:
            train, state = shuttle(sim, 500), sim.save_state()

            def call(other=other, sim=sim):
                return sim.get_summary() if other == "reads" else sim.step(0.001)

            for method, *params in (
                ("getNetwork",),
                ("saveState",),
                ("reset",),
                ("loadState", state),
                ("addTrain", train),
                ("setProgram", "shuttle", train["program"][:1000]),
            ):
                print(f"{method:12} a client that {other} waits", end=" ")
                print(longest_wait(address, call, method, *params), flush=True)


def heavy_instants():
    """A thousand lines, whose second trains all enter at 300 s; and a crowd that one step plans."""
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "lines.toml")
        lines.write_text(corridor(1000), encoding="utf-8")
        for scenario in lines, SHARED / "traffic/cologne-200.toml":
            with server_process(scenario) as address, connect(address) as sim:
                waits = longest_wait(address, sim.get_summary, "step", 3700)
                print(f"a step of {scenario.name}: a client that reads waits {waits}", flush=True)


if __name__ == "__main__":
    slow_commands()
    heavy_instants()
