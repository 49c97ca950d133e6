"""Ordinary traffic that a dispatcher with no sense of time gets wrong, in ``cases/``."""

from pathlib import Path

import pytest

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from fishplate.scenarios import load
from support.events import pick, times
from support.lines import LEAVE, TURN, events, wait, world
from support.named_line import NAMED_LINE

CASES = Path(__file__).with_name("cases")


def run(name, seconds=86_400):
    with embed(load(CASES / name)) as sim:
        return events(sim, seconds), sim.get_summary()


def test_two_trains_on_a_model_railway_run_for_ever():
    log, _ = run("two_trains.toml")
    assert not pick(log, "deadlock")
    assert all(times(log, "arrive", train=name)[-1] > 85_000 for name in ("t0", "t1"))


@pytest.mark.parametrize("name", ["shuttles.toml", "shuttles_feed", "follower_feed"])
def test_trains_on_empty_double_track_keep_time(name):
    log, summary = run(name)
    assert summary["left"] == len(pick(log, "enter")) > 1
    assert summary["max_delay"] < 1


def test_a_goods_train_takes_the_loop_for_an_express():
    log, _ = run("overtake.toml")
    assert [event["train"] for event in pick(log, "leave")] == ["express", "goods"]
    assert times(log, "leave")[0] <= 1400
    assert not pick(log, "halt", train="express")


def test_the_fastest_path_is_taken_and_find_route_gives_the_shortest():
    assert times(run("fastest.toml")[0], "arrive") == [pytest.approx(330, abs=1)]
    with embed(load(CASES / "fastest.toml")) as sim:
        assert [5500, 9] in sim.find_route([300, 0], [11000, 0])["points"]


def test_a_train_that_is_due_to_enter_is_not_starved_by_a_flow():
    log, summary = run("starved_entry.toml")
    assert times(log, "enter", train="west")[0] == pytest.approx(times(log, "leave")[0], abs=1)
    assert summary["left"] == 61


def test_giving_a_train_its_own_orders_again_changes_nothing():
    with embed(load(CASES / "same_program.toml")) as sim:
        log = events(sim, 300)
        before = sim.engine.world.save()
        sim.set_program("up.1", sim.get_program("up.1")["orders"])
        assert sim.engine.world.save() == before
        assert log + events(sim, 86_100) == run("same_program.toml")[0]


def test_a_detour_leaves_the_rest_of_the_program_possible():
    log, summary = run("stranded_by_detour.toml")
    assert summary["left"] == 2
    assert not pick(log, "order_failed")


def test_a_deadlock_at_a_red_range_is_reported_once_and_then_nothing_is_due():
    with embed(load(CASES / "red_range_deadlock.toml")) as sim:
        (deadlock,) = events(sim, 7200, "deadlock")
        assert sorted(deadlock["trains"]) == ["goods", "shuttle"]
        assert sim.engine.world.rail.clock.next_due() is None


def test_a_held_train_gives_up_its_route_over_a_level_crossing():
    log, _ = run("crossing_shut.toml")
    assert times(log, "person_arrive") == [pytest.approx(375, abs=5)]


def test_trains_that_were_to_meet_in_a_loop_that_is_closed_run_in_turn():
    with world(NAMED_LINE) as sim:
        sim.close_track(on("loop", 30), on("loop", 770))
        assert len(events(sim, 3000, "leave")) == 2


def test_trains_with_no_way_through_do_not_wake_each_other_for_ever():
    back = drive(on("main", 0), via=[on("q1", 100)], stop=False)
    with embed((CASES / "no_way_through.snapshot").read_bytes()) as sim:
        sim.set_program("t2", [drive(on("e0", 625)), TURN, back, LEAVE])
        assert events(sim, 3600, "deadlock")


def yard(*trains):
    tables = (table("train", facing="east", **keys) for keys in trains)
    return world(f'[layout]\ndrawing = "{"-" * 60}"\n', *tables)


def test_a_train_whose_partner_is_taken_by_another_says_so_and_goes_on():
    fetch = [{"do": "couple", "train": "wagons"}, LEAVE]
    with yard(
        {"id": "far", "at": [3, 1], "program": fetch},
        {"id": "near", "at": [4, 1], "program": [wait(10), *fetch]},
        {"id": "wagons", "at": [6, 1], "locomotive": False, "wagons": 2},
    ) as sim:
        assert [event["train"] for event in events(sim, 7200, "order_failed")] == ["far"]
        assert sim.get_trains() == []


def test_a_train_waits_for_a_partner_that_another_will_set_down_again():
    lend = [{"do": "couple", "train": "wagons"}, wait(60), {"do": "decouple", "id": "wagons"}]
    with yard(
        {"id": "far", "at": [3, 1], "program": [wait(5), {"do": "couple", "train": "wagons"}]},
        {"id": "near", "at": [31, 1], "program": [wait(10), *lend]},
        {"id": "wagons", "at": [30, 1], "locomotive": False, "wagons": 2},
    ) as sim:
        log = events(sim, 7200)
        assert [event["train"] for event in pick(log, "couple")] == ["near", "far"]
        assert not pick(log, "order_failed")


def test_a_train_on_its_way_to_couple_can_itself_be_coupled_to():
    with yard(
        {"id": "banker", "at": [3, 1]},
        {"id": "engine", "at": [10, 1]},
        {"id": "wagons", "at": [30, 1], "locomotive": False, "wagons": 2},
    ) as sim:
        sim.set_speed("engine", 0)
        sim.couple("banker", to="engine")
        sim.step(5)
        sim.set_program("engine", [{"do": "couple", "train": "wagons"}, LEAVE])
        assert len(events(sim, 300, "couple")) == 1
        sim.set_speed("engine", None)
        assert [event["other"] for event in events(sim, 3600, "couple")] == ["wagons"]
        assert sim.get_trains() == []
