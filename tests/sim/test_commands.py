"""Moving, adding, removing and reprogramming trains, and asking about routes."""

import json

import pytest
from pytest import approx

from benchmarks.workloads import drive, on
from fishplate.client import FishplateError
from fishplate.lab import embed
from fishplate.scenarios import dumps, loads
from support.lines import LEAVE, TURN, events, plain, running_time, train, wait, world
from support.needs import ROOT

DRAWINGS = sorted((ROOT / "tests/scenarios/drawings").glob("*.json"))


def refused(call, *args, **options):
    with pytest.raises(FishplateError) as refusal:
        call(*args, **options)
    return refusal.value.code


@pytest.mark.parametrize("path", DRAWINGS, ids=lambda path: path.stem)
def test_routes_on_the_test_drawings_are_found_and_driven(path):
    for route in json.loads(path.read_text())["routes"]:
        with embed(path.with_suffix(".txt")) as sim:
            ends, facing = (route["from"], route["to"]), route["facing"]
            engine = {"id": "a", "at": ends[0], "facing": facing, "accel": 1, "max_speed": 10}
            engine["program"] = [drive(ends[1])]
            if route["cells"] is None:
                assert refused(sim.find_route, *ends, facing=facing) == "no_route"
                assert refused(sim.add_train, engine) == "no_route"
                continue
            found = sim.find_route(*ends, facing=facing)
            assert found["length"] == 25 * route["cells"]
            assert (found["points"][0], found["points"][-1]) == ends
            sim.add_train(engine)
            (arrival,) = events(sim, 1000, "arrive")
            assert arrival["time"] == approx(running_time(found["length"], 10, 1), abs=1e-6)
            assert sim.get_position("a") == ends[1]


def test_a_moved_train_is_routed_on_from_where_it_is_put():
    with world(plain(), train("a", 200, 9000)) as sim:
        sim.step(50)
        run = sim.get_train("a")["odometer"]
        assert sim.move_to_xy("a", 5000, 30) == [5000, 0]
        assert (sim.get_speed("a"), sim.get_train("a")["odometer"]) == (0, approx(run))
        (arrival,) = events(sim, 1000, "arrive")
    assert arrival["time"] == approx(50 + running_time(4000, 40, 0.5), abs=1e-6)


def test_a_train_moved_at_speed_has_room_to_stop():
    with world(plain(signalling="moving"), train("a", 200, 7000), train("b", 8000)) as sim:
        assert refused(sim.move_to_xy, "a", 6900, 0, speed=30) == "bad_argument"
        assert refused(sim.move_to_xy, "a", 3000, 0, speed=41) == "bad_argument"
        sim.move_to_xy("a", 3000, 0, speed=40)
        (arrival,) = events(sim, 1000, "arrive")
    assert arrival["time"] == approx((4000 - 1600) / 40 + 80, abs=1e-6)


def test_a_train_moved_at_speed_stops_one_that_had_not_yet_needed_its_braking_distance():
    line = plain(signals=range(1000, 10_000, 1000), generate_signals=False)
    with world(line, train("a", 200, 6990), train("b", 9900, wait(5000), LEAVE)) as sim:
        sim.step(1)
        sim.move_to_xy("b", 8400, 0, facing="west", speed=40)
        sim.step(1000)
        assert (sim.get_position("a"), sim.get_position("b")) == ([6000, 0], [approx(6800), 0])


def test_a_place_on_another_train_or_in_its_braking_distance_is_occupied():
    with world(plain(signalling="moving"), train("a", 200, 9000), train("b", 9800)) as sim:
        sim.step(100)  # a is at 2,600 m, and needs 1,600 m to stop
        assert refused(sim.move_to_xy, "b", 2500, 0) == "occupied"
        assert refused(sim.move_to_xy, "b", 4300, 0) == "occupied"
        assert refused(sim.move_to_xy, "b", 1500, 0, speed=35) == "occupied"
        assert refused(sim.move_to_xy, "b", 5000, 101) == "off_track"
        assert refused(sim.move_to_xy, "b", 100, 0, facing="east") == "off_track"
        sim.move_to_xy("b", 4500, 0)
        sim.step(500)
        assert sim.get_position("a") == [4300, 0]


def test_a_new_program_is_taken_up_without_stopping():
    with world(plain(), train("a", 200, 9000)) as sim:
        sim.step(100)
        assert refused(sim.set_program, "a", [drive(on("main", 3000))]) == "no_route"
        sim.set_program("a", [drive(on("main", 6000)), TURN, drive(on("main", 1000))])
        there, back = (event["time"] for event in events(sim, 2000, "arrive"))
    assert there == approx(running_time(5800, 40, 0.5), abs=1e-6)
    assert back - there == approx(running_time(4800, 40, 0.5), abs=1e-6)


def test_a_train_that_has_not_entered_says_why():
    with world(plain(), train("a", 200), train("b", 300, 9000, depart=90)) as sim:
        assert sim.explain("b")["message"] == "b is due to enter at 00:01:30"
        assert refused(sim.get_speed, "b") == "unknown_train"
        sim.step(100)
        assert sim.explain("b")["blocked_by"] == ["a"]
        sim.remove_train("a")
        assert sim.get_trains() == ["b"]


def test_ahead_lists_signals_and_the_stop():
    with world(plain(signals=[1000, 3000]), train("a", 200, 4000)) as sim:
        sim.set_signal("s3000", "red")
        state = sim.get_train("a")
    seen = [(item["kind"], item["distance"], item.get("aspect")) for item in state["ahead"]]
    assert seen == [("signal", 800, "green"), ("signal", 2800, "red"), ("stop", 3800, None)]
    assert (state["state"], state["next_stop"]) == ("moving", [4000, 0])


def test_an_overdue_train_counts_towards_the_greatest_delay():
    with world(plain(), train("a", 200, drive(on("main", 9000), due=100))) as sim:
        sim.step(150)
        assert sim.get_summary()["max_delay"] == 50
        (arrival,) = events(sim, 1000, "arrive")
        assert arrival["delay"] == sim.get_summary()["max_delay"] == 200


def test_a_train_can_run_off_the_layout_at_speed():
    text = plain() + train("a", 200, drive(on("main", 10_000), stop=False), LEAVE)
    assert loads(dumps(loads(text))) == loads(text)
    with world(text) as sim:
        sim.step(270)
        assert refused(sim.set_program, "a", []) == "bad_state"
        assert refused(sim.set_program, "a", [drive([9000, 0], stop=False)]) == "bad_argument"
        (left,) = events(sim, 100, "leave")
    assert (left["time"], left["odometer"]) == (80 + (9800 - 1600) / 40, 9800)


def test_a_decoupled_part_needs_a_name_that_a_scenario_could_give():
    with world(plain(), train("a", 500, wagons=2)) as sim:
        assert refused(sim.decouple, "a", id="\x1b[2J") == "bad_argument"
        assert sim.decouple("a", id="rear") == "rear"


def test_frames_follow_trains_that_are_turned_or_moved_within_a_block():
    trains = [train(f"t{n}", 2000 * n + 300, 2000 * n + 1900) for n in range(20)]
    with world(plain(40_000), *trains) as sim:
        sim.step(10)
        sim.set_speeds(sim.get_trains(), [0] * 20)
        sim.step(10, fields=["x"])
        sim.set_program("t3", [TURN])
        sim.set_program("t4", [])
        sim.move_to_xy("t4", 9000, 0)
        frame = sim.get_frame(["x"])
        assert frame["x"].tolist() == [sim.get_position(name)[0] for name in frame.ids]
        assert frame["x"][3:5].tolist() == [6150, 9000]
