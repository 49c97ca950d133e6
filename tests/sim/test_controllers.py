"""What a client that drives or looks ahead is given: scores, forks, and the network as a graph."""

from itertools import pairwise
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.workloads import on, table
from fishplate.client import BadArgument, launch
from fishplate.lab import embed
from fishplate.scenarios import load
from support.events import pick, times
from support.lines import LEAVE, events, plain, train, wait, world

CASES = Path(__file__).with_name("cases")


def test_a_train_that_is_braked_to_centimetres_short_arrives_and_goes_on():
    with embed(load(CASES / "ato.toml")) as sim:
        log = []
        while not pick(log, "arrive"):
            left, v = 3899.95 - sim.get_position("t")[0], sim.get_speed("t")
            need, full = (
                v * v / 2 / max(left, 1e-3),
                v * v / 2 / (sim.get_braking_distance("t") or 1),
            )
            sim.set_throttle("t", -min(1, need / full) if need > 0.4 or left < 50 else 1)
            log += events(sim, 0.2)
        assert pick(log, "arrive")[0]["stop_error"] == approx(0.05, abs=0.04)
        sim.set_throttle("t", None)
        assert [event.get("station") for event in events(sim, 2000, "arrive")] == ["B", None]


@pytest.mark.parametrize(("tolerance", "arrives"), [({}, False), ({"stop_tolerance": 25}, True)])
def test_how_far_short_it_may_stop_is_the_trains_own(tolerance, arrives):
    with world(plain(), train("t", 200, 1020, **tolerance)) as sim:
        sim.set_speed("t", 10)
        sim.step(80)
        sim.set_speed("t", 0)
        assert [e["stop_error"] for e in events(sim, 100, "arrive")] == [approx(20)] * arrives
        assert sim.get_position("t")[0] == approx(1000)


def test_each_time_that_supervision_takes_over_is_an_event():
    slow = table("stretch", **{"from": on("main", 4000), "to": on("main", 5000), "speed_limit": 20})
    with world(plain(signals=[8000]), slow, train("t", 200, 9900)) as sim:
        sim.set_signal("s8000", "red")
        sim.set_throttle("t", 1)
        log = events(sim, 500, "intervention")
    assert [event["reason"] for event in log] == [
        "speed_limit",
        "limit_ahead",
        "speed_limit",
        "authority",
    ]
    assert log[0]["time"] == approx(80)


def test_a_speed_above_the_limit_is_overruled_once_and_a_lawful_one_never():
    with world(plain(), train("t", 200, 9900)) as sim:
        log = []
        for speed in (10, 20, 50, 51, 52, 30, 60):
            sim.set_speed("t", speed)
            log += events(sim, 5)
    assert times(log, "intervention", reason="speed_limit") == [10, 30]


def test_a_train_that_is_driven_to_the_buffers_is_overruled_only_as_it_brakes():
    with world(plain(2000, speed_limit=20), train("t", 200)) as sim:
        sim.set_speed("t", 30)
        reasons = [event["reason"] for event in events(sim, 300, "intervention")]
    assert reasons == ["speed_limit", "authority"]


def test_a_train_with_a_program_that_is_eased_to_a_stop_stands_until_it_is_let_go():
    with world(plain(), train("t", 200, 9000)) as sim:
        sim.set_speed("t", 10)
        sim.step(100)
        sim.slow_down("t", 0, 40)
        sim.step(200)
        assert sim.get_position("t")[0] == approx(200 + 900 + 200)
        sim.set_speed("t", None)
        assert events(sim, 1000, "arrive")


@pytest.mark.parametrize("seconds", [50, 95, 105, 112, 130])
def test_a_train_that_is_put_down_where_it_is_still_goes_by_its_via(seconds):
    loop = table("track", id="loop", points=[[2000, 0], [2200, 20], [3800, 20], [4000, 0]])
    ends = pairwise([0, 2000, 4000, 6000])
    lines = [table("track", id=f"m{a}", points=[[a, 0], [b, 0]]) for a, b in ends]
    order = {"do": "drive", "via": [on("loop", 100)], "to": [5000, 0]}
    with world("layout.speed_limit = 20\n", *lines, loop, train("t", [300, 0], order)) as sim:
        sim.step(seconds)
        for _ in range(10):
            sim.move_to_xy("t", *sim.get_position("t"), speed=19)
            sim.step(1)
        sim.step(150 - seconds)
        assert sim.get_train("t")["track"] == "loop"
        assert events(sim, 300, "arrive")


def test_a_seed_for_a_fork_must_be_a_number():
    with world(plain()) as sim, pytest.raises(BadArgument, match="a seed is a whole number"):
        sim.fork("x")


def test_a_fork_has_the_same_future_unless_it_is_given_a_seed(tmp_path):
    spread = {"distribution": "exponential", "mean": 100}
    (path := tmp_path / "line.toml").write_text(
        plain()
        + train("t", 200, 3000, wait(spread), 9000, LEAVE, every=500, count=3, depart_delay=spread)
        + table("disruption", kind="signal_failure", rate=20, seconds=1)
    )
    with launch(path) as served:
        served.step(499)
        near = served.fork()
        forks = [served, near, near.fork(), served.fork(1), near.fork(1), near.fork(2)]
        assert len({repr(sim.get_frame(["x", "speed"], packed=False)) for sim in forks}) == 1
        logs = [[e for e in events(sim, 3000) if e["time"] > 499] for sim in forks]
    assert logs[0] == logs[1] == logs[2]
    assert logs[3] == logs[4]
    for kind in ("enter", "disruption"):
        assert len({times(log, kind)[0] for log in logs}) == 3


@pytest.mark.parametrize("name", ["commuters", "demo", "split_and_join", "late_running"])
def test_a_fork_is_the_same_world_and_leaves_the_original_alone(name):
    with embed(name) as sim:
        sim.step(100)
        state, fork = sim.engine.save(events=[]), sim.fork()
        assert fork.engine.save(events=[]) == state
        log = events(fork, 900)
        assert sim.engine.save(events=[]) == state
        assert log and log == events(sim, 900)


def test_signals_platforms_and_blocks_are_given_by_track_and_offset():
    station = table("station", id="A", platforms=[on("main", 700)])
    with world(plain(3000, signals=[1000], generate_signals=False), station) as sim:
        network = sim.get_network()
    (signal,), (track,) = network["signals"], network["tracks"]
    assert (signal["track"], signal["offset"], signal["against"]) == ("main", 1000, False)
    assert network["stations"][0]["stops"] == [{"track": "main", "offset": 700}]
    assert track["blocks"] == [[0, 1000], [1, 3000]]
