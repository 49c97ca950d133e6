"""Splitting and joining, by orders and by commands."""

import pytest
from pytest import approx

from support.yards import COUPLE, END, LOOP, MAIN, TURN, Ground

STOCK = {
    "engine": {"mass": "50 t", "length": 25, "tractive_effort": "50 kN", "power": "10 MW"},
    **{name: {"mass": "50 t", "length": 25} for name in "pqrs"},
}


def vehicles(sim, name):
    return sim.get_train(name)["vehicles"]


def wait(seconds):
    return {"do": "wait", "seconds": seconds}


@pytest.mark.parametrize("after", [1, 2, 3, 4])
def test_decouple_at_any_vehicle_and_couple_again(ground, after):
    consist = ["engine", *"pqrs"]
    sim = ground.open("line", stock=STOCK, train=[ground.train("a", 10, consist=consist)])
    assert sim.decouple("a", after) == "a/1"
    assert (vehicles(sim, "a"), vehicles(sim, "a/1")) == (consist[:after], consist[after:])
    assert (sim.where("a"), sim.where("a/1")) == ((10, MAIN), (10 - after, MAIN))
    sim.couple("a")
    assert (sim.get_trains(), vehicles(sim, "a"), sim.where("a")) == (["a"], consist, (10, MAIN))
    assert sim.decouple("a") == "a/2"
    pairs = [(e["kind"], e["train"], e["other"]) for e in sim.run(0).events if "other" in e]
    assert pairs == [("decouple", "a", "a/1"), ("couple", "a", "a/1"), ("decouple", "a", "a/2")]


@pytest.mark.parametrize("by", ["order", "command"])
def test_it_draws_up_at_walking_pace(ground, by):
    program = [COUPLE] if by == "order" else []
    trains = [ground.train("a", 4, program=program), ground.wagons("w", 30)]
    sim = ground.open("line", train=trains, signal=[ground.beside(20)])
    if by == "command":
        sim.couple("a")
    creep = 20 + (550 - 100 - 97.75) / 10 + 17
    assert sim.run(creep + 10).get_speed("a") == approx(1.5)
    assert sim.get_train("a")["state"] == "shunting"
    assert sim.until("couple")["time"] == approx(creep + (50 - 2.25) / 1.5 + 3)
    assert (sim.get_trains(), sim.where("a"), len(vehicles(sim, "a"))) == (["a"], (30, MAIN), 5)


@pytest.mark.parametrize(("facing", "order"), [("east", "pq"), ("west", "qp")])
def test_wagons_keep_their_order_on_the_track(ground, facing, order):
    wagons = ground.train("w", 30, MAIN, facing, consist=["p", "q"])
    trains = [ground.train("a", 4, consist=["engine", "r"], program=[COUPLE]), wagons]
    sim = ground.open("line", stock=STOCK, train=trains, signal=[ground.beside(20)]).run(300)
    assert vehicles(sim, "a") == [*order, "engine", "r"]


def test_a_moving_train_draws_up_without_stopping_first(ground):
    signals = [ground.beside(50)]
    sim = ground.open("line", train=[ground.train("a", 4), ground.wagons("w", 60)], signal=signals)
    sim.set_speed("a", 10)
    sim.run(30).couple("a")
    assert sim.run(30).get_speed("a") == approx(10)
    assert sim.run(300).where("a") == (60, MAIN)


def test_a_command_to_couple_interrupts_a_program(ground):
    train = ground.train("a", 4, program=[ground.drive(70, via=[ground.at(6)])])
    sim = ground.open("loop", train=[train, ground.wagons("w", 40, LOOP)])
    sim.run(15).couple("a", to="w")
    sim.couple("a", to="w")
    assert sim.run(500).where("a") == (70, MAIN)
    assert (sim.get_train("a")["length"], sim.find("order_failed")) == (125, [])


def test_so_it_does_a_program_that_only_waits_for_ever(ground):
    train = ground.train("a", 4, program=[wait(20)], repeat=True)
    sim = ground.open("loop", train=[train, ground.wagons("w", 40, LOOP)])
    sim.couple("a")
    assert sim.run(300).get_trains() == ["a"]
    assert sim.get_train("a")["program"][0] == "wait 20 s"


def test_with_no_name_it_finds_wagons_that_the_switches_do_not_lie_for(ground):
    sim = ground.open("fork", train=[ground.train("a", 4), ground.wagons("w", 40, LOOP)])
    sim.couple("a")
    assert sim.run(300).where("a") == (40, LOOP)


@pytest.mark.parametrize("manual", [False, True])
def test_a_switch_at_the_joint_is_set_before_the_train_gets_there(manual):
    """The wagons stand on the trunk and end at the very point of the switch."""
    ground = Ground("polyline", "moving")
    trains = [ground.wagons("w", 19), ground.train("a", 40, LOOP, "west", program=[COUPLE])]
    sim = ground.open("fork", train=trains, switch=[{"at": ground.west_switch, "manual": manual}])
    if manual:
        assert "P1 lies against" in sim.until("order_failed")["reason"]
        assert not sim.find("switch")
    else:
        sim.until("switch")
        assert sim.where("a")[0] > 21
        assert sim.run(200).get_trains() == ["a"]


def test_standing_wagons_block_the_track_until_they_are_taken_away(ground):
    program = [ground.drive(30), {"do": "decouple"}, ground.drive(END), {"do": "leave"}]
    trains = [ground.train("a", 10, program=program)]
    trains.append(ground.train("b", 4, depart=200, program=[ground.drive(60)]))
    sim = ground.open("line", train=trains, signal=[ground.beside(6), ground.beside(20)]).run(600)
    assert sim.explain("b")["blocked_by"] == ["a/1"]
    sim.remove_train("a/1")
    assert sim.run(300).where("b") == (60, MAIN)


def test_it_propels_wagons_into_a_siding_and_leaves_them(ground):
    spot = [ground.drive(50, LOOP), TURN, {"do": "decouple", "id": "left"}]
    train = ground.train("a", 5, MAIN, "west", program=[TURN, *spot, ground.drive(2, MAIN, "west")])
    sim = ground.open("fork", train=[train]).run(600)
    assert (sim.where("left"), sim.where("a")) == ((48, LOOP), (2, MAIN))


def test_acceleration_follows_the_consist(ground):
    sim = ground.open(
        "line", stock=STOCK, train=[ground.train("a", 10, consist=["engine", *"pqr"])]
    )

    def acceleration():
        sim.set_speed("a", 20)
        speed = sim.run(2).get_speed("a")
        sim.set_speed("a", 0)
        sim.run(20)
        return speed / 2

    assert acceleration() == approx(50 / 200)
    sim.decouple("a", 2)
    assert acceleration() == approx(50 / 100)
    sim.turn("a")
    sim.couple("a")
    sim.until("couple")
    assert acceleration() == approx(50 / 200)


def test_a_slow_locomotive_holds_a_train_back_only_while_it_is_coupled(moving):
    trains = [moving.train("a", 10), moving.train("banker", 7, wagons=0, max_speed=3, accel=0.1)]
    sim = moving.open("line", train=trains)
    sim.couple("a")
    assert sim.get_train("a")["max_speed"] == 3
    sim.decouple("a", 3, id="banker")
    assert [sim.get_train(name)["max_speed"] for name in ("a", "banker")] == [10, 3]


def test_a_second_locomotive_rescues_a_train_that_has_stalled(ground):
    heavy = ground.train("heavy", 30, consist=["engine", *"pqrs"], program=[ground.drive(70)])
    hill = {"from": ground.at(24), "to": ground.at(END), "gradient": "2.5 %"}
    trains = [heavy, ground.train("banker", 4, consist=["engine"])]
    sim = ground.open("line", stock=STOCK, train=trains, stretch=[hill], signal=[ground.beside(20)])
    assert sim.run(60).why("heavy") == "stall"
    sim.couple("banker")
    assert sim.run(900).where("heavy") == (70, MAIN)


def test_it_couples_to_an_automatic_train_that_stands_at_a_dead_end(ground):
    trains = [ground.train("auto", 70, auto_drive=True), ground.train("a", 4)]
    sim = ground.open("line", train=trains, signal=[ground.beside(20)]).run(100)
    sim.couple("a")
    assert sim.run(400).get_trains() == ["a"]
    assert sim.where("a") == (END - 1, MAIN)


def test_it_waits_for_a_train_that_has_yet_to_enter(ground):
    late = ground.wagons("w", 30) | {"depart": 1003}
    sim = ground.open(
        "line",
        train=[ground.train("a", 4, program=[COUPLE | {"train": "w"}]), late],
        signal=[ground.beside(20)],
    )
    assert sim.run(500).explain("a")["blocked_by"] == ["w"]
    assert sim.until("depart")["time"] == 1003


def test_it_waits_for_a_train_that_a_client_adds(ground):
    sim = ground.open(
        "line",
        train=[ground.train("a", 4, program=[COUPLE | {"train": "w"}])],
        signal=[ground.beside(20)],
    )
    assert "not there" in sim.run(1003).explain("a")["message"]
    sim.add_train(ground.wagons("w", 30))
    assert sim.run(1).times("depart") == [1003]


def test_it_follows_a_train_that_moves_off_meanwhile(ground):
    trains = [ground.train("a", 4), ground.train("b", 30, program=[wait(30), ground.drive(60)])]
    sim = ground.open("line", train=trains, signal=[ground.beside(20), ground.beside(45)])
    sim.couple("a")
    assert sim.run(600).get_trains() == ["a"]
    assert sim.where("a") == (60, MAIN)


def test_two_trains_that_make_for_each_other_join_once(ground):
    a = ground.train("a", 4, program=[COUPLE, ground.drive(70)])
    b = ground.train("b", 40, MAIN, "west", program=[COUPLE])
    sim = ground.open("line", train=[b, a], signal=[ground.beside(20)]).run(600)
    assert (sim.get_trains(), sim.where("a"), len(sim.find("couple"))) == (["a"], (70, MAIN), 1)


def test_a_train_that_waits_for_one_portion_is_joined_by_another_first(ground):
    trains = [
        ground.train("a", 40, program=[COUPLE | {"train": "c"}, ground.drive(70)]),
        ground.train("b", 20, program=[COUPLE | {"train": "a"}]),
        ground.train("c", 4, depart=300, program=[COUPLE | {"train": "a"}]),
    ]
    sim = ground.open("line", train=trains, signal=[ground.beside(10), ground.beside(30)]).run(900)
    assert [(e["train"], e["other"]) for e in sim.find("couple")] == [("a", "b"), ("a", "c")]
    assert (sim.where("a"), sim.get_train("a")["length"]) == ((70, MAIN), 225)


@pytest.mark.parametrize("pause", [[], [wait(10)]])
@pytest.mark.parametrize(("post", "arrives"), [(25, True), (28, True), (30, False)])
def test_a_drive_before_a_couple_is_called_on_into_the_occupied_block(ground, post, arrives, pause):
    train = ground.train("a", 4, program=[ground.drive(post), *pause, COUPLE, ground.drive(60)])
    sim = ground.open("line", train=[train, ground.wagons("w", 30)], signal=[ground.beside(20)])
    assert sim.run(500).where("a") == (60, MAIN)
    assert (sim.get_trains(), len(sim.find("arrive"))) == (["a"], 1 + arrives)


@pytest.mark.parametrize(("rows", "late"), [([MAIN], 0), ([MAIN], 40), ([MAIN, LOOP], 300)])
def test_two_portions_meet_at_one_platform(ground, rows, late):
    call = {"do": "drive", "to": "S"}
    trains = [
        ground.train("a", 12, program=[call, COUPLE | {"train": "b"}, ground.drive(70)]),
        ground.train("b", 4, depart=late, program=[call, COUPLE | {"train": "a"}]),
    ]
    station = {"id": "S", "platforms": [ground.at(44, row) for row in rows]}
    sim = ground.open("loop", train=trains, station=[station], signal=[ground.beside(6)]).run(900)
    assert (sim.get_trains(), sim.where("a")) == (["a"], (70, MAIN))


def portions(ground, *ending, **keys):
    """A train that splits at post 16 for both branches of the fork, and joins again at post 8."""
    rear = [ground.drive(50, LOOP), wait(200), TURN, COUPLE | {"train": "a"}]
    program = [
        ground.drive(16),
        {"do": "decouple", "after": 2, "id": "b", "program": rear},
        ground.drive(70),
        TURN,
        ground.drive(8, MAIN, "west"),
        COUPLE | {"train": "b"},
        ground.drive(1, MAIN, "west"),
        *ending,
    ]
    return ground.train("a", 5, rear_locomotive=True, program=program, **keys)


def test_a_repeating_program_splits_and_joins_again_and_again(ground):
    sim = ground.open("fork", train=[portions(ground, TURN, repeat=True)]).run(4000)
    times = sim.times("couple", train="a", other="b")
    assert len(times) >= 5 and not sim.find("order_failed")
    assert times[-1] - times[-2] == approx(times[2] - times[1])


def test_each_train_of_a_flow_joins_its_own_portion(ground):
    flow = portions(ground, {"do": "leave"}, every=1000, count=2)
    sim = ground.open("fork", train=[flow]).run(2000)
    joins = [(event["train"], event["other"]) for event in sim.find("couple")]
    assert (joins, sim.get_trains()) == ([("a.0", "b.0"), ("a.1", "b.1")], [])


def test_a_train_that_turns_gives_up_its_route(ground):
    sim = ground.open("fork", train=[ground.train("a", 14, auto_drive=True)])
    assert sim.get_switch(ground.west_switch)["locked_by"] == "a"
    sim.turn("a")
    assert sim.get_switch(ground.west_switch)["locked_by"] is None
