"""fishplate beside SUMO on the corridor, in one run, both pinned to one core.

    python tests/benchmarks/corridor.py [--lines 1 13 128] [--repeats 3]

Each line of the corridor carries eight trains at a time. Measurements alternate between the two
simulators, and each figure is the median of the repeats. Needs the ``peer`` extra.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measuring import on_one_core, whole_process
from workloads import corridor

from fishplate.client import launch

PEER = Path(__file__).with_name("sumo_peer.py")
WARM_S, STEPS, CALLS = 2400, 300, 5000


def sumo(cache, *args):
    command = [sys.executable, PEER, *map(str, args), "--cache", cache]
    out = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return json.loads(out.splitlines()[-1])


def run(path):
    return whole_process(sys.executable, "-m", "fishplate.cli", "run", path, "--until", "7200")


def targets(frame, n):
    return 30 + (6.18034 * np.arange(len(frame["speed"])) + 0.1 * n) % 10


def loop(path, mode):
    """Seconds for one round of ``mode``, which is the same work as in sumo_peer.py."""
    fields = ["speed", "odometer"]
    with launch(path) as sim:
        sim.step(WARM_S)
        frame = sim.step(1, fields=fields).frame
        first = frame.ids[0]
        began = time.perf_counter()
        if mode == "call":
            for _ in range(CALLS):
                sim.get_speed(first)
        elif mode == "batched call":
            with sim.batch() as batch:
                for _ in range(CALLS):
                    batch.get_speed(first)
        elif mode == "batched control":
            for n in range(STEPS):
                with sim.batch() as batch:
                    batch.set_speeds(frame.ids, targets(frame, n))
                    step = batch.step(1, fields=fields)
                frame = step.result().frame
                _ = frame["odometer"]
        else:
            for n in range(STEPS):
                frame = sim.step(1, fields=fields).frame
                _ = frame["speed"], frame["odometer"]
                if mode == "control":
                    sim.set_speeds(frame.ids, targets(frame, n))
        return (time.perf_counter() - began) / (CALLS if "call" in mode else STEPS)


def first_step(path):
    began = time.perf_counter()
    with launch(path) as sim:
        sim.step()
        return time.perf_counter() - began


def compare(label, repeats, ours, *theirs):
    """Print our seconds, and how many times faster that is than each ``(name, measure)``."""
    rounds = [[ours(), *(measure() for _, measure in theirs)] for _ in range(repeats)]
    own = statistics.median(row[0] for row in rounds)
    ratios = (
        f"{statistics.median(row[i] / row[0] for row in rounds):.2f}× {name}"
        for i, (name, _) in enumerate(theirs, 1)
    )
    print(f"  {label:34}{own * 1e3:10.3f} ms   {', '.join(ratios)}", flush=True)


def measure(folder, lines, repeats):
    def write(name, **options):
        path = folder / f"{name}{lines}.toml"
        path.write_text(corridor(lines, **options), encoding="utf-8")
        return path

    def peer(api, mode):
        def seconds():
            steps = CALLS if mode == "call" else STEPS
            args = ["--lines", lines, "--mode", mode, "--api", api, "--steps", steps]
            result = sumo(folder, "loop", *args)
            return result["microseconds"] / 1e6 if mode == "call" else 1 / result["steps_per_s"]

        return api, seconds

    path, hilly, staggered = write("plain"), write("hilly", hilly=True), write("odd", stagger=0.37)
    print(f"{lines * 8} trains, peak memory {run(path).megabytes:.0f} MB")
    batch = "sumo", lambda: sumo(folder, "batch", "--lines", lines)["wall_s"]
    plain = "the plain corridor", lambda: run(path).wall_s
    compare("two hours, whole process", repeats, plain[1], batch)
    compare("  with forces and gradients", repeats, lambda: run(hilly).wall_s, plain)
    unlike = "the same without", lambda: run(staggered).wall_s
    compare("  no two lines alike", repeats, unlike[1], batch)
    both = write("both", hilly=True, stagger=0.37)
    compare("    with forces and gradients", repeats, lambda: run(both).wall_s, unlike)
    for mode, label in (("read", "step and read all"), ("control", "step, read and set all")):
        others = peer("traci", mode), peer("libsumo", mode)
        compare(label, repeats, lambda mode=mode: loop(path, mode), *others)
    compare("  in one batch", repeats, lambda: loop(path, "batched control"), *others)
    for mode in ("call", "batched call"):
        compare(
            f"get_speed, one {mode}", repeats, lambda m=mode: loop(path, m), peer("traci", "call")
        )
    if lines == 1:
        imports = sys.executable, "-c", "import trio, msgpack, simpy, numpy, msgspec, typer"
        floor = "importing the dependencies", lambda: whole_process(*imports).wall_s
        compare("launch to first step", 3 * repeats, lambda: first_step(path), floor)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[1, 13, 128])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with on_one_core() as folder:
        for lines in arguments.lines:
            measure(folder, lines, arguments.repeats)


if __name__ == "__main__":
    main()
