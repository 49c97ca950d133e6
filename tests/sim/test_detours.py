"""A train is sent along the wrong line only for as long as its own is barred."""

import pytest
from pytest import approx

from benchmarks.workloads import drive, on, table
from support.events import times
from support.lines import LEAVE, events, world

DOUBLE = (
    table("track", id="down", points=[[0, 0], [30_000, 0]], preferred="forward")
    + table("track", id="up", points=[[0, 5], [30_000, 5]], preferred="backward")
    + table("crossover", **{"from": on("down", 10_000), "to": on("up", 10_100)})
    + table("crossover", **{"from": on("up", 20_000), "to": on("down", 20_100)})
)
SPAN = on("down", 14_000), on("down", 15_000)
STRETCH = {"from": SPAN[0], "to": SPAN[1], "seconds": 1500}
TO_THE_END = [drive(on("down", 30_000)), LEAVE]
IN_THE_WAY = {"id": "other", "at": SPAN[1], "facing": "east", "max_speed": 40}


def bars(kind, sim):
    """Bar the down line, and after the first step free it."""
    if kind in ("closure", "speed_limit"):
        sim.add_disruption({"kind": kind, **STRETCH} | ({"speed": 1} if "speed" in kind else {}))
        yield
    elif kind == "close_track":
        sim.close_track(*SPAN)
        yield
        sim.open_track(*SPAN)
    elif kind == "parked":
        sim.add_train(IN_THE_WAY)
        yield
        sim.set_program("other", TO_THE_END)
    elif kind == "long_stop":
        sim.add_train(IN_THE_WAY | {"program": [{"do": "wait", "seconds": 9000}, *TO_THE_END]})
        yield
        sim.set_program("other", TO_THE_END)
    else:
        sim.add_train(IN_THE_WAY | {"program": TO_THE_END})
        sim.step(1)
        sim.add_disruption({"kind": "breakdown", "train": "other", "seconds": 9000})
        yield
        getattr(sim, kind)("other")


@pytest.mark.parametrize("rule", ["least_delay", "timetable", "first_come"])
@pytest.mark.parametrize(
    "kind",
    ["closure", "speed_limit", "close_track", "parked", "long_stop", "repair", "remove_train"],
)
def test_a_detour_is_given_up_when_its_cause_has_gone(kind, rule):
    keys = {"depart": 4000, "max_speed": 40}
    trains = table("train", id="down", at=on("down", 400), program=TO_THE_END, **keys)
    trains += table("train", id="up", at=on("up", 29_600), program=[drive(on("up", 0))], **keys)
    railway = f'[dispatching]\nrule = "{rule}"\n' + DOUBLE + trains
    with world(railway) as sim:
        undisturbed = events(sim, 9000, "arrive")
    with world(railway) as sim:
        for _ in bars(kind, sim):
            sim.step(1000)
            assert any(y > 4 for _, y in sim.get_plan("down")["points"])
        log = events(sim, 8000)
    for name in ("down", "up"):
        expected = times(undisturbed, "arrive", train=name)
        assert times(log, "arrive", train=name) == approx(expected, abs=1e-6)
