"""Red ranges, and what signals show."""

import pytest
from pytest import approx

from support.yards import LOOP, MAIN


def guarded(ground, shape, *trains, red_range=500, **tables):
    """A signal at post 16, and others that keep fixed block's own blocks short."""
    signals = [ground.beside(16, id="S", red_range=red_range), ground.beside(25)]
    return ground.open(shape, train=list(trains), signal=signals, **tables)


def aspect(sim):
    return sim.get_signal("S")["aspect"]


@pytest.mark.parametrize(("metres", "shown"), [(500, "green"), (500.1, "red")])
def test_the_range_reaches_exactly_so_far(ground, metres, shown):
    assert aspect(guarded(ground, "line", ground.wagons("w", 38), red_range=metres)) == shown


def test_it_follows_the_switches(ground):
    sim = guarded(ground, "fork", ground.wagons("w", 30, LOOP))
    assert aspect(sim) == "green"
    sim.toggle_switch(ground.west_switch)
    assert aspect(sim) == "red"


def test_it_clears_at_the_instant_that_the_tail_leaves(ground):
    trains = ground.train("a", 15, auto_drive=True), ground.train("b", 30)
    sim = guarded(ground, "line", *trains, red_range=510).run(100)
    assert sim.explain("a")["blocked_by"] == ["b"]
    sim.set_speed("b", 10)
    assert sim.until("horn")["time"] == approx(100 + 20 + (510 - 275 - 100) / 10)


@pytest.mark.parametrize("driver", ["auto", "hand", "program"])
def test_it_binds_every_driver_until_the_range_is_shortened(ground, driver):
    keys = {"auto": {"auto_drive": True}, "program": {"program": [ground.drive(22)]}}
    sim = guarded(
        ground, "line", ground.train("a", 4, **keys.get(driver, {})), ground.wagons("w", 34)
    )
    if driver == "hand":
        sim.set_speed("a", 10)
    assert sim.until("halt")["reason"] == "red_range"
    assert sim.where("a") == (15 if driver == "auto" else 16, MAIN)
    assert sim.set_red_range("S", 100)["cleared_for"] == "a"
    assert sim.run(100).where("a")[0] > 16


@pytest.mark.parametrize("change", ["range", "added", "moved"])
@pytest.mark.parametrize(("seconds", "stops"), [(28, True), (32, False)])
def test_it_stops_only_a_train_that_is_outside_braking_distance(ground, change, seconds, stops):
    """The signal is cleared after 20 s, and is within braking distance after 30 s."""
    sim = guarded(ground, "line", ground.train("a", 4, auto_drive=True), ground.wagons("w", 70))
    assert sim.run(seconds).get_signal("S")["cleared_for"] == "a"
    if change == "range":
        sim.set_red_range("S", 1500)
    elif change == "moved":
        sim.move_to_xy("w", *ground.at(34))
    else:
        sim.remove_train("w")
        sim.add_train(ground.wagons("w", 34))
    assert aspect(sim) == ("red" if stops else "green")
    assert (sim.run(60).where("a")[0] <= 16) == stops


@pytest.mark.parametrize("standing", [False, True])
def test_a_train_that_runs_in_from_a_side_line_puts_it_back(moving, standing):
    """The signal clears at once, and the other train is in its range after about 20 s."""
    a = moving.train("a", 38 - 6 * standing, MAIN, "west", auto_drive=True, max_speed=3)
    b = moving.train("b", 23, LOOP, "west", program=[moving.drive(1, MAIN, "west")])
    signal = moving.beside(30, MAIN, "west", id="S", red_range=750)
    sim = moving.open("fork", train=[a, b], signal=[signal])
    assert sim.get_signal("S")["cleared_for"] == "a"
    if standing:
        sim.set_speed("a", 0)
        sim.run(100).set_speed("a", None)
    assert sim.run(200).where("a") == (31, MAIN)
    assert sim.why("a") == "red_range"


def test_a_train_is_called_on_past_it_to_couple(ground):
    sim = guarded(ground, "line", ground.train("a", 4), ground.wagons("w", 34))
    sim.couple("a")
    sim.until("couple")
    assert sim.where("a") == (34, MAIN)


def test_a_signal_shows_red_while_a_trailing_switch_lies_against_it(ground):
    sim = ground.open("fork", signal=[ground.beside(19 + ground.drawn, MAIN, "west", id="S")])
    assert aspect(sim) == "green"
    sim.toggle_switch(ground.west_switch)
    assert aspect(sim) == "red"
