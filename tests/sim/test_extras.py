"""Trains at short notice: unnoticed while they fit, and trains like any other once they do not."""

import random

import pytest
from msgspec.structs import replace
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from fishplate.scenarios import generate, loads
from fishplate.sim.traffic.rules import RULES
from support import single_lines
from support.chaos import GREATEST_RATE, Meddler
from support.lines import LEAVE, plain, train, wait, world
from support.orders import assert_orders_have_no_cycle
from support.safety import Inspector
from support.timetables import random_timetable, through, times

LINE = plain(10_000, signals=range(1000, 10_000, 1000))


def hidden(sim):
    rail = sim.engine.world.rail
    return [rail.fleet.by_number[number].id for number in rail.dispatcher.extras.hidden]


def at_short_notice(scenario, rng):
    trains = (replace(spec, short_notice=rng.random() < 0.5) for spec in scenario.trains)
    return replace(scenario, trains=tuple(trains))


@pytest.mark.parametrize(("short", "first"), [(False, "goods"), (True, "express")])
def test_one_takes_what_the_timetable_leaves(short, first):
    rule = '[dispatching]\nrule = "timetable"\n'
    goods = through("goods", 20, 10_000, 100, short_notice=short)
    found = times(loads(LINE + rule + goods + through("express", 40, 10_000, 200)))
    assert min(found, key=lambda name: found[name]["arrive"]) == first


@pytest.mark.parametrize(("depart", "fits"), [(5000, True), (4100, False)])
def test_it_is_seen_once_a_later_train_is_planned_over_its_path(depart, fits):
    """That is first heard of while it stands on the line."""
    program = drive(on("main", 4900)), wait(4200), drive(on("main", 9900)), LEAVE
    extra = train("extra", 200, *program, depart=100, short_notice=True)
    sim = world(LINE, extra, through("express", 40, 10_000, depart))
    sim.step(400)
    assert hidden(sim) == ["extra"]
    sim.step(1500)
    assert hidden(sim) == hidden(embed(sim.save_state())) == ["extra"] * fits
    planned = sim.get_plan("express").calls[-1]["arrival"]
    arrivals = [e for e in sim.step(9000, events=True).events if e["kind"] == "arrive"]
    assert [event["train"] for event in arrivals] == ["extra", "express"]
    assert arrivals[-1]["time"] == approx(planned, abs=2)
    assert (planned == approx(depart + 245)) == fits


def test_it_is_sent_round_a_closure_as_soon_as_that_comes():
    line = single_lines.scenario(single_lines.chain("T1 - - L - T1"))
    keys = {"at": on("b0.0", 500), "facing": "east", "length": 150, "depart": 10}
    extra = table("train", id="extra", short_notice=True, program=[drive("b5"), LEAVE], **keys)
    sim = world(line, extra)
    sim.step(20)
    before = sim.get_plan("extra").points
    assert hidden(sim) == ["extra"]
    sim.add_disruption({"kind": "closure", "from": on("b3.0", 100), "to": on("b3.0", 200)})
    assert sim.get_plan("extra").points != before
    assert "leave" in [event["kind"] for event in sim.step(1000, events=True).events]


@pytest.mark.parametrize("seed", range(12))
def test_all_get_through_a_crowded_single_line(seed):
    scenario = at_short_notice(random_timetable(seed, 16, 9000), random.Random(seed))
    sim, left = embed(scenario), 0
    for _ in range(150):
        left += sum(event["kind"] == "leave" for event in sim.step(200, events=True).events)
        assert_orders_have_no_cycle(sim.engine.world.rail)
    assert left == 16


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_commands_are_safe_and_a_snapshot_goes_on_alike(seed):
    rng = random.Random(seed)
    scenario = at_short_notice(generate(20, seed=seed), rng)
    sim = embed(replace(scenario, dispatching=rng.choice([*RULES])))
    meddler, inspector, events = Meddler(sim, seed), Inspector(sim, GREATEST_RATE), []
    sim.engine.listeners.append(events.extend)
    copies = []
    for _ in range(40):
        meddler.command()
        inspector.watch(events, rng.uniform(0, 200))
        assert_orders_have_no_cycle(sim.engine.world.rail)
        if hidden(sim) and len(copies) < 3:
            copies.append((embed(sim.save_state()), sim.fork()))
    assert copies
    for loaded, forked in copies:
        assert hidden(loaded) == hidden(forked) != []
        for each in (loaded, forked):
            each.step(10_000)
        assert loaded.engine.world.save() == forked.engine.world.save()
