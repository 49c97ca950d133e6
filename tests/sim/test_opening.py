"""The plans with which a timetable opens are shared by its worlds, which must not show."""

import random
from itertools import cycle

import pytest
from msgspec.structs import replace
from pytest import approx

from benchmarks.workloads import drive, on
from fishplate.client import FishplateError
from fishplate.lab import embed
from fishplate.scenarios import generate
from fishplate.scenarios.model import Spread
from fishplate.scenarios.programs.steps import delayed
from fishplate.sim.traffic.rules import RULES
from support.chaos import GREATEST_RATE, Meddler
from support.lines import LEAVE, plain, running_time, train, world
from support.orders import assert_orders_have_no_cycle
from support.safety import Inspector

HOUR = 3600
ALONE = running_time(9000, 40, 0.5)


def timed(name, depart, **more):
    journey = drive(on("main", 9200), due=depart + ALONE + 1)
    return train(name, 200, journey, LEAVE, depart=depart, **more)


def planned(sim):
    rail = sim.engine.world.rail
    return [rail.fleet.by_number[number].id for number in rail.dispatcher.schedule.plans]


def log(scenario, seed):
    return embed(scenario, seed=seed).step(12 * HOUR, events=True).events


@pytest.mark.parametrize("performance", [1.0, Spread("uniform", min=0.8, max=1.0)])
def test_a_run_is_the_same_whichever_seeds_came_before_it(performance):
    scenario, late = generate(12, seed=3), Spread("exponential", 120)
    keys = {"depart_delay": late, "performance": performance}
    trains = tuple(replace(spec, **keys) for spec in scenario.trains)
    scenario = replace(scenario, trains=trains, start=scenario.start - 2 * HOUR)
    assert len(planned(embed(scenario))) == 12
    in_turn = [log(scenario, seed) for seed in range(3)]
    assert in_turn == [log(replace(scenario), seed) for seed in range(3)]
    assert in_turn[0] != in_turn[1]


def test_it_ends_at_the_first_train_that_has_no_times():
    untimed = train("b", 200, 9200, LEAVE, depart=3 * HOUR)
    assert planned(world(plain(), timed("a", 2 * HOUR), untimed, timed("c", 4 * HOUR))) == ["a"]


def test_a_train_at_short_notice_is_no_part_of_it():
    extra = timed("extra", 3 * HOUR, short_notice=True)
    assert planned(world(plain(), timed("a", 2 * HOUR), extra, timed("c", 4 * HOUR))) == ["a", "c"]


def test_a_plan_that_is_upset_hours_before_is_made_again_when_its_train_is_near():
    sim = world(plain(), timed("a", 5 * HOUR))
    slow = {"kind": "speed_limit", "from": on("main", 4000), "to": on("main", 4800), "speed": 2}
    sim.add_disruption(slow | {"seconds": HOUR})
    assert planned(sim) == []
    sim.step(4.5 * HOUR)
    assert planned(sim) == ["a"]
    assert sim.get_plan("a").calls[0]["arrival"] == approx(5 * HOUR + ALONE, abs=1)


@pytest.mark.parametrize("seed", [0, 1, 2, 130])
def test_random_commands_on_a_timetable_that_is_planned_hours_ahead_are_safe(seed):
    rng, scenario = random.Random(seed), generate(16, seed=seed)
    later = tuple(
        replace(spec, depart=spec.depart + shift, program=delayed(spec.program, shift))
        for spec, shift in zip(scenario.trains, cycle([60, 60, 2 * HOUR]))
    )
    sim = embed(replace(scenario, trains=later, dispatching=rng.choice([*RULES])))
    assert len(planned(sim)) == 16
    meddler, inspector, events = Meddler(sim, seed), Inspector(sim, GREATEST_RATE), []
    sim.engine.listeners.append(events.extend)
    for _ in range(60):
        meddler.command()
        if to_come := [each["id"] for each in sim.get_timetable() if each["state"] == "due"]:
            order_a_train_that_has_yet_to_enter(sim, rng.choice(to_come), meddler)
        inspector.watch(events, rng.uniform(0, 200))
        assert_orders_have_no_cycle(sim.engine.world.rail)
    copy = embed(sim.save_state())
    for each in (sim, copy):
        each.step(3 * HOUR)
    assert copy.engine.world.save() == sim.engine.world.save()


def order_a_train_that_has_yet_to_enter(sim, name, meddler):
    rng = meddler.rng
    commands = [
        lambda: sim.set_program(name, meddler.program()),
        lambda: sim.set_priority(name, rng.randint(0, 2)),
        lambda: sim.set_order(meddler.place_ahead(name), [name, *sim.get_trains()[:1]]),
        lambda: sim.add_disruption({"kind": "breakdown", "train": name, "seconds": 600}),
        lambda: sim.remove_train(name),
    ]
    try:
        rng.choice(commands + [lambda: sim.get_plan(name)] * 10)()
    except FishplateError as error:
        assert error.code != "internal", error
