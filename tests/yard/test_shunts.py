"""Run-rounds, and what clients may do to them half way."""

import pytest
from pytest import approx

from fishplate.client import FishplateError
from support.yards import COUPLE, END, LOOP, MAIN, TURN, Ground


def run_round(ground, *others, **keys):
    """The wagons are left between posts 33 and 35, and the train ends at the west end."""
    moves = [
        ground.drive(58),
        TURN,
        ground.drive(12, MAIN, "west", via=[ground.at(35, LOOP)]),
        TURN,
        ground.drive(33 - keys.get("rear_locomotive", 0)),
    ]
    program = [ground.drive(36), {"do": "shunt", "moves": moves}, ground.drive(1, MAIN, "west")]
    return ground.open("loop", train=[ground.train("a", 10, program=program, **keys), *others])


def in_mid_shunt(ground, seconds, *others):
    sim = run_round(ground, *others)
    sim.until("decouple")
    return sim.run(seconds)


MOMENTS = pytest.mark.parametrize("seconds", [0, 5, 75, 140, 230, 260])


@pytest.mark.parametrize("rear_locomotive", [False, True])
def test_a_run_round(ground, rear_locomotive):
    sim = run_round(ground, rear_locomotive=rear_locomotive)
    start = sim.until("decouple")
    assert (start["other"], sim.get_train("a")["state"]) == ("a/wagons", "shunting")
    if ground.drawn and not rear_locomotive:  # three drives, each losing 20 s
        assert sim.until("couple")["time"] - start["time"] == approx((22 + 45 + 20) * 2.5 + 60)
    assert sim.run(600).get_trains() == ["a"]
    assert sim.where("a") == (1, MAIN)
    powered = [vehicle[2] for vehicle in sim.get_frame(["vehicles"])["vehicles"][0]]
    assert powered == [True, *[True] * rear_locomotive, False, False]


@pytest.mark.parametrize("signalling", ["moving", "fixed"])
def test_wagons_may_be_left_right_next_to_the_switch(signalling):
    ground = Ground("drawing", signalling)
    round_ = ground.drive(12, MAIN, "west", via=[ground.at(35, LOOP)])
    moves = [ground.drive(58), TURN, round_, TURN, ground.drive(20)]
    train = ground.train("a", 10, program=[ground.drive(23), {"do": "shunt", "moves": moves}])
    sim = ground.open("loop", train=[train])
    sim.until("couple")
    assert sim.times("switch")[-1] < sim.times("couple")[0]


@MOMENTS
def test_with_its_wagons_removed_the_locomotive_goes_on_alone(ground, seconds):
    sim = in_mid_shunt(ground, seconds)
    sim.remove_train("a/wagons")
    assert sim.run(600).where("a") == (1, MAIN)
    assert [event["reason"] for event in sim.find("order_failed")] == ["its wagons have gone"]
    assert sim.get_train("a")["state"] == "waiting"


@MOMENTS
def test_with_the_locomotive_removed_another_fetches_the_wagons(ground, seconds):
    sim = in_mid_shunt(ground, seconds)
    sim.remove_train("a")
    sim.add_train(ground.train("b", 4, program=[COUPLE, ground.drive(END)]))
    assert sim.run(600).get_trains() == ["b"]
    assert sim.where("b") == (END, MAIN)


@MOMENTS
def test_a_new_program_ends_the_shunt(ground, seconds):
    sim = in_mid_shunt(ground, seconds)
    sim.set_program("a", [])
    assert sim.run(100).get_train("a")["state"] == "waiting"
    assert sim.where("a/wagons") == (35, MAIN)
    sim.move_to_xy("a", *ground.at(4), facing="east")
    sim.couple("a")
    assert sim.run(300).get_trains() == ["a"]


@pytest.mark.parametrize(
    ("seconds", "place", "facing"), [(5, 55, "east"), (100, 15, "west"), (230, 3, "east")]
)
def test_a_locomotive_that_is_moved_goes_on_with_the_shunt(ground, seconds, place, facing):
    sim = in_mid_shunt(ground, seconds)
    sim.move_to_xy("a", *ground.at(place, MAIN, facing), facing=facing)
    assert sim.run(600).get_trains() == ["a"]
    assert sim.where("a") == (1, MAIN)


@pytest.mark.parametrize("seconds", [0, 140, 230, 260])
def test_wagons_that_are_moved_fail_the_shunt_until_they_are_put_back(moving, seconds):
    sim = in_mid_shunt(moving, seconds)
    sim.move_to_xy("a/wagons", *moving.at(END))
    assert sim.run(600).why("a") == "order_failed"
    sim.move_to_xy("a/wagons", *moving.at(35))
    assert sim.run(600).get_trains() == ["a"]
    assert sim.where("a") == (1, MAIN)


def test_nobody_else_may_split_or_take_the_wagons(ground):
    sim = in_mid_shunt(ground, 5, ground.train("b", 75, MAIN, "west"))
    for attempt in (
        lambda: sim.decouple("a/wagons"),
        lambda: sim.couple("a"),
        lambda: sim.couple("b", to="a/wagons"),
    ):
        with pytest.raises(FishplateError, match="middle of a shunt") as refusal:
            attempt()
        assert refusal.value.code == "bad_state"


@pytest.mark.parametrize("how", ["remove", "move"])
@pytest.mark.parametrize("driver", ["program", "auto"])
def test_a_train_that_waits_for_abandoned_wagons_goes_when_they_do(ground, driver, how):
    sim = in_mid_shunt(ground, 5)
    sim.remove_train("a")
    keys = {"auto_drive": True} if driver == "auto" else {"program": [ground.drive(45)]}
    sim.add_train(ground.train("b", 4, **keys))
    assert sim.run(403).explain("b")["blocked_by"] == ["a/wagons"]
    if how == "remove":
        sim.remove_train("a/wagons")
    else:
        sim.move_to_xy("a/wagons", *ground.at(35, LOOP))
    assert sim.run(1).get_speed("b") > 0 or sim.why("b") == "starting"
    assert sim.run(300).where("b")[0] >= 45


@pytest.mark.parametrize("by", ["order", "command"])
def test_the_train_to_couple_to_is_removed_on_the_way(ground, by):
    program = [COUPLE | {"train": "w"}] * (by == "order") + [ground.drive(70)]
    sim = ground.open("fork", train=[ground.train("a", 4, program=program), ground.wagons("w", 50)])
    if by == "command":
        sim.couple("a")
    sim.run(30).remove_train("w")
    sim.run(400)
    assert (sim.where("a"), len(sim.find("order_failed"))) == ((70, MAIN), 1)


def test_the_train_to_couple_to_is_moved_on_the_way(ground):
    sim = ground.open("fork", train=[ground.train("a", 4), ground.wagons("w", 50)])
    sim.couple("a")
    sim.run(10).move_to_xy("w", *ground.at(50, LOOP))
    assert sim.run(400).get_trains() == ["a"]
    assert sim.where("a") == (50, LOOP)


def test_the_train_to_couple_to_is_moved_closer(ground):
    sim = ground.open("fork", train=[ground.train("a", 4), ground.wagons("w", 70)])
    sim.couple("a")
    sim.run(10).move_to_xy("w", *ground.at(40))
    assert sim.run(400).where("a") == (40, MAIN)
