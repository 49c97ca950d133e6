"""Whatever clients send: no overlap, no switch moved under a train, no signal passed at red."""

import random

import pytest

from fishplate.lab import embed
from fishplate.scenarios import loads
from support.chaos import GREATEST_RATE, Meddler, random_layout
from support.orders import assert_orders_have_no_cycle
from support.safety import Inspector

WATCHED = ["switch", "turn", "couple", "decouple", "enter"]
ON_ITS_WAY = ["running", "accelerating", "braking", "speed_limit"]


def meddle(seed, rounds):
    """Yield the client after each round of a command and a few steps, all inspected."""
    rng = random.Random(seed)
    with embed(loads(random_layout(rng))) as sim:
        meddler = Meddler(sim, seed)
        meddler.populate(4)
        inspector, events = Inspector(sim, GREATEST_RATE), []
        sim.engine.listeners.append(events.extend)

        def look():
            inspector.look(events)
            assert_orders_have_no_cycle(sim.engine.world.rail)
            events.clear()

        for _ in range(rounds):
            before = sim.engine.world.save()
            if meddler.command() is not None:
                assert sim.engine.world.save() == before, "a refused command changed the world"
            look()
            for _ in range(rng.randint(0, 3)):
                sim.step(rng.uniform(0, 4 if meddler.drawn else 25), until=WATCHED)
                look()
            yield sim


@pytest.mark.parametrize("seed", range(30))
def test_random_commands_on_random_layouts_are_safe(seed):
    for sim in meddle(seed, 120):
        for train in sim.get_trains():
            assert sim.explain(train)["message"]
            assert sim.get_braking_distance(train) <= sim.get_train(train)["authority"] + 1e-4


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_snapshot_after_random_commands_goes_on_alike_and_nothing_stands_unexplained(seed):
    *_, state = (sim.save_state() for sim in meddle(seed, 80))
    with embed(state) as sim:
        sim.step(300)
        with embed(sim.save_state()) as copy:
            for world in (sim, copy):
                world.step(600)
            assert copy.engine.world.save() == sim.engine.world.save()
        for train in sim.get_trains():
            stands = sim.get_speed(train) == 0 and sim.get_train(train)["accel"] == 0
            assert not stands or sim.explain(train)["reason"] not in ON_ITS_WAY


def test_the_inspector_finds_an_overlap_and_a_switch_moved_under_a_train():
    text = """
        layout.drawing = "     ---\\n    /\\n----------"
        train = [{ id = "a", at = [5, 3], facing = "east", wagons = 2 }]
    """
    with embed(loads(text)) as sim:
        inspector = Inspector(sim, GREATEST_RATE)
        with pytest.raises(AssertionError, match="moved under a"):
            inspector.look([{"kind": "switch", "switch": "P1", "time": 0}])
        body = sim.get_frame(["body"])["body"][0]
        assert inspector._meet(body, [[x + 2.9, y] for x, y in body])
        assert not inspector._meet(body, [[x + 3.1, y] for x, y in body])
