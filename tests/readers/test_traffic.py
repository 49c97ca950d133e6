"""Trains on real networks: they all get through, and the viewer shows them.

Cologne's 200 trains take too long for the suite, and are in tests/benchmarks/real_railways.py.
"""

import pytest

from fishplate.client import launch
from fishplate.scenarios import load
from support.events import pick
from support.needs import shared
from support.railways import run, with_random_trains
from support.viewing import viewing


@pytest.mark.parametrize(
    "name", ["osm/bad-hersfeld.osm", "osm/helsinki.osm.pbf", "osrd/small_infra.json"]
)
def test_trains_with_random_destinations_all_arrive(name):
    scenario = with_random_trains(load(shared(f"data/{name}")), 20, 1, shortest=200, spread=600)
    summary, events = run(scenario)
    assert (len(pick(events, "arrive")), summary["left"]) == (20, 20)
    assert pick(events, "halt")
    assert not pick(events, "deadlock")


def test_every_train_is_drawn_on_a_line_of_120_km(tmp_path):
    feed = shared("data/gtfs/caltrain-2017-07-24.zip")
    (tmp_path / "day.toml").write_text(f"[timetable]\ngtfs = '{feed}'\ndate = 2017-07-26")
    with launch(tmp_path / "day.toml") as sim:
        sim.step(3400)
        trains = [row["name"] for row in sim.get_timetable() if row["state"] != "due"]
        with viewing(sim.address, size=(140, 50)) as seat:
            screen = seat.text
    assert screen.count("@") == len(trains) >= 3
    assert all(train in screen for train in trains)
