"""How much simulated time ``parallel_env`` covers in a CPU second, beside flatland-rl.

Run: python tests/benchmarks/learning.py PYTHON [TRAINS ...]
PYTHON is an interpreter that has flatland-rl 4.3, which needs an older numpy than fishplate does.
The maps in ../shared/traffic were made with Flatland's generators, with a cell as 100 m and a step
as 10 s. Flatland runs a map of the same extent with as many trains. Resets are timed only for
fishplate. The two take turns, and each ratio is given for every round. It also times forks.
"""

import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from fishplate.lab import embed
from fishplate.lab.gym import parallel_env
from fishplate.scenarios import generate

TRAFFIC = Path(__file__).resolve().parents[3] / "shared" / "traffic"
EPISODES, ROUNDS = 5, 3
FLATLAND = """
import random, sys, time
from flatland.core.env_observation_builder import DummyObservationBuilder
from flatland.envs.line_generators import sparse_line_generator
from flatland.envs.observations import TreeObsForRailEnv
from flatland.envs.predictions import ShortestPathPredictorForRailEnv
from flatland.envs.rail_env import RailEnv
from flatland.envs.rail_generators import sparse_rail_generator

trains, cells = map(int, sys.argv[1:])
for builder in TreeObsForRailEnv(2, ShortestPathPredictorForRailEnv()), DummyObservationBuilder():
    rails = sparse_rail_generator(max_num_cities=trains // 10 + 2)
    env = RailEnv(cells, cells, rails, sparse_line_generator(), trains, obs_builder_object=builder)
    env.reset(random_seed=1)
    chance, steps, began = random.Random(1), 0, time.process_time()
    while steps < 300 and not env.dones["__all__"]:
        env.step({train: chance.randint(1, 3) for train in range(trains)})
        steps += 1
    print(10 * steps / (time.process_time() - began))
"""


def waiting(chance, mask):
    return 0


def at_random(chance, mask):
    return chance.choice(mask.nonzero()[0].tolist())


def rate(env, policy):
    """Over some whole episodes."""
    covered, began = 0.0, time.process_time()
    for seed in range(EPISODES):
        chance, (seen, infos) = random.Random(seed), env.reset(seed)
        start = env.sim.get_time()
        while env.agents:
            asked = (train for train in env.agents if infos[train]["asked"])
            actions = {train: policy(chance, seen[train]["action_mask"]) for train in asked}
            seen, *_, infos = env.step(actions)
        covered += env.sim.get_time() - start
    return covered / (time.process_time() - began)


def compare(python, trains):
    env = parallel_env(TRAFFIC / f"flatland-{trains}.toml")
    points = (point for track in env.scenario.layout.tracks for point in track.points)
    cells = round(max(max(x, -y) for x, y in points) / 100) + 1
    rounds = []
    for _ in range(ROUNDS):
        command = [python, "-c", FLATLAND, str(trains), str(cells)]
        tree, blind = map(float, subprocess.check_output(command, text=True).split()[-2:])
        rounds.append((tree, blind, {each: rate(env, each) for each in (at_random, waiting)}))
    for policy in waiting, at_random:
        figures = {"trains": trains, "cells": cells, "policy": policy.__name__}
        ratios = {
            "to_tree": [own[policy] / tree for tree, _, own in rounds],
            "to_no_observations": [own[policy] / blind for _, blind, own in rounds],
        }
        figures["rate"] = round(statistics.median(own[policy] for *_, own in rounds))
        figures |= {name: [round(x, 2) for x in sorted(each)] for name, each in ratios.items()}
        print(json.dumps(figures), flush=True)


def forks(name, scenario, seconds):
    """Of a world that has run for some seconds, each with a new seed."""
    with embed(scenario) as sim:
        sim.step(seconds)
        summary, times = sim.get_summary(), []
        for seed in range(50):
            began = time.process_time()
            sim.fork(seed).close()
            times.append(time.process_time() - began)
    figures = {"forks_of": name} | {key: summary[key] for key in ("running", "to_enter")}
    print(json.dumps(figures | {"median_ms": round(1e3 * statistics.median(times), 1)}), flush=True)


if __name__ == "__main__":
    for count in sys.argv[2:] or (50, 200):
        compare(sys.argv[1], int(count))
    forks("generated", generate(100, seed=1), 600)
    forks("flatland-200", TRAFFIC / "flatland-200.toml", 2500)
    forks("cologne-200", TRAFFIC / "cologne-200.toml", 4200)
