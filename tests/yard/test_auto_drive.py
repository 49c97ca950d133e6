"""Auto-drive, against closed forms. Trains take 20 s and 100 m between rest and 10 m/s."""

import math

import pytest
from pytest import approx

from support.yards import END, MAIN


def at_a_held_signal(ground, train=(), **tables):
    auto = ground.train("a", 4, **{"auto_drive": True, **dict(train)})
    sim = ground.open("line", train=[auto], signal=[ground.beside(44, id="S")], **tables)
    sim.set_signal("S", "red")
    return sim


def test_it_slows_to_caution_four_cells_from_red_and_stops_one_short(ground):
    sim = at_a_held_signal(ground)
    caution = 20 + (900 - 100 - 75) / 10 + 10
    assert sim.run(caution - 10).get_speed("a") == approx(10)
    assert sim.run(10).where("a") == (40, MAIN)
    assert sim.run(5).get_speed("a") == approx(5)
    assert sim.until("halt")["time"] == approx(caution + 50 / 5 + 10)
    assert sim.where("a") == (43, MAIN)


def test_on_green_it_sounds_the_horn_and_goes_four_seconds_later(ground):
    sim = at_a_held_signal(ground).run(200)
    sim.set_signal("S", "auto")
    assert sim.why("a") == "starting"
    sim.run(10)
    assert (sim.times("horn"), sim.times("resume")) == ([200], [204])
    assert sim.get_speed("a") == approx(3)


def test_a_signal_that_clears_while_it_slows_costs_no_stop_and_no_horn(ground):
    sim = at_a_held_signal(ground).run(105)
    sim.set_signal("S", "auto")
    assert sim.run(10).get_speed("a") == approx(10)
    assert not sim.find("horn") and not sim.find("halt")


def test_a_signal_put_back_during_the_four_seconds_keeps_it(ground):
    sim = at_a_held_signal(ground).run(200)
    sim.set_signal("S", "auto")
    sim.run(2).set_signal("S", "red")
    assert sim.run(60).where("a") == (43, MAIN)
    sim.set_signal("S", "auto")
    assert sim.run(10).times("resume") == approx([266])


def test_it_sees_a_red_signal_eight_cells_ahead(ground):
    sim = at_a_held_signal(ground)
    sim.until("approach")
    assert sim.where("a") == (36, MAIN)


def test_the_figures_are_those_of_the_table(ground):
    habits = {"look_ahead": 20, "caution_within": 10, "caution_speed": 2, "stop_short": 3}
    sim = at_a_held_signal(ground, auto_drive=habits | {"start_delay": 9})
    sim.until("approach")
    assert sim.where("a") == (24, MAIN)
    halt = sim.until("halt")["time"]
    assert halt == approx(20 + (750 - 100 - 96) / 10 + 16 + (175 - 4) / 2 + 4)
    assert sim.where("a") == (41, MAIN)
    sim.set_signal("S", "auto")
    assert sim.until("resume")["time"] == approx(halt + 9)


def test_braking_distance_wins_over_the_look_ahead(ground):
    sim = at_a_held_signal(ground, {"max_speed": 40, "accel": 2, "decel": 0.3})
    peak = math.sqrt((900 + 25 / 0.6) / (1 / 4 + 1 / 0.6))
    sim.run(peak / 2)
    assert sim.get_speed("a") == approx(peak)
    assert sim.get_braking_distance("a") > 8 * 25
    sim.until("halt")
    assert sim.where("a") == (43, MAIN)


def test_it_stops_before_a_dead_end_and_then_nothing_is_left_to_happen(ground):
    sim = ground.open("line", train=[ground.train("a", 4, auto_drive=True)])
    assert sim.until("halt")["reason"] == "dead_end"
    assert sim.where("a") == (END - 1, MAIN)
    assert sim.run(30).engine.world.next_due() is None


def test_it_draws_up_a_cell_behind_standing_wagons(moving):
    sim = moving.open("line", train=[moving.train("a", 4, auto_drive=True), moving.wagons("w", 32)])
    assert sim.until("halt")["blocked_by"] == ["w"]
    assert sim.where("a") == (29, MAIN)
    sim.remove_train("w")
    assert sim.run(1).get_speed("a") == approx(0.5)


def test_turned_off_it_holds_its_speed_and_turned_on_it_goes_on(ground):
    sim = ground.open("line", train=[ground.train("a", 4)])
    sim.set_auto_drive("a", True)
    sim.run(8).set_auto_drive("a", False)
    assert sim.run(30).get_speed("a") == approx(4)
    sim.set_auto_drive("a", True)
    assert sim.run(12).get_speed("a") == approx(10)


def test_a_clients_speed_wins_until_it_is_handed_back(ground):
    sim = ground.open("line", train=[ground.train("a", 4, auto_drive=True)])
    sim.set_speed("a", 3)
    assert sim.run(30).get_speed("a") == approx(3)
    sim.set_speed("a", None)
    assert sim.run(14).get_speed("a") == approx(10)


def test_a_program_goes_first(ground):
    program = [ground.drive(12), {"do": "wait", "seconds": 10}]
    sim = ground.open("line", train=[ground.train("a", 4, auto_drive=True, program=program)])
    assert sim.run(50).times("arrive") == approx([40])
    assert sim.run(400).where("a") == (END - 1, MAIN)


@pytest.mark.parametrize(("auto_switch", "waiting"), [(False, "caution"), (True, "searching")])
def test_the_outlook(ground, auto_switch, waiting):
    sim = at_a_held_signal(ground, {"auto_switch": auto_switch})
    seen = [sim.run(t).get_frame(["outlook"])["outlook"][0]["status"] for t in (30, 75, 60)]
    assert seen == ["clear", "caution", waiting]
