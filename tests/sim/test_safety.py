"""Whatever clients send: no overlap, no switch moved under a train, no signal passed at red."""

import random
from contextlib import nullcontext, suppress
from itertools import count, pairwise

import pytest

from benchmarks.workloads import table
from fishplate.client import BadState, NoRoute, SwitchLocked
from fishplate.lab import embed
from fishplate.protocol.frames import FIELDS
from fishplate.scenarios import loads
from fishplate.sim.traffic import crowds
from support.chaos import GREATEST_RATE, Meddler, random_layout
from support.lines import LEAVE, plain, train, wait, world
from support.orders import assert_orders_have_no_cycle
from support.safety import WATCHED, Inspector

ON_ITS_WAY = ["running", "accelerating", "braking", "speed_limit"]


def meddle(seed, rounds, layout=random_layout):
    """Yield the client after each round of a command and a few steps, all inspected."""
    rng = random.Random(seed)
    with embed(loads(layout(rng))) as sim:
        meddler = Meddler(sim, seed)
        meddler.populate(4)
        inspector, events = Inspector(sim, GREATEST_RATE, sim.engine.scenario.rules.switch_time), []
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


@pytest.mark.parametrize("seed", [*range(30), 75, 85, 94, 214, 631, 669, 847, 3101, 5012, 10434])
def test_random_commands_on_random_layouts_are_safe(seed):
    for sim in meddle(seed, 120):
        for name in sim.get_trains():
            assert sim.explain(name)["message"]
            assert sim.get_braking_distance(name) <= sim.get_train(name)["authority"] + 1e-4


@pytest.mark.parametrize("seed", [*range(2138, 2144), 20188])
def test_they_are_safe_and_come_to_an_end_under_metro_rules(seed):
    def layout(rng):
        return random_layout(rng).replace('"ideal"', '"metro"', rng.random() < 0.5)

    assert len(list(meddle(seed, 120, layout))) == 120


@pytest.mark.parametrize("seed", range(200, 206))
def test_they_are_safe_if_any_train_that_is_off_its_plan_counts_as_a_crowd(seed, monkeypatch):
    for name, value in {"LEAST_CROWD": 1, "LEAST_SHARE": 0, "FAR_OFF_S": 5}.items():
        monkeypatch.setattr(crowds, name, value)
    test_random_commands_on_random_layouts_are_safe(seed)


@pytest.mark.parametrize("seed", range(300, 304))
def test_what_a_server_reads_in_the_middle_of_an_instant_changes_nothing(seed):
    def end_state(every):
        calls = count()

        def read():
            if next(calls) % every == 0:
                engine.call("getFrame", list(FIELDS))
                engine.call("getSummary")
                for name in engine.call("getTrains"):
                    engine.call("getTrain", name)
                    with suppress(BadState):  # in the middle of a shunt
                        engine.call("getProgram", name)

        for sim in meddle(seed, 60):
            engine = sim.engine
            engine.call_meanwhile(read if every else bool)
        assert next(calls) >= every
        return engine.world.save()

    assert end_state(7) == end_state(0)


@pytest.mark.parametrize("seed", range(100, 112))
def test_a_snapshot_after_random_commands_goes_on_alike_and_nothing_stands_unexplained(seed):
    *_, state = (sim.save_state() for sim in meddle(seed, 80))
    with embed(state) as sim:
        sim.step(300)
        with embed(sim.save_state()) as copy:
            for each in (sim, copy):
                each.step(600)
            assert copy.engine.world.save() == sim.engine.world.save()
        for name in sim.get_trains():
            stands = sim.get_speed(name) == 0 and sim.get_train(name)["accel"] == 0
            assert not stands or sim.explain(name)["reason"] not in ON_ITS_WAY


@pytest.mark.parametrize("seed", range(6))
def test_no_train_is_cleared_to_a_signal_whose_overlap_another_is_in(seed):
    rng, overlap = random.Random(seed), 180
    rules = f'[signalling]\npreset = "{rng.choice(["three_aspect", "four_aspect"])}"\n'
    signals = sorted(rng.sample(range(500, 9500, 100), 14))
    stops = ([rng.uniform(2000, 9000), wait(rng.uniform(0, 200)), 9990, LEAVE] for _ in range(6))
    trains = (train(f"t{n}", 250, *program, depart=n) for n, program in enumerate(stops))
    with world(rules, plain(signals=signals, generate_signals=False), *trains) as sim:
        tight = 0
        while sim.get_summary()["left"] < 6:
            sim.step(rng.uniform(0, 8))
            for name in sim.get_trains():
                sim.set_speed(name, rng.choice([None] * 8 + [0, 15]))
            for ahead, behind in pairwise(map(sim.get_train, sim.get_trains())):
                end = behind["x"] + behind["authority"]
                signal = next((at for at in signals if at >= end - 1e-3), None)
                if signal is not None and end > signals[0] + 1e-3:
                    assert ahead["x"] - ahead["length"] >= signal + overlap - 1e-3
                    tight += ahead["x"] - ahead["length"] < signal + overlap + 200
    assert tight


def test_the_inspector_finds_a_train_on_a_switch_that_is_still_moving():
    text = 'layout.drawing = "     ---\\n    /\\n----------"\n'
    with world(text, table("train", id="a", at=[1, 3], facing="east", accel=1)) as sim:
        inspector = Inspector(sim, GREATEST_RATE, switch_time=60)
        sim.step(1, events=True)
        sim.set_speed("a", 10)
        inspector.look([{"kind": "switch", "switch": "P1", "time": 0}])
        with pytest.raises(AssertionError, match="as it moves"):
            for _ in range(30):
                inspector.look(sim.step(1, events=True).events)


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


@pytest.mark.parametrize(("run", "events"), [(0, ["switch", "depart", "arrive"]), (0.1, None)])
def test_on_a_drawing_a_train_takes_either_leg_until_its_front_is_past_the_cell(run, events):
    text = 'layout.drawing = "     ---\\n    /\\n----------"\n'
    with world(text, table("train", id="a", at=[4, 3], facing="east", wagons=1)) as sim:
        sim.set_speed("a", run)
        sim.step(1, events=True)
        sim.set_speed("a", None)
        with pytest.raises(SwitchLocked):
            sim.toggle_switch("P1")
        with nullcontext() if events else pytest.raises(NoRoute):
            sim.set_program("a", [{"do": "drive", "to": [8, 1]}])
            assert [event["kind"] for event in sim.step(60, events=True).events] == events
