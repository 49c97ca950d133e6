"""On random railways, a train's rows add up to how much later it is than on its own."""

import random
from collections import Counter

import pytest
from msgspec import structs
from pytest import approx

from benchmarks.workloads import STOCK, drive, on, table
from fishplate.engine import Engine, run
from fishplate.lab import embed, observe
from fishplate.scenarios import generate, loads
from fishplate.scenarios.model import Spread
from support import single_lines
from support.chaos import Meddler, random_layout
from support.lines import LEAVE, TURN, wait

PRESETS = ["ideal", "three_aspect", "four_aspect", "etcs2"]
CHANCE = {"distribution": "exponential", "mean": 60, "probability": 0.5}


def random_railway(seed):
    """TOML for a line with loops, the trains as planned, what befalls each, and disruptions."""
    rng = random.Random(seed)
    blocks = single_lines.chain("T2 - L - L h L - T2")
    line = f'[signalling]\npreset = "{rng.choice(PRESETS)}"\nswitch_time = 0\n{STOCK}'
    line += single_lines.scenario(blocks, (), rng.choice(["placed", "generated", "moving"]))
    trains, mishaps = [], []
    for n in range(5):
        ends, facing = rng.choice([((0, 8), "east"), ((8, 0), "west")])
        stops = sorted(rng.sample([2, 4, 5, 6], rng.randint(0, 2)), reverse=facing == "west")
        program = [order for b in stops for order in (drive(f"b{b}"), wait(30))]
        program += [drive(f"b{ends[1]}"), *rng.choice([[], [TURN, drive("b4")]]), LEAVE]
        train = {"id": f"t{n}", "at": on(f"b{ends[0]}.0", 500), "facing": facing}
        rates = {"length": 150, "accel": rng.choice([0.3, 0.9]), "max_speed": rng.choice([20, 30])}
        train |= rng.choice([rates, rates, {"consist": ["unit"]}])
        trains.append(train | {"depart": rng.randint(1, 1500), "program": program})
        share = rng.choice([1, 1, 0.8])
        mishaps.append({"depart_delay": CHANCE, "dwell_delay": CHANCE, "performance": share})
    disruptions = ""
    for kind in rng.choices(["closure", "speed_limit", "speed_limit", "breakdown"], k=3):
        track = f"b{rng.randint(1, 7)}.0"
        keys = {} if kind == "breakdown" else {"from": on(track, 200), "to": on(track, 800)}
        keys |= {"speed": rng.choice([5, 12])} if kind == "speed_limit" else {}
        times = {"start": rng.randint(0, 1500), "seconds": rng.randint(10, 900)}
        disruptions += table("disruption", kind=kind, **keys, **times)
    return line, trains, mishaps, disruptions


def by_train(results):
    totals = Counter()
    for row in results.delays:
        totals[row["train"]] += row["seconds"]
    return totals


@pytest.mark.parametrize("seed", range(16))
def test_against_each_train_run_alone(seed):
    line, trains, mishaps, disruptions = random_railway(seed)
    tables = (table("train", **train, **bad) for train, bad in zip(trains, mishaps, strict=True))
    results = observe(loads("".join([line, *tables, disruptions])), seed=seed)
    left, lost = (
        dict(zip(results.trains["train"], results.trains["left"], strict=True)),
        by_train(results),
    )
    for train in trains:
        alone = run(Engine(loads(line + table("train", **train)))).summary["time"]
        assert lost[train["id"]] == approx(left[train["id"]] - alone, abs=1), train["id"]
    assert sum(lost.values()) > 100


@pytest.mark.parametrize("driving", ["to_time", "fastest"])
@pytest.mark.parametrize("seed", range(3))
def test_a_sound_timetable_is_never_blamed_and_every_late_arrival_is_explained(seed, driving):
    """No two of these trains conflict, and each can keep its times."""
    planned, chance = generate(12, seed=seed, breakdowns=0.3), Spread(**CHANCE)
    keys = {"driving": driving, "depart_delay": chance, "dwell_delay": chance}
    trains = tuple(structs.replace(train, **keys) for train in planned.trains)
    results = observe(structs.replace(planned, trains=trains))
    assert "timetable" not in results.delays["cause"]
    assert "knock_on" in results.delays["kind"]
    lost = by_train(results)
    for train in results.trains:
        calls = [row for row in results.stops if row["train"] == train["train"]]
        end = calls[-1]
        since = [
            r for r in results.delays if r["train"] == end["train"] and r["until"] > end["arrival"]
        ]
        after = sum(min(row["seconds"], row["until"] - end["arrival"]) for row in since)
        behind = lost[train["train"]] - after - sum(call["recovered"] for call in calls)
        assert behind == approx(max(end["arrival_delay"], 0), abs=1)


@pytest.mark.parametrize("seed", range(8))
def test_whatever_clients_do_the_rows_make_sense_and_the_run_is_the_same(seed):
    scenario, logs = loads("until = 1500\n" + random_layout(random.Random(seed))), []

    def meddle(sim):
        meddler, events = Meddler(sim, seed), []
        meddler.populate(3)
        for _ in range(120):
            meddler.command()
            events += sim.step(meddler.rng.uniform(0, 12), events=True).events
        logs.append(events)

    results = observe(scenario, controller=meddle)
    meddle(embed(scenario))
    assert logs[0] == logs[1]
    for row in results.delays:
        assert 0 <= row["time"] <= row["until"] <= 1500 and 0 < row["seconds"] < 10_000
        assert row["root"] and row["caused_by"] != row["train"]
