"""Deadlock avoidance: the single-track workload beside SUMO, random starts, and a dense grid.

    python tests/benchmarks/signalling.py [single_track] [random_starts] [dense]

``single_track`` needs the ``peer`` extra.
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[1]))

import workloads
from measuring import chosen

from fishplate.scenarios import loads
from fishplate.sim import World
from support import single_lines

HOUR_NS = 3600 * 10**9


def run(text, hours):
    world = World(loads(text))
    world.advance(hours * HOUR_NS, bool)
    return world


def single_track(seeds=200):
    """Journeys count from the planned departure, so they include any wait to enter."""
    for choose in (True, False):
        finished, journeys = 0, []
        for seed in range(seeds):
            world = run(workloads.single_track(seed, choose=choose), 6)
            due = {spec.id: spec.depart for spec in world.scenario.trains}
            journeys += [e["time"] - due[e["train"]] for e in world.log if e["kind"] == "leave"]
            finished += world.summary()["left"] == 16
        tracks = "its own choice of" if choose else "the given"
        print(f"fishplate, {tracks} loop tracks: {finished} of {seeds} runs finish,", end=" ")
        print(f"mean journey {statistics.mean(journeys):.1f} s")

    import sumo_peer

    finished, journeys = 0, []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        network, trips = sumo_peer.single_track_network(folder), folder / "trips.xml"
        for seed in range(seeds):
            routes = sumo_peer.write(folder / "r.xml", "routes", sumo_peer.timetable(seed, True))
            ends = "--end", sumo_peer.GIVE_UP_S, "--tripinfo-output", trips
            sumo_peer.run("sumo", "-n", network, "-r", routes, *sumo_peer.OPTIONS, *ends)
            rows = [trip.attrib for trip in ElementTree.parse(trips).getroot()]
            journeys += [float(row["duration"]) + float(row["departDelay"]) for row in rows]
            finished += len(rows) == 16
    print(f"SUMO --keep-side: {finished} of {seeds} runs finish,", end=" ")
    print(f"mean journey {statistics.mean(journeys):.1f} s")


def random_starts(seeds=50):
    """Two to five trains on each of the eight layouts, judged by exhaustive search."""
    for endless in (False, True):
        outcomes = Counter()
        for blocks in single_lines.LAYOUTS.values():
            for seed in range(1000, 1000 + seeds):
                runs = single_lines.random_runs(blocks, seed, 2 + seed % 4, endless=endless)
                world = run(single_lines.scenario(blocks, runs), 5)
                late = {e["train"] for e in world.log if e["kind"] == "arrive" and e["time"] > 9000}
                if len(late) == len(runs) or world.summary()["left"] == len(runs):
                    outcome = "all run"
                else:
                    reported = world.summary()["deadlocks"]
                    unreported = "some starve" if late else "silent"
                    outcome = "deadlock reported" if reported else unreported
                solvable = single_lines.solvable(runs)
                verdict = {True: "solvable", False: "unsolvable", None: "undecided"}[solvable]
                outcomes[f"{verdict}, {outcome}"] += 1
        print("endless:" if endless else "leaving:", dict(sorted(outcomes.items())))


def dense(size=18, trains=300):
    """Two hours on a grid of single lines, with a train in every second loop."""
    world = World(loads(workloads.grid(size, trains)))
    began = time.process_time()
    world.advance(2 * HOUR_NS, bool)
    seconds = time.process_time() - began
    arrivals = [event for event in world.log if event["kind"] == "arrive"]
    running = len({event["train"] for event in arrivals if event["time"] > 3600})
    print(f"grid, {trains} trains: {seconds:.1f} s for {len(arrivals)} legs;", end=" ")
    print(f"{running} trains arrive in the second hour, {world.summary()['deadlocks']} deadlocks")


if __name__ == "__main__":
    for benchmark in chosen(single_track, random_starts, dense):
        benchmark()
