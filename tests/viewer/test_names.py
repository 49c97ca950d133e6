"""Public names, delays and plans in the terminal, and the server's sentences reworded."""

import re

import pytest

from fishplate.lab import embed
from fishplate.viewer.names import Names
from fishplate.viewer.terminal.stills import still
from fishplate.viewer.units import KMH
from support import needs
from support.named_line import DOWN, NAMED_LINE


def test_the_list_the_map_and_the_card_have_names_delays_and_plans(view, sim):
    seat = view(NAMED_LINE, size=(150, 32))
    sim.step(30)
    seat.press("n")
    seat.wait("319 is running at 72 km/h")
    for text in "322", "due 07:01", "next stop Palo Alto", "due       07:03", "delay     on time":
        assert text in seat.text
    assert re.search(r"07:02:\d\d Palo Alto(?s:.*) 07:03:\d\d waits 1 min \d+ s for 322", seat.text)
    assert re.search(r"07:09:\d\d Kölnberg", seat.text)
    assert "319" in seat.map_text
    seat.press("u")
    seat.wait("319 is running at 45 mph")
    seat.press("x")
    seat.wait("319 is told to stop")
    sim.add_train({"id": "blocked", "at": sim.get_position(DOWN), "facing": "east"})
    sim.step(330)
    seat.wait("delay     3 min late")
    for text in seat.text, still(sim):
        rows = [" ".join(line.split()) for line in text.splitlines()]
        assert any(row.endswith("319 +3 0 waiting") for row in rows)
        assert any(row.endswith("blocked +5 waits to enter") for row in rows)
        assert not any(unwanted in text for unwanted in ("6512", "70221", "m/s"))
    seat.press("N")
    seat.wait("blocked waits to enter for 319")


def test_caltrain_has_its_termini_and_each_station_once():
    with embed(needs.shared("data/gtfs/caltrain-2017-07-24.zip")) as sim:
        text = still(sim)
    names = re.findall(r"[A-Z][\w. ]+? Caltrain", text)
    assert {"San Francisco Caltrain", "Gilroy Caltrain"} <= set(names)
    assert len(set(names)) == len(names)


def test_a_speed_that_is_chosen_while_stopped_is_every_viewers(view, sim):
    seat = view()
    sim.set_factor(20)
    seat.wait(" ×20 ")
    seat.press("minus")
    seat.wait(" ×10 ")
    assert (sim.get_status()["playing"], sim.get_status()["factor"]) == (False, 10)


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        (
            "1 waits for 12, which stands at 1 until 07:12",
            "A waits for B, which stands at X until 07:12",
        ),
        ("1 waits at signal 12 to give way to 12", "A waits at signal 12 to give way to B"),
        ("1 is braking for its stop in 12 m", "A is braking for its stop in 12 m"),
        (
            "12 is held to 12.5 m/s; 1 goes first on track 1",
            "B is held to 45 km/h; A goes first on track 1",
        ),
        (
            "deadlock: 1 waits for a way to 1, which is barred by a (b).",
            "deadlock: A waits for a way to X, which is barred by \\1.",
        ),
        ("1.0 and 1/wagons wait for 121", "1.0 and 1/wagons wait for 121"),
    ],
)
def test_only_ids_are_replaced(message, reworded):
    network = {"stations": [{"id": "1", "name": "X"}]}
    bookings = [
        {"id": id, "name": name} for id, name in (("1", "A"), ("12", "B"), ("a (b)", "\\1"))
    ]
    assert Names(network, bookings).reword(message, KMH) == reworded
