"""Many trains with no booked times: planned again whole after delays, or given new tours."""

import random

import pytest

from benchmarks.workloads import drive, grid, on, table
from fishplate.lab import embed
from support.lines import LEAVE, events, wait, world
from support.orders import assert_orders_have_no_cycle

TRAINS, HELD = 60, 4
LINES = [f"e{i}_{j}_{dx}" for i in range(3) for j in range(3) for dx in (0, 1) if (j, i)[dx] < 2]


def crowd(seed, rule="least_delay", priority=lambda n: 0):
    chance, trains = random.Random(seed), []
    for n in range(TRAINS):
        start, end = chance.sample(LINES, 2)
        facing = "east" if start.endswith("1") else "north"
        keys = {"at": on(f"{start}m", 300), "facing": facing, "depart": chance.randrange(600)}
        keys |= {"length": 100, "accel": 0.5, "max_speed": chance.choice([15, 30])}
        keys |= {"priority": priority(n)}
        trains.append(table("train", id=f"t{n}", program=[drive(end), LEAVE], **keys))
    return world(f'[dispatching]\nrule = "{rule}"\n', grid(3, 0), *trains)


def hold_some(sim):
    """Stop the few trains under way that have furthest to go."""
    sim.step(400)
    moving = [name for name in sim.get_trains() if sim.get_speed(name)]
    held = sorted(moving, key=lambda name: sim.get_plan(name)["calls"][-1]["arrival"])[-HELD:]
    for name in held:
        sim.set_speed(name, 0)
    return held


def still_to_plan(sim):
    return sim.engine.world.rail.dispatcher.control.mender.crowd.left


def until_it_is_being_planned(sim):
    for _ in range(100):
        sim.step(0.0001, until=["halt"])
        if still_to_plan(sim):
            return
        sim.step(60, until=["halt"])
    pytest.fail("the crowd was never planned again")


def total_of_journeys(sim, held):
    """The held trains are let go after ten minutes."""
    log = sim.step(1000 - sim.get_time(), events=True).events
    for name in held:
        sim.set_speed(name, None)
    log += sim.step(40_000, events=True).events
    assert sim.get_summary()["left"] == TRAINS
    return sum(event["time"] for event in log if event["kind"] == "leave")


def test_a_crowd_gets_through_much_sooner_than_in_the_order_first_planned():
    totals = dict.fromkeys(["least_delay", "timetable"], 0)
    for seed in range(1, 4):
        for rule in totals:
            with crowd(seed, rule) as sim:
                totals[rule] += total_of_journeys(sim, hold_some(sim))
    assert totals["least_delay"] < 0.9 * totals["timetable"]


def test_while_a_crowd_is_being_planned_it_can_be_read_saved_and_forked():
    with crowd(2) as sim:
        held = hold_some(sim)
        until_it_is_being_planned(sim)
        state = sim.save_state()
        last = sim.engine.world.rail.fleet.by_number[still_to_plan(sim)[0]].id
        assert sim.get_plan(last)["calls"][-1]["arrival"] > sim.get_time()
        assert sim.save_state() == state
        with embed(state) as loaded, sim.fork() as forked:
            assert len({total_of_journeys(each, held) for each in (sim, loaded, forked)}) == 1


def test_a_crowd_gets_through_though_trains_are_held_let_go_and_removed():
    chance = random.Random(3)
    with crowd(3) as sim:
        hold_some(sim)
        until_it_is_being_planned(sim)
        for _ in range(150):
            name = chance.choice(sim.get_trains())
            if chance.random() < 0.1:
                sim.remove_train(name)
            else:
                sim.set_speed(name, chance.choice([0, None, None]))
            sim.step(chance.choice([0.001, 10]))
            assert_orders_have_no_cycle(sim.engine.world.rail)
        for name in sim.get_trains():
            sim.set_speed(name, None)
        sim.step(40_000)
        assert not sim.get_trains() and sim.get_summary()["deadlocks"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_endless_trains_that_are_given_new_tours_all_keep_running(seed):
    chance = random.Random(seed)
    with world(grid(5, 12, seed)) as sim:
        stations = [station["id"] for station in sim.get_network()["stations"]]
        for _ in range(15):
            sim.step(300)
            tour = [order for at in chance.sample(stations, 3) for order in (drive(at), wait(30))]
            sim.set_program(chance.choice(sim.get_trains()), tour, repeat=True)
        sim.step(3600)
        arrived = {event["train"] for event in events(sim, 7200, "arrive")}
        assert arrived == set(sim.get_trains())
        assert sim.get_summary()["deadlocks"] == 0


def test_only_the_order_of_priorities_matters_where_mending_is_rationed():
    def leaving(lowest):
        with crowd(1, priority=lambda n: lowest + (n % 10 == 0)) as sim:
            return [(e["train"], e["time"]) for e in events(sim, 20_000, "leave")]

    assert leaving(-1) == leaving(0) == leaving(4)
