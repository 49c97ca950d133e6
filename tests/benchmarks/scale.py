"""How each job grows when its input is ten times the usual size.

    python tests/benchmarks/scale.py [NAME ...]

Times are CPU seconds. Each growth is also given without the time of Python's garbage collector, and
in function calls, which do not depend on what fits in the processor's caches.
The exit status is 1 if a whole run of 10,000 trains takes more than 12 times as long as one of
1,000, or more than 1 GB.
"""

import cProfile
import gc
import json
import sys
import tempfile
import time
import zlib
from functools import cache, partial
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from msgspec import msgpack

from benchmarks.measuring import chosen, timed, whole_process
from benchmarks.workloads import corridor, on, table
from fishplate.lab import Timetable, embed
from fishplate.scenarios import generate, load, loads
from fishplate.sim.storage import working
from fishplate.viewer.terminal.stills import still
from support.processes import FISHPLATE
from support.railways import feed_tables, write_feed

LINES, WARM_S = 128, 2400
RUN_GROWTH, RUN_MB = 12, 1024


def quickest(job, repeats=3, before=lambda: None):
    """The least CPU seconds of some tries, in all and without the garbage collector's, and the
    function calls of one more."""
    tries, marks = [], []
    gc.callbacks.append(lambda *_: marks.append(time.process_time()))
    for _ in range(repeats):
        before()
        gc.collect()
        marks.clear()
        _, seconds = timed(job)
        tries.append((seconds, seconds - sum(marks[1::2]) + sum(marks[::2])))
    gc.callbacks.pop()
    before()
    with cProfile.Profile() as profile:
        job()
    calls = sum(entry.callcount for entry in profile.getstats())
    return *map(min, zip(*tries, strict=True)), calls


def run(folder, scale):
    """Two hours of the corridor."""
    path = folder / "corridor.toml"
    path.write_text(corridor(LINES * scale), encoding="utf-8")
    used = whole_process(*FISHPLATE, "run", path, "--until", "7200")
    return {"whole run": [used.cpu_s], "peak MB": [used.megabytes]}


def loading(folder, scale):
    """The corridor's 128 lines, a drawing of 5,000 cells, and a feed of 5,000 calls."""
    tracks, drawing = corridor(LINES * scale), ladder(10 * scale)
    feed = write_feed(folder / f"feed{scale}.zip", timetable(5 * scale))
    return {
        "load tracks": quickest(lambda: loads(tracks).network),
        "load a drawing": quickest(lambda: loads(drawing).network),
        "load GTFS": quickest(lambda: load(feed, {"timetable.date": "2024-05-15"}).network),
    }


def ladder(lines, width=500):
    """Parallel lines, with a crossover to the next every 20 cells."""
    between = ["".join("/" if x % 20 == at else " " for x in range(width)) for at in (5, 15)]
    rows = [row for line in range(lines) for row in (between[line % 2], "-" * width)]
    return "[layout]\ndrawing = '''\n{}\n'''\n".format("\n".join(rows[1:]))


def timetable(lines, stops=10, trips=100):
    """The tables of a feed with separate lines, each worked both ways all day."""
    places, calls = {}, {}
    for line in range(lines):
        names = [f"L{line}S{n}" for n in range(stops)]
        places |= {name: (3000 * n, 2000 * line) for n, name in enumerate(names)}
        for trip in range(trips):
            minutes = (divmod(300 + 10 * trip + 3 * n, 60) for n in range(stops))
            stopping = zip(names[:: (-1) ** trip], minutes, strict=True)
            calls[f"L{line}T{trip}"] = ", ".join(f"{s} {h}:{m:02}" for s, (h, m) in stopping)
    return feed_tables(places, calls)


def routing(folder, scale):
    """From end to end of a line with 500 passing loops."""
    parts, loops = [], 500 * scale
    for n in range(loops):
        x = 2000 * n
        siding = [[x + 1400, 0], [x + 1500, 10], [x + 1900, 10], [x + 2000, 0]]
        parts.append(table("track", id=f"line{n}", points=[[x, 0], [x + 1400, 0]]))
        parts.append(table("track", id=f"main{n}", points=[[x + 1400, 0], [x + 2000, 0]]))
        parts.append(table("track", id=f"loop{n}", points=siding))
    with embed(loads("".join(parts))) as sim:
        ends = on("line0", 100), on(f"line{loops - 1}", 100)
        return {"findRoute": quickest(lambda: sim.find_route(*ends))}


@cache
def busy_corridor(scale):
    """A world with 1,000 trains running."""
    sim = embed(loads(corridor(LINES * scale)))
    sim.step(WARM_S)
    return sim


def bounds(folder, scale):
    """What msgspec and zlib alone do for a snapshot: how the machine scales with such data."""
    kernel = working.of(busy_corridor(scale).engine.world.rail)
    packed = zlib.compress(msgpack.encode(kernel), 1)

    def decode():
        msgpack.decode(zlib.decompress(packed), type=working.Working)

    return {
        "bare encoding": quickest(lambda: msgpack.encode(kernel))[:2],
        "bare decoding": quickest(decode)[:2],
    }


def snapshots(folder, scale):
    """Of the running corridor, loaded into the same world and into another."""
    sim = busy_corridor(scale)
    state = sim.save_state()
    return {
        "saveState": quickest(sim.save_state),
        "loadState": quickest(lambda: sim.load_state(state)),
        "loadState, new scenario": quickest(lambda: embed(state)),
        "fork": quickest(sim.fork),
        "snapshot MB": [len(state) / 2**20],
    }


def frames(folder, scale):
    """Of the running corridor, each after a step."""
    sim = busy_corridor(scale)

    def frame():
        sim.step(1)
        sim.get_frame(["x", "y", "speed", "heading", "state", "body", "switches", "signals"])

    return {
        "getNetwork": quickest(sim.get_network),
        "a step and a viewer's frame": quickest(frame, 10),
        "the terminal's whole picture": quickest(lambda: still(sim)),
    }


def dispatching(folder, scale):
    """Of the running corridor, each after a step. Each change is made on another line."""
    sim = busy_corridor(scale).fork()
    lines = (f"l{k}" for k in count())

    def set_order():
        line = next(lines)
        sim.set_order(on(line, 59000), [f"{line}.6", f"{line}.7"])

    def add_disruption():
        sim.add_disruption({"kind": "breakdown", "train": f"{next(lines)}.6", "seconds": 600})

    step = partial(sim.step, 1)
    return {
        "getPlan": quickest(lambda: sim.get_plan("l0.6"), before=step),
        "getConflicts": quickest(sim.get_conflicts, before=step),
        "getTimetable": quickest(lambda: sim.get_timetable(until=WARM_S + 300), before=step),
        "setOrder": quickest(set_order, before=step),
        "addDisruption": quickest(add_disruption, before=step),
    }


def studies(folder, scale):
    """Of a random railway with 100 trains. Each try has a scenario of its own, with no caches."""
    made = partial(generate, 100 * scale, breakdowns=0)
    first, fresh = made().trains[0].id, []

    def study(question):
        return quickest(
            lambda: question(Timetable(fresh.pop())), before=lambda: fresh.append(made())
        )

    return {
        "generate": quickest(made),
        "conflicts": study(Timetable.conflicts),
        "capacity": study(lambda timetable: timetable.capacity(first)),
    }


def main():
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in chosen(
            run, loading, routing, bounds, snapshots, frames, dispatching, studies
        ):
            usual, tenfold = (benchmark(Path(folder), scale) for scale in (1, 10))
            for job in usual:
                growths = [b / a for a, b in zip(usual[job], tenfold[job], strict=True)]
                names = "usual", "tenfold", "growth", "growth_without_gc", "growth_in_calls"
                figures = zip(names, (usual[job][0], tenfold[job][0], *growths), strict=False)
                rounded = {name: float(f"{value:.3g}") for name, value in figures}
                print(json.dumps({"job": job} | rounded), flush=True)
            if benchmark is run:
                slow = tenfold["whole run"][0] > RUN_GROWTH * usual["whole run"][0]
                missed = slow or tenfold["peak MB"][0] > RUN_MB
    sys.exit(missed)


if __name__ == "__main__":
    main()
