"""Auto-switch."""

import pytest
from pytest import approx

from support.yards import END, LOOP, MAIN

AUTO = {"auto_drive": True, "auto_switch": True}


def yard(ground, *others, train=AUTO, **tables):
    """Two tracks behind one signal."""
    signal = ground.beside(16, id="S", red_range=2000)
    trains = [ground.train("a", 4, **train), *others]
    return ground.open("fork", train=trains, signal=[signal], **tables)


def siding(ground, *trains, **tables):
    """A loop whose signals stand beyond the switches, on both tracks and for both directions."""
    signals = [
        ground.beside(post, row, facing, red_range=metres)
        for row in (MAIN, LOOP)
        for post, facing, metres in (
            (22, "east", 650),
            (48, "west", 650),
            (48, "east", 900),
            (22, "west", 600),
        )
    ]
    return ground.open("loop", train=list(trains), signal=signals, **tables)


def test_it_keeps_to_a_clear_way(ground):
    sim = yard(ground, ground.wagons("w", 50, LOOP)).run(400)
    assert sim.where("a") == (END - 1, MAIN)
    assert not sim.find("switch")


def test_it_finds_the_way_that_clears_the_signal_without_stopping(ground):
    sim = yard(ground, ground.wagons("w", 70)).run(400)
    assert sim.where("a") == (59, LOOP)
    assert [event["reason"] for event in sim.find("halt")] == ["dead_end"]


def test_without_it_the_train_waits_until_it_is_turned_on(ground):
    sim = yard(ground, ground.wagons("w", 70), train={"auto_drive": True}).run(100)
    assert (sim.where("a"), sim.find("switch")) == ((15, MAIN), [])
    sim.set_auto_switch("a", True)
    assert sim.run(300).times("horn") == [100]
    assert sim.where("a") == (59, LOOP)


def test_it_leaves_a_manual_switch_alone_until_that_is_given_back(ground):
    switch = {"at": ground.west_switch, "id": "P", "manual": True}
    sim = yard(ground, ground.wagons("w", 70), switch=[switch]).run(200)
    assert (sim.where("a"), sim.find("switch")) == ((15, MAIN), [])
    sim.set_manual("P", False)
    assert sim.run(300).times("switch") == [200]


def test_it_goes_as_a_manual_switch_is_thrown(ground):
    switch = {"at": ground.west_switch, "id": "P", "manual": True}
    sim = yard(ground, ground.wagons("w", 70), switch=[switch]).run(200)
    sim.toggle_switch("P")
    assert sim.run(300).where("a") == (59, LOOP)


@pytest.mark.parametrize(("freed", "row"), [("main", MAIN), ("branch", LOOP)])
def test_it_takes_whichever_track_is_freed_at_that_instant(ground, freed, row):
    sim = yard(ground, ground.wagons("main", 70), ground.wagons("branch", 50, LOOP)).run(203.5)
    sim.remove_train(freed)
    assert sim.run(400).times("horn") == approx([203.5])
    assert sim.where("a")[1] == row


def test_it_works_for_a_train_that_is_driven_by_hand(ground):
    sim = yard(ground, ground.wagons("w", 70), train={"auto_switch": True})
    sim.set_speed("a", 10)
    assert sim.run(400).where("a") == (60, LOOP)


def test_it_sees_a_red_signal_beyond_the_switch(ground):
    sim = siding(ground, ground.train("a", 4, **AUTO), ground.wagons("w", 46))
    assert sim.run(90).where("a")[1] == LOOP
    assert sim.run(300).where("a") == (END - 1, MAIN)


@pytest.mark.parametrize(("freed", "row"), [("main", MAIN), ("loop", LOOP)])
def test_it_waits_short_of_the_switch_while_both_signals_are_red(ground, freed, row):
    full = ground.wagons("main", 46), ground.wagons("loop", 46, LOOP)
    sim = siding(ground, ground.train("a", 4, **AUTO), *full).run(200)
    assert sim.why("a") == "red_range"
    assert sim.get_switch(ground.west_switch)["locked_by"] is None
    sim.remove_train(freed)
    assert sim.run(70).times("horn") == [200]
    assert sim.where("a")[1] == row


@pytest.mark.parametrize("late", [0, 20, 45, 70])
def test_two_trains_pass_in_a_siding(ground, late):
    down = ground.train("down", 4, depart=late / 2, **AUTO)
    up = ground.train("up", 76, MAIN, "west", depart=max(late - 25, 0), **AUTO)
    sim = siding(ground, down, up).run(600)
    assert (sim.where("down"), sim.where("up")) == ((END - 1, MAIN), (1, MAIN))


def test_it_follows_a_moving_train_over_a_switch(moving):
    trains = moving.train("a", 4, **AUTO), moving.train("b", 8, max_speed=4, auto_drive=True)
    sim = moving.open("fork", train=list(trains)).run(700)
    assert sim.where("a") == (END - 5, MAIN)


def test_it_does_not_enter_a_line_against_a_train_that_waits_at_a_sign(ground):
    stop = ground.beside(40, MAIN, "west", kind="stop", value=300)
    trains = ground.train("a", 4, **AUTO), ground.train("b", 42, MAIN, "west", auto_drive=True)
    sim = ground.open("loop", train=list(trains), sign=[stop]).run(900)
    assert (sim.where("a"), sim.where("b")) == ((END - 1, MAIN), (1, MAIN))
