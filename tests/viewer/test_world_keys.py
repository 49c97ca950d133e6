"""The keys that act on the world, checked through another client."""

import pytest

from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.styles import ASPECTS
from fishplate.viewer.terminal.widgets.keys import KEYS
from support.lines import FOUR_ASPECTS

CYAN = "#00e5ff"


def test_the_clock(view, sim):
    seat = view()
    assert seat.lines[-1].startswith(" ×2  00:00:00 stopped")
    seat.press(".", "+")
    seat.wait(" ×4  00:00:01 stopped")
    seat.press("s")
    seat.wait(lambda: "stopped" not in seat.lines[-1])
    assert (sim.get_status()["playing"], sim.get_status()["factor"]) == (True, 4)
    seat.press("-", "-", "-", ".")
    seat.wait("the clock is running")
    assert sim.get_status()["factor"] == 0.5
    sim.play(10)
    seat.wait(" ×10 ")
    seat.press("s")
    seat.wait("stopped")
    assert not sim.get_status()["playing"]


def test_a_switch_shows_how_it_lies_and_says_why_it_will_not_move(view, sim):
    seat = view()
    assert seat.at((7, 3)) == ("-", CYAN)
    seat.press("enter")
    assert "no switch or signal here" in seat.text
    seat.press("tab", "enter", "m", "tab")
    seat.wait(lambda: sim.get_switch("west")["manual"] and seat.at((7, 3)) == ("/", CYAN))

    sim.move_to_xy("goods", 27, 3, facing="east")
    seat.press("enter")
    seat.wait("Refused")
    assert any("Refused" in line and "goods" in line for line in seat.lines)
    assert sim.get_switch("east")["position"] == "straight"


def test_each_aspect_has_its_colour_and_its_name(view):
    seat = view(FOUR_ASPECTS)
    seat.click((10, 1))
    seat.wait("signal s10: double yellow")
    colours = [seat.at((x, 0)) for x in (20, 15, 10, 5)]
    assert colours == [("▸", colour) for colour in ASPECTS.values()]
    assert len(set(colours)) == 4


def test_a_signal_is_held_and_released(view, sim):
    seat = view()
    seat.click((22, 3))
    seat.press("enter")
    seat.wait("signal home: red, held")
    sim.set_speed("goods", 20)
    sim.step(120)
    seat.wait(lambda: "00:02:00" in seat.text)
    seat.press("h")
    seat.wait(lambda: "home" in seat.lines[-3])
    assert sim.explain("goods")["message"] in seat.lines[-3]

    seat.click((22, 2))
    seat.press("enter", "k")
    seat.wait(lambda: seat.at((22, 2)) == ("▸", styles.GREEN))


def test_driving(view, sim):
    seat = view()
    seat.press("]")
    assert "No train is selected" in seat.text
    seat.press("n", "]", "]", "]", "[")
    seat.wait("hand, 20 km/h")
    sim.step(10)
    assert sim.get_speed("goods") == pytest.approx(20 / 3.6)
    seat.wait("20 moving")
    seat.press("u")
    seat.wait("12 moving")
    seat.press("]")
    seat.wait("hand, 15 mph")
    seat.press("t")
    seat.wait("Refused")
    seat.press("x")
    seat.wait("hand, 0 mph")
    sim.step(10)
    seat.press("t", "p")
    seat.wait("handed back")
    goods = sim.get_train("goods")
    assert (goods["speed"], goods["target_speed"], goods["heading"]) == (0, None, 270)


def test_decoupling_and_coupling(view, sim):
    seat = view()
    seat.press("n", "C")
    seat.wait("3 trains")
    seat.press("t", "c")
    seat.wait("draws up to couple")
    sim.step(60)
    seat.wait("2 trains")


def test_auto_drive_its_overlay_and_the_horn(view, sim):
    seat = view()
    assert seat.at((11, 3))[0] == "-" and "W" in seat.map_text
    seat.press("n", "a", "A", "g")
    seat.wait("auto-switch")
    goods = sim.get_train("goods")
    assert goods["auto_drive"] and goods["auto_switch"]
    seat.press("A")
    seat.wait("Auto-switch is off")

    sim.step(60, until=["horn"])
    seat.wait("♪")

    def ahead():
        return seat.at((round(sim.get_position("goods")[0]) + 2, 3))[1]

    seat.wait(lambda: ahead() == styles.GREEN)
    while sim.step(1, fields=["outlook"]).frame["outlook"][0]["status"] != "caution":
        assert sim.get_time() < 120
    seat.wait(lambda: ahead() == styles.ORANGE)
    seat.press("d")
    assert ahead() not in (styles.GREEN, styles.ORANGE)


def test_the_overlay_is_red_where_auto_switch_searches(view, sim):
    seat = view()
    sim.set_red_range("home", 400)
    sim.add_train({"id": "obstacle", "at": [33, 3], "facing": "east", "accel": 1})
    seat.press("n", "a", "A")
    seat.wait("auto-switch")
    sim.step(120)
    seat.wait(lambda: seat.at((29, 3))[1] == styles.RED)


def test_help_lists_every_key(view):
    seat = view()
    seat.press("?")
    text = seat.text
    for group in KEYS.values():
        for keys in group:
            assert keys.shown in text and keys.meaning in text
    seat.press("escape", "q")
    assert seat.app.return_code == 0
