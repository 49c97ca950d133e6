"""Motion against closed forms, and the same run whatever the steps and the reads."""

import math
import random

import pytest
from pytest import approx

from benchmarks.workloads import corridor, drive, on, table
from fishplate.lab import embed
from support.events import times
from support.lines import LEAVE, events, plain, running_time, train, wait, world


@pytest.mark.parametrize("signalling", ["fixed", "moving"])
@pytest.mark.parametrize("seed", range(12))
def test_arrival_times_equal_the_closed_form(signalling, seed):
    rng = random.Random(seed)
    accel, decel, top = rng.uniform(0.1, 1.5), rng.uniform(0.1, 1.5), rng.uniform(5, 39)
    stops = sorted(rng.uniform(201, 10_000) for _ in range(4))
    program = [order for stop in stops for order in (stop, wait(7))]
    with world(
        plain(signalling=signalling),
        train("a", 200, *program, accel=accel, decel=decel, max_speed=top),
    ) as sim:
        arrivals = events(sim, 1e5, "arrive")
    time = -7
    for start, stop, arrival in zip([200, *stops], stops, arrivals, strict=False):
        time += 7 + running_time(stop - start, top, accel, decel)
        assert (arrival["time"], arrival["x"]) == (approx(time, abs=1e-6), approx(stop, abs=1e-9))
    assert len(arrivals) == 4


def test_a_corridor_trip_takes_its_closed_form_time():
    with world(corridor(1)) as sim:
        assert [e["time"] for e in events(sim, 2700, "leave")] == [2334.75, 2634.75]


def test_a_lower_limit_holds_until_the_tail_has_cleared_it():
    slow = table("stretch", **{"from": on("main", 4000)}, to=on("main", 5000), speed_limit=10)
    with world(plain(), slow, train("a", 200, 10_000)) as sim:
        at_limit = 80 + (3800 - 1600 - 1500) / 40 + 60
        sim.step(at_limit)
        assert (sim.get_position("a")[0], sim.get_speed("a")) == approx((4000, 10), abs=1e-6)
        sim.step(119.9)
        assert sim.get_speed("a") == approx(10)
        (arrival,) = events(sim, 1000, "arrive")
    assert arrival["time"] == approx(at_limit + 120 + 60 + (4800 - 1500 - 1600) / 40 + 80, abs=1e-6)


def test_an_order_sets_its_own_speed_and_rate():
    with world(plain(), train("a", 200, drive(on("main", 3000), speed=12, accel=0.2), 5000)) as sim:
        first, second = (event["time"] for event in events(sim, 2000, "arrive"))
    assert first == approx(running_time(2800, 12, 0.2), abs=1e-6)
    assert second - first == approx(running_time(2000, 40, 0.5), abs=1e-6)


def test_a_set_speed_lasts_through_stops_until_it_is_handed_back():
    with world(plain(), train("a", 200, 2000, 4000, 9000)) as sim:
        sim.set_speed("a", 10)
        legs = running_time(1800, 10, 0.5) + running_time(2000, 10, 0.5)
        assert events(sim, legs, "arrive")[-1]["time"] == approx(legs, abs=1e-6)
        sim.set_speed("a", None)
        (last,) = events(sim, 1000, "arrive")
    assert last["time"] == approx(legs + running_time(5000, 40, 0.5), abs=1e-6)


def test_speeds_set_every_second_agree_with_a_stepwise_integration():
    rng, s, v = random.Random(1), 200.0, 0.0
    with world(plain(100_000), train("a", 200, 100_000)) as sim:
        for _ in range(1500):
            target = rng.choice([min(v + rng.uniform(0, 0.4), 50), rng.uniform(1, 50)])
            sim.set_speed("a", target)
            sim.step(1)
            change = max(min(min(target, 40) - v, 0.5), -0.5)
            ramp = abs(change) / 0.5
            s, v = s + ramp * (v + change / 2) + (1 - ramp) * (v + change), v + change
            assert (sim.get_position("a")[0], sim.get_speed("a")) == approx((s, v), abs=1e-6)


def test_a_train_driven_by_hand_stops_at_the_buffers():
    with world(plain(3000), train("a", 200)) as sim:
        assert events(sim, 100, "depart") == []
        sim.set_speed("a", 99)
        (halt,) = events(sim, 1000, "halt")
    assert (halt["reason"], halt["x"]) == ("dead_end", 3000)
    assert halt["time"] == approx(100 + running_time(2800, 40, 0.5), abs=1e-6)


@pytest.mark.parametrize("name", ["demo", "mountain", "commuters"])
def test_the_log_is_the_same_for_any_steps_and_any_reads(name):
    def log(step, read):
        with embed(name) as sim:
            found = []
            for _ in range(round(700 / step)):
                found += sim.step(step, events=True).events
                for train_id in sim.get_trains() if read else ():
                    sim.get_train(train_id), sim.explain(train_id)
                    sim.get_frame(["x", "route", "signals", "switches"])
            return found, sim.save_state()

    whole = log(700, read=False)
    assert len(whole[0]) > 3
    assert log(0.1, read=False)[0] == whole[0]
    assert log(7, read=True)[0] == whole[0]


@pytest.mark.parametrize("hilly", [False, True])
def test_a_frame_has_the_same_bits_as_single_reads(hilly):
    fields = ["speed", "x", "y", "odometer", "accel"]
    with world(corridor(5, hilly=hilly, stagger=3.7)) as sim:
        for seconds in (1500, 0.3, 11, 700, 50, 1):
            frame = sim.step(seconds, fields=fields).frame
            singly = [sim.get_train(name) for name in frame.ids]
            assert len(singly) > 16  # enough for numpy to be used
            for field in fields:
                assert frame[field].tolist() == [state[field] for state in singly]


def test_a_flow_waits_for_its_place_and_loses_no_train():
    with world(plain(signals=[1000]), train("f", 200, 9000, LEAVE, every=1, count=4)) as sim:
        entries = events(sim, 5000, "enter")
        assert sim.get_summary()["left"] == 4
    assert [event["train"] for event in entries] == ["f.0", "f.1", "f.2", "f.3"]
    assert entries[1]["time"] == approx(math.sqrt(2 * 1000 / 0.5), abs=1e-6)


@pytest.mark.parametrize("how", ["passing", "new_orders"])
def test_a_plan_has_a_moving_train_keep_its_rate_as_its_driver_does(how):
    gently = drive(on("main", 6000), accel=0.1)
    first = [drive(on("main", 5000), stop=False), gently] if how == "passing" else [9000]
    with world(plain(signals=range(500, 10_000, 500)), train("t", 200, *first)) as sim:
        sim.step(100)
        if how == "new_orders":
            sim.set_program("t", [gently])
        foretold = sim.get_plan("t")["calls"][0]["arrival"]
        assert times(events(sim, 999), "arrive") == [approx(foretold)]
    assert foretold == approx(running_time(5800, 40, 0.5))
