"""The dispatcher: how well it orders trains, whether they keep running, and what that costs.

    python tests/benchmarks/dispatching.py [NAME ...]

``single_track`` needs the ``peer`` extra. ``crowds`` and ``breakdowns`` need ``../shared/traffic``.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parents[1]))

import workloads
from measuring import chosen, timed
from msgspec.structs import replace

from fishplate.lab import embed
from fishplate.scenarios import load, loads
from fishplate.sim import World
from support import meets, model_railways, single_lines
from support.needs import ROOT

HOUR_NS = 3600 * 10**9
TRAFFIC = ROOT.parent / "shared" / "traffic"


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


def layouts(seeds=1000):
    """Model railways on which every train has a track of its own."""
    for make, count in ((model_railways.homes, seeds), (model_railways.club, seeds // 2)):
        stopped = []
        for seed in range(count):
            world = run(make(seed), 4)
            late = {e["train"] for e in world.log if e["kind"] == "arrive" and e["time"] > 9000}
            if len(late) < len(world.scenario.trains) or world.summary()["deadlocks"]:
                stopped.append(seed)
        print(f"{make.__name__}: of {count} seeds, a train stops for good in {stopped or 'none'}")


def best_orders(seeds=60):
    """Total delay, against the least that any orders give."""
    for trains, sections in ((3, 3), (4, 2)):
        cases = (meets.random_meets(seed, trains, sections) for seed in range(seeds))
        own, best = zip(*(meets.total_delay(*case) for case in cases), strict=True)
        near = sum(a <= 1.1 * b + 1 for a, b in zip(own, best, strict=True))
        print(
            f"{trains} trains, {sections} sections: {sum(own) / sum(best) - 1:.1%} above the",
            end=" ",
        )
        print(f"best in all, and within 10% in {near} of {seeds} cases")


def journeys(scenario, holds=()):
    """The mean journey, with some trains held for ten minutes so long after they enter."""
    due, events, pending = {train.id: train.depart or 0 for train in scenario.trains}, [], []
    with embed(scenario) as sim:
        while sim.get_time() < 86_400:
            until = min(pending, default=[86_400])[0]
            events += (
                new := sim.step(
                    until - sim.get_time(), events=True, until=["enter"] * bool(holds)
                ).events
            )
            for event in (e for e in new if e["kind"] == "enter" and e["train"] in holds):
                at = event["time"] + holds[event["train"]]
                pending += [(at, event["train"], 0), (at + 600, event["train"], None)]
            for command in [c for c in pending if c[0] <= sim.get_time() + 1e-6]:
                pending.remove(command)
                if command[1] in sim.get_trains():
                    sim.set_speed(*command[1:])
    times = [e["time"] - due[e["train"]] for e in events if e["kind"] == "leave"]
    assert len(times) == len(due)
    return statistics.mean(times)


def crowds():
    """Each workload, and twice its trains, in a fresh process, so that nothing is remembered."""
    name, twice = os.environ.get("WORKLOAD"), os.environ.get("TWICE")
    if name is None:
        for name, twice in product(("flatland-200", "cologne-200"), ("", "1")):
            own = os.environ | {"WORKLOAD": name, "TWICE": twice}
            subprocess.run([sys.executable, __file__, "crowds"], env=own, check=True)
        return
    scenario = load(TRAFFIC / f"{name}.toml")
    if twice:
        departures = [train.depart for train in reversed(scenario.trains)]
        pairs = zip(scenario.trains, departures, strict=True)
        more = tuple(replace(train, id=f"{train.id}b", depart=at) for train, at in pairs)
        scenario = replace(scenario, trains=scenario.trains + more)
    mean, seconds = timed(journeys, scenario)
    print(f"{name}, {len(scenario.trains)} trains: {seconds:.2f} s, mean journey {mean:.0f} s")


def breakdowns(seeds=10):
    """A tenth of the trains are held by a client for ten minutes, at random."""
    scenario = load(TRAFFIC / "flatland-200.toml")
    for rule in ("least_delay", "timetable"):
        means = []
        for rng in map(random.Random, range(seeds)):
            holds = {train.id: rng.uniform(0, 1000) for train in rng.sample(scenario.trains, 20)}
            means.append(timed(journeys, replace(scenario, dispatching=rule), holds))
        mean, cpu = map(statistics.mean, zip(*means, strict=True))
        print(f"{rule}: mean journey {mean:.0f} s, for {cpu:.1f} s of CPU")


if __name__ == "__main__":
    everything = single_track, best_orders, random_starts, layouts, dense, crowds, breakdowns
    for benchmark in chosen(*everything):
        benchmark()
