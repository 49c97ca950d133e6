"""The seven signs. A train from post 4 runs at 10 m/s from post 8, which it passes after 20 s."""

import pytest
from pytest import approx

from fishplate.lab import embed
from support.yards import END, LOOP, MAIN, TURN


def line(ground, *signs, by_hand=False, tables=(), **keys):
    train = ground.train("a", 4, **{"auto_drive": not by_hand, **keys})
    sim = ground.open("line", train=[train], sign=list(signs), **dict(tables))
    if by_hand:
        sim.set_speed("a", 10)
    return sim


def effects(sim):
    return [event["effect"] for event in sim.find("sign")]


def test_a_speed_limit_slows_a_train_and_a_higher_one_speeds_it_up(ground):
    limits = (
        ground.beside(p, kind="speed_limit", value=v) for p, v in ((12, 4), (20, "32.4 km/h"))
    )
    sim = line(ground, *limits)
    assert [sim.run(t).get_speed("a") for t in (30, 6, 20, 40)] == approx([10, 7, 4, 9])
    assert sim.times("sign") == approx([30, 30 + 12 + (200 - 84) / 4])


@pytest.mark.parametrize("by_hand", [False, True])
def test_stop_and_wait(ground, by_hand):
    sim = line(ground, ground.beside(20, kind="stop", value=15), by_hand=by_hand).run(70)
    assert (sim.where("a"), sim.why("a")) == ((20, MAIN), "sign")
    sim.run(60)
    assert (sim.times("halt"), sim.times("resume")) == (approx([60]), approx([75]))
    assert effects(sim) == ["stop"]


def test_a_program_waits_at_a_stop_sign_and_goes_on(ground):
    sign = ground.beside(20, kind="stop", value=15)
    sim = line(ground, sign, auto_drive=False, program=[ground.drive(36)]).run(200)
    assert sim.times("arrive") == approx([60 + 15 + 60])


def test_signs_act_where_a_drive_ends_and_not_again_as_the_next_begins(ground):
    signs = ground.beside(20, kind="stop", value=15), ground.beside(20, kind="horn")
    sim = line(ground, *signs, auto_drive=False, program=[ground.drive(20), ground.drive(36)])
    assert sim.run(200).times("arrive") == approx([60, 135])
    assert effects(sim) == ["horn", "stop"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_reverse(ground, by_hand):
    sim = line(ground, ground.beside(20, kind="reverse"), by_hand=by_hand).run(80)
    assert sim.times("turn") == approx([60])
    assert (sim.where("a"), sim.get_speed("a")) == ((13, MAIN), approx(10))


@pytest.mark.parametrize(("ignore", "turns"), [({}, 2), ({"reverse_ignore": 5}, 5)])
def test_a_reverse_sign_is_ignored_for_twenty_seconds(ground, ignore, turns):
    """The train is 4 s from one sign to the other, so it is back at the first after 8 s."""
    signs = ground.beside(20, kind="reverse"), ground.beside(16, MAIN, "west", kind="reverse")
    sim = line(ground, *signs, accel=6.25, max_speed=20, tables={"auto_drive": ignore})
    first = sim.until("turn")["time"]
    assert sim.run(17).times("turn") == approx([first + 4 * n for n in range(turns)])


def test_a_reverse_sign_is_heeded_again_in_time_to_stop_at_it(ground):
    signs = ground.beside(20, kind="reverse"), ground.beside(16, MAIN, "west", kind="reverse")
    sim = line(ground, *signs)
    for post in (17, 19, 17, 19):
        sim.until("turn")
        assert sim.where("a") == (post, MAIN)


@pytest.mark.parametrize("wagons", [0, 2])
@pytest.mark.parametrize(("facing", "horns"), [("east", 1), ("west", 1), (None, 2)])
def test_one_way_and_both_ways_once_per_passing(ground, wagons, facing, horns):
    horn = {"at": ground.at(12), "kind": "horn"} | ({"facing": facing} if facing else {})
    sim = line(ground, horn, {"at": ground.at(30), "kind": "reverse"}, wagons=wagons).run(400)
    (turn,) = sim.times("turn")
    assert len(sim.times("horn")) == horns
    assert (sim.times("horn")[0] < turn) == (facing != "west")


def test_a_train_that_stops_on_a_sign_does_not_trigger_it_again(ground):
    sim = line(ground, ground.beside(12, kind="horn"), by_hand=True)
    sim.run(10).set_speed("a", 5)
    sim.run(30).set_speed("a", 0)
    assert sim.run(20).where("a") == (12, MAIN)
    sim.set_speed("a", 5)
    assert len(sim.run(60).find("horn")) == 1


def test_a_sign_on_a_switch_acts_once_whichever_way_it_lies(ground):
    sign = {"at": ground.west_switch, "kind": "horn"}
    for position in ("straight", "diverging"):
        sim = ground.open("fork", train=[ground.train("a", 4, auto_drive=True)], sign=[sign])
        sim.set_switch(ground.west_switch, position)
        assert len(sim.run(200).find("horn")) == 1


@pytest.mark.parametrize("kind", ["speed_limit", "stop", "reverse", "horn", "decouple"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_auto_only(moving, kind, by_hand):
    value = {"value": 3} if kind in ("speed_limit", "stop") else {}
    sign = moving.beside(20, kind=kind, auto_only=True, **value)
    assert effects(line(moving, sign, by_hand=by_hand).run(80)) == ([] if by_hand else [kind])


def test_decouple_leaves_the_wagons_behind_the_locomotive(ground):
    sim = line(ground, ground.beside(20, kind="decouple"), ground.beside(40, kind="decouple"))
    sim.run(400)
    assert [(event["time"], event["other"]) for event in sim.find("decouple")] == [(60, "a/1")]
    assert (sim.where("a/1"), sim.where("a")) == ((19, MAIN), (END - 1, MAIN))
    assert [event["reason"] for event in sim.find("halt")] == ["dead_end"]


def test_a_locomotive_that_propels_wagons_leaves_them_and_reverses(ground):
    signs = ground.beside(20, kind="reverse"), ground.beside(20, kind="decouple")
    train = ground.train("a", 5, MAIN, "west", auto_drive=True, program=[TURN])
    sim = ground.open("line", train=[train], sign=list(signs)).run(400)
    assert (sim.where("a/1"), sim.where("a")) == ((20, MAIN), (1, MAIN))
    assert (sim.why("a/1"), sim.get_train("a")["length"]) == ("no_locomotive", 25)


def test_a_decouple_sign_does_not_send_a_train_back_to_a_via(ground):
    train = ground.train("a", 4, program=[ground.drive(70, via=[ground.at(30, LOOP)])])
    sim = ground.open("loop", train=[train], sign=[ground.beside(40, LOOP, kind="decouple")])
    assert sim.run(400).where("a") == (70, MAIN)


def test_auto_on_takes_over_and_auto_off_holds_the_speed(ground):
    sim = line(ground, ground.beside(8, kind="auto_on"), ground.beside(10, kind="auto_off"))
    sim.set_auto_drive("a", False)
    sim.set_speed("a", 2)
    sim.until("sign")
    assert sim.get_train("a")["auto_drive"]
    assert sim.run(60).get_speed("a") == approx((2**2 + 50) ** 0.5)
    assert not sim.get_train("a")["auto_drive"]


@pytest.mark.parametrize("order", [1, -1])
def test_signs_at_one_place_act_together_in_any_order(ground, order):
    signs = [
        ground.beside(20, kind="auto_on"),
        ground.beside(20, kind="reverse", auto_only=True),
        ground.beside(20, kind="reverse"),
        ground.beside(20, kind="stop", value=5),
        ground.beside(20, kind="stop", value=9, auto_only=True),
        ground.beside(20, kind="speed_limit", value=3),
        ground.beside(20, kind="speed_limit", value=6),
        ground.beside(20, kind="horn", auto_only=True),
    ]
    sim = line(ground, *signs[::order], by_hand=True).run(90)
    assert sim.times("sign") == approx([60] * 8)
    assert (len(sim.find("turn")), sim.times("resume")) == (1, approx([69]))
    assert sim.get_speed("a") == approx(3)


def test_auto_off_at_a_stop_leaves_the_train_standing(ground):
    signs = (
        ground.beside(20, kind="auto_off"),
        ground.beside(20, kind="stop", value=1, auto_only=True),
    )
    sim = line(ground, *signs).run(200)
    assert (sim.where("a"), sim.why("a")) == ((20, MAIN), "no_orders")


def test_signs_are_added_changed_and_removed_while_it_runs(ground):
    sim = line(ground).run(25)
    stop = sim.add_sign(ground.beside(20, kind="stop", value=5))
    assert sim.run(20).get_speed("a") == approx(7.5)
    sim.change_sign(stop, ground.beside(20, kind="horn"))
    assert sim.run(5).get_speed("a") == approx(10)
    sim.remove_sign(sim.add_sign(ground.beside(30, kind="reverse")))
    sim.add_sign(ground.beside(8, kind="horn", id="behind"))
    assert [event["sign"] for event in sim.run(100).find("sign")] == [stop]
    assert [sign["id"] for sign in sim.get_network()["signs"]] == [stop, "behind"]


def test_a_sign_inside_braking_distance_acts_where_the_train_can_stop(ground):
    sim = line(ground).run(30)
    sim.add_sign(ground.beside(13, kind="stop", value=5))
    assert sim.until("halt")["time"] == approx(50)
    assert sim.where("a") == (16, MAIN)
    assert sim.until("resume")["time"] == approx(55)


def test_a_train_that_is_moved_triggers_nothing_on_the_way(ground):
    sim = line(ground, ground.beside(20, kind="horn")).run(30)
    sim.add_sign(ground.beside(13, kind="reverse"))
    sim.run(5).move_to_xy("a", *ground.at(40))
    assert sim.run(300).where("a") == (END - 1, MAIN)
    assert not effects(sim)


def test_a_snapshot_remembers_what_is_ignored(ground):
    signs = ground.beside(20, kind="reverse"), ground.beside(16, MAIN, "west", kind="reverse")
    sim = line(ground, *signs).run(70)
    twin = embed(sim.save_state())
    assert twin.step(100, events=True).events == sim.step(100, events=True).events != []
