"""Routes that are granted in advance save work, and take nothing from other trains."""

import pytest

from benchmarks.workloads import drive, on, table
from fishplate.sim.traffic import Dispatcher
from support.lines import LEAVE, events, plain, train, world

LINE = plain(20_000, signals=range(1000, 20_000, 1000))
SIDING = table("track", id="siding", points=[[0, 500], [1000, 500]])


@pytest.mark.parametrize("start", [0, 100])
def test_a_train_that_is_roused_as_it_starts_takes_no_more_track(start):
    ahead = train("ahead", 10_500, 19_000, LEAVE, depart=start)
    with world(LINE, ahead, train("a", 300, 19_000, LEAVE, depart=start)) as sim:
        sim.step(start)
        before = sim.get_train("a")["authority"]
        for _ in range(3):
            sim.set_signal("s5000", "red")
            sim.set_signal("s5000", "auto")
        assert sim.get_train("a")["authority"] == before == 700


def test_a_wagon_in_a_siding_does_not_have_trains_ask_at_every_signal(monkeypatch):
    asked, request = [], Dispatcher.request
    monkeypatch.setattr(Dispatcher, "request", lambda *args: asked.append(1) or request(*args))
    wagon = train("wagon", on("siding", 500))
    with world(LINE, SIDING, wagon, train("a", 300, 19_000, LEAVE)) as sim:
        assert events(sim, 2000, "leave")
    assert len(asked) == 1


@pytest.mark.parametrize("seconds", [42, 43, 44])
def test_a_recall_near_a_via_leaves_no_gap_in_a_trains_way(seconds):
    """After 43 s it could stop between the start of a cell and the via in that."""
    order = drive(on("main", 2900), via=[on("main", 1255)])
    with world(plain(3000, signalling="moving", cell=100), train("a", 300, order)) as sim:
        sim.step(seconds)
        sim.add_train({"id": "b", "at": on("main", 2500), "facing": "east", "program": [LEAVE]})
        assert events(sim, 500, "arrive")
        assert sim.get_train("a")["odometer"] == pytest.approx(2600)
