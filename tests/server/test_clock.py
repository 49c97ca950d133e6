"""Several clients and one clock: long steps, playing, and loads."""

import time

import pytest

from fishplate.client import connect
from fishplate.engine import Engine
from fishplate.scenarios import loads
from support.small_railway import LINE, SHUTTLE
from support.waiting import eventually
from support.wire import Wire, serving

YEARS = 1e9


def stands_still(sim):
    before = sim.get_time()
    time.sleep(0.05)
    return sim.get_time() == before


def test_others_are_served_during_a_long_step_which_ends_with_its_client():
    with serving(SHUTTLE) as address, connect(address) as sim:
        with Wire(address) as long:
            long.send("step", YEARS)
            eventually(sim.get_time)
            with sim.batch() as batch:
                before, after = batch.step(0), batch.step(0.25, fields=["x"])
            assert after.result().frame.time == after.result().time > before.result().time + 0.249
        eventually(lambda: stands_still(sim))
        assert sim.get_time() < YEARS


def test_a_factor_is_for_all_clients_and_neither_starts_nor_stops_the_clock():
    with serving(SHUTTLE) as address, connect(address) as sim, connect(address) as other:
        sim.set_factor(50)
        assert other.get_status()["factor"] == 50
        assert stands_still(sim)
        assert other.play()["factor"] == 50
        status = sim.set_factor(2)
        assert (status["playing"], status["factor"]) == (True, 2)


def test_others_are_served_during_a_long_pipeline_which_is_answered_in_order():
    with serving(SHUTTLE) as address, connect(address) as sim, Wire(address) as piped:
        for _ in range(200):
            piped.send("step", 1000)
        assert eventually(sim.get_time) < 200 * 1000
        assert [piped.result()["time"] for _ in range(200)] == [1000 * n for n in range(1, 201)]


def test_the_world_starts_paused_and_plays_no_faster_than_asked():
    with serving(LINE) as address, connect(address) as sim:
        assert stands_still(sim)
        started = time.monotonic()
        assert sim.play(50)["playing"]
        assert sim.step(5).time >= 5
        assert sim.pause()["time"] <= 50 * (time.monotonic() - started)
        assert stands_still(sim)
        assert sim.play()["factor"] == 50


def test_a_step_in_a_playing_world_ends_at_its_event():
    with serving(LINE) as address, connect(address) as sim:
        with sim.batch() as batch:
            batch.play(500)
            step = batch.step(1e6, until="leave")
        assert step.result().time == pytest.approx(170)


@pytest.mark.parametrize("playing", [False, True])
def test_the_world_goes_on_when_a_client_vanishes_after_execute_move(playing):
    with serving(LINE) as address, connect(address) as sim:
        if playing:
            sim.play(100)
        with connect(address, name="tracker") as tracker:
            moved = tracker.execute_move(1).time
            assert stands_still(sim)
            assert sim.get_time() == moved
            assert sim.get_status()["waiting_for"] == ["tracker"] * playing
        assert sim.step(1).time > moved + 0.999


@pytest.mark.parametrize("how", ["loadState", "reset"])
def test_a_load_ends_another_clients_long_step_and_tells_it(how):
    with serving(SHUTTLE) as address, Wire(address) as loader, Wire(address) as long:
        params = [loader.call("saveState")] if how == "loadState" else []
        long.send("step", YEARS, {"events": False})
        long.send("getTime")
        eventually(lambda: loader.call("getTime"))
        loader.call(how, *params)
        assert long.reply()[0]["code"] == "bad_state"
        assert long.result() == 0
        assert (long.notifications, loader.notifications) == ([("loaded", {"time": 0})], [])
        assert long.call("step", 2) == {"time": 2}


def test_a_playing_world_plays_on_from_where_a_load_puts_it():
    with serving(LINE) as address, connect(address) as sim:
        sim.step(1e6)
        sim.play(10)
        sim.reset()
        assert eventually(sim.get_time) < 1e5
        assert sim.get_status()["loads"] == 1


def test_a_fault_while_playing_pauses_the_world_and_the_server_lives(monkeypatch):
    engine = Engine(loads(LINE))
    with serving(engine) as address, connect(address) as sim:
        monkeypatch.setattr(engine, "advance", lambda *_: 1 / 0)
        sim.subscribe(events=True)
        sim.play(1)
        kind, error = sim.receive(30)
        assert (kind, error["code"], sim.get_status()["playing"]) == ("halted", "internal", False)
        monkeypatch.undo()
        assert sim.step(1).time == 1
