"""Deadlock is avoided where exhaustive search says it can be, and reported where it stands."""

from collections import Counter
from itertools import pairwise

import pytest

from benchmarks.workloads import drive, grid, on, single_track, table
from fishplate.scenarios import loads
from fishplate.sim import World
from support import model_railways, single_lines
from support.events import times
from support.lines import LEAVE, TURN, events, plain, train, wait, world
from support.orders import assert_orders_have_no_cycle

HOUR_NS = 3600 * 10**9
SIGNALS = ("placed", "generated", "moving")


def run(blocks, runs, signals, hours):
    """The summary, and the trains that arrived anywhere in the second half."""
    simulated = World(loads(single_lines.scenario(blocks, runs, signals)))
    for sixth in range(1, 7):
        simulated.advance(hours * HOUR_NS * sixth // 6, bool)
        assert_orders_have_no_cycle(simulated.rail)
    half = hours * 1800
    arrivals = {e["train"] for e in simulated.log if e["kind"] == "arrive" and e["time"] > half}
    return simulated.summary(), arrivals


@pytest.mark.parametrize("layout", single_lines.LAYOUTS)
def test_trains_that_enter_in_turn_and_leave_always_get_through(layout):
    blocks = single_lines.LAYOUTS[layout]
    for seed in range(6):
        runs = single_lines.random_runs(blocks, seed, 9, endless=False, spread=900)
        summary, _ = run(blocks, runs, SIGNALS[seed % 3], hours=6)
        assert summary["left"] == 9, seed


@pytest.mark.parametrize("layout", single_lines.LAYOUTS)
def test_trains_placed_at_random_leave_if_they_can_and_are_reported_if_not(layout):
    blocks = single_lines.LAYOUTS[layout]
    for seed in [*range(16), 1035]:  # the last fills five of the ring's six blocks
        runs = single_lines.random_runs(blocks, seed, 2 + seed % 4, endless=False)
        summary, _ = run(blocks, runs, "placed", hours=6)
        if single_lines.solvable(runs):
            assert (summary["left"], summary["deadlocks"]) == (len(runs), 0), seed
        else:
            assert summary["left"] < len(runs), seed
            assert summary["deadlocks"] > 0, seed


def test_solvable_starts_of_endless_programs_keep_running():
    outcomes = Counter()
    for layout, blocks in single_lines.LAYOUTS.items():
        for seed in range(6):
            runs = single_lines.random_runs(blocks, seed, 2 + seed % 4, endless=True)
            summary, arrivals = run(blocks, runs, "placed", hours=4)
            assert arrivals or summary["deadlocks"], f"{layout}, {seed}: stuck in silence"
            if single_lines.solvable(runs, most_states=4000):
                outcomes[len(arrivals) == len(runs)] += 1
    assert outcomes.total() > 20
    assert not outcomes[False]


@pytest.mark.parametrize("make", [model_railways.homes, model_railways.club])
@pytest.mark.parametrize("seed", range(4))
def test_a_model_railway_with_a_track_for_each_train_keeps_running(make, seed):
    simulated = World(loads(make(seed)))
    simulated.advance(4 * HOUR_NS, bool)
    late = {e["train"] for e in simulated.log if e["kind"] == "arrive" and e["time"] > 9000}
    assert late == {spec.id for spec in simulated.scenario.trains}


@pytest.mark.parametrize("choose", [True, False])
def test_the_single_track_workload_finishes(choose):
    for seed in (0, 1, 2, 48):  # SUMO is stuck on 1 and 48
        simulated = World(loads(single_track(seed, choose=choose)))
        simulated.advance(6 * HOUR_NS, bool)
        assert simulated.summary()["left"] == 16


def test_a_crowded_grid_keeps_moving():
    with world(grid(5, 24)) as sim:
        sim.step(3600)
        assert len({event["train"] for event in events(sim, 3600, "arrive")}) == 24


@pytest.mark.parametrize("signalling", ["fixed", "moving"])
def test_trains_nose_to_nose_are_reported_until_one_gives_way(signalling):
    east, west = train("up", 1000, 9500), train("down", 9000, 500, facing="west")
    with world(plain(signalling=signalling), east, west) as sim:
        (deadlock,) = events(sim, 10, "deadlock")
        assert sorted(deadlock["trains"]) == ["down", "up"]
        assert sim.explain("up")["reason"] == "deadlock"
        assert sim.explain("up")["blocked_by"] == ["down"]
        assert events(sim, 10_000, "deadlock") == []
        assert sim.engine.world.next_due() is None
        sim.set_program("down", [TURN, drive(on("main", 10_000)), LEAVE])
        kinds = [event["kind"] for event in events(sim, 2000)]
        assert ("deadlock_cleared" in kinds, kinds.count("arrive")) == (True, 2)
        assert sim.get_summary()["deadlocks"] == 0


def test_a_full_ring_is_reported_with_all_its_trains():
    corners = [[0, 0], [900, 0], [900, 900], [0, 900], [0, 0]]
    parts = [table("track", id="main", points=[[450, 0], *corners[1:], [450, 0]], one_way=True)]
    for n in range(4):
        here = 900 * n + 300
        parts.append(table("signal", at=on("main", here + 100), facing="forward"))
        parts.append(
            train(f"t{n}", here, (here + 1800) % 3600, here, facing="forward", repeat=True)
        )
    with world(*parts) as sim:
        (deadlock,) = events(sim, 3600, "deadlock")
    assert sorted(deadlock["trains"]) == ["t0", "t1", "t2", "t3"]


def test_waiting_behind_a_held_train_is_no_deadlock_and_the_chain_is_explained():
    trains = [train(name, at, 9500, LEAVE) for name, at in (("a", 5000), ("b", 3000), ("c", 1000))]
    with world(plain(), *trains) as sim:
        sim.set_speed("a", 0)
        found = events(sim, 7200)
        assert "deadlock" not in {event["kind"] for event in found}
        waits = {e["train"]: e["blocked_by"] for e in found if e["kind"] == "long_wait"}
        assert waits == {"b": ["a"], "c": ["b", "a"]}
        assert sim.explain("c")["message"].endswith("a, which is held by a client, at speed 0")
        sim.set_speed("a", None)
        assert len(events(sim, 3600, "leave")) == 3


def test_explain_follows_the_chain_to_a_dwell():
    express = train("express", 5000, {"do": "wait", "until": "07:14"}, 9900, LEAVE)
    with world(
        'start = "07:00"\n', plain(signals=[4000]), express, train("goods", 200, 9000)
    ) as sim:
        sim.step(600)
        message = sim.explain("goods")["message"]
    assert message.startswith("goods waits at signal s4000 for ")
    assert message.endswith("express, which stands until 07:14")


@pytest.mark.parametrize("signals", SIGNALS)
def test_long_trains_meet_in_the_loop_that_holds_them(signals):
    blocks = single_lines.chain("T2 - L - - l - T2")
    ends = [("b0.0", "east", "b7"), ("b7.0", "west", "b0")]
    trains = [train(f, on(at, 500), drive(to), LEAVE, facing=f, length=400) for at, f, to in ends]
    with world(single_lines.scenario(blocks, (), signals), *trains) as sim:
        while min(x := sim.step(1, fields=["x"]).frame["x"]) == x[0] and sim.get_time() < 3000:
            pass
        assert 3000 <= x[0] <= 4400
        assert len(events(sim, 3000, "leave")) == 2


@pytest.mark.parametrize("signals", SIGNALS)
def test_a_train_takes_a_free_platform_and_passes_the_one_that_dwells(signals):
    blocks = single_lines.chain("T2 - L - T2")
    slow = train("slow", on("b0.0", 900), drive("b2"), wait(1500), drive("b4"), LEAVE)
    fast = train("fast", on("b0.1", 900), drive("b2"), wait(30), drive("b4"), LEAVE, depart=20)
    with world(single_lines.scenario(blocks, (), signals), slow, fast) as sim:
        found = events(sim, 5000)
    at_loop = [e["y"] for e in found if e["kind"] == "arrive" and e["station"] == "b2"]
    assert sorted(at_loop) == [0, 12]
    assert [event["train"] for event in found if event["kind"] == "leave"] == ["fast", "slow"]


def test_a_run_ends_when_a_train_can_never_enter():
    with world(plain(), train("parked", 1000), train("late", 1000, depart=10)) as sim:
        (report,) = events(sim, 1000, "long_wait")
        assert (report["train"], report["blocked_by"]) == ("late", ["parked"])
        assert sim.engine.world.next_due() is None


OVAL = """
[layout]
cell = 25
speed_limit = 15
drawing = '''
         ------------
        /            \\
   ----------------------------
  /                            \\
 |                              |
 |                              |
  \\                            /
   ----------------------------
        \\            /
         ------------
'''
"""


@pytest.mark.parametrize("rule", ["least_delay", "timetable", "first_come"])
@pytest.mark.parametrize("preset", ["ideal", "metro"])
def test_a_train_that_runs_against_two_others_on_an_oval_has_its_turns(preset, rule):
    text = f'[signalling]\npreset = "{preset}"\n[dispatching]\nrule = "{rule}"\n{OVAL}'
    text += table("station", id="N", platforms=[[15, 1], [15, 3]])
    text += table("station", id="S", platforms=[[15, 8], [15, 10]])
    for name, y, facing in (("a", 1, "east"), ("b", 3, "west"), ("c", 8, "west")):
        program = [
            order for stop in "SN"[:: 1 if y < 5 else -1] for order in (drive(stop), wait(20))
        ]
        text += table("train", id=name, at=[15, y], facing=facing, program=program, repeat=True)
    with world(text) as sim:
        log = events(sim, 7200, "arrive")
    for name in "abc":
        calls = [0, *times(log, "arrive", train=name), 7200]
        assert max(later - time for time, later in pairwise(calls)) < 1200
