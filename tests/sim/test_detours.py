"""What bars a line changes plans only as much, and for as long, as it must."""

import pytest
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from support import timetables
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
    if kind == "speed_limit":
        sim.add_disruption({"kind": kind, **STRETCH, "speed": 1})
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
@pytest.mark.parametrize("kind", ["speed_limit", "close_track", "parked"])
def test_a_train_goes_round_whether_it_is_planned_before_or_after(kind, rule):
    down = table("train", id="down", at=on("down", 400), program=TO_THE_END, depart=4000)
    arrivals = []
    for seconds in (3000, 4050):
        with world(f'[dispatching]\nrule = "{rule}"\n' + DOUBLE + down) as sim:
            sim.step(seconds)
            next(bars(kind, sim))
            assert any(y > 4 for _, y in sim.get_plan("down")["points"])
            arrivals += times(events(sim, 9000), "arrive", train="down")
    assert arrivals[0] == approx(arrivals[1], abs=1e-6)


@pytest.mark.parametrize("rule", ["least_delay", "timetable", "first_come"])
@pytest.mark.parametrize(
    "kind",
    ["speed_limit", "close_track", "parked", "long_stop", "repair", "remove_train"],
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


@pytest.mark.parametrize("rule", ["least_delay", "timetable"])
@pytest.mark.parametrize("kind", ["closure", "signal_failure"])
@pytest.mark.parametrize(("seconds", "goes_round"), [(200, False), (450, False), (3000, True)])
def test_a_train_waits_or_goes_round_whichever_is_quicker(kind, rule, seconds, goes_round):
    railway = f'[dispatching]\nrule = "{rule}"\n' + DOUBLE
    railway += table("signal", id="it", at=SPAN[0], facing="east")
    railway += table("train", id="t", at=on("down", 400), max_speed=40, program=TO_THE_END)
    where = STRETCH if kind == "closure" else {"signal": "it"}
    with world(railway) as sim:
        sim.step(10)
        sim.add_disruption(where | {"kind": kind, "seconds": seconds})
        plan = sim.get_plan("t")
        (arrival,) = times(events(sim, 9000), "arrive")
    assert any(y > 4 for _, y in plan["points"]) == goes_round
    assert plan["calls"][0]["arrival"] == approx(arrival, abs=1)
    assert (arrival > 821) == (seconds == 450)


@pytest.mark.parametrize("how", ["closure", "close_track"])
def test_a_closure_that_is_over_before_any_train_enters_changes_nothing(how):
    stretch, layouts = (on("b1.0", 900), on("b1.0", 1000)), timetables.LAYOUTS[:2]
    made = (timetables.random_timetable(seed, 3, 2000, layouts, timed=True) for seed in range(40))
    workable = [each for each in made if max(timetables.delays(each).values()) < 1]
    assert len(workable) > 8
    for scenario in workable:
        with embed(scenario) as sim:
            undisturbed = times(events(sim, 20_000), "arrive")
        with embed(scenario) as sim:
            if how == "closure":
                sim.add_disruption(
                    {"kind": how, "from": stretch[0], "to": stretch[1], "seconds": 5}
                )
            else:
                sim.close_track(*stretch)
                sim.step(5)
                sim.open_track(*stretch)
            assert times(events(sim, 20_000), "arrive") == approx(undisturbed, abs=1)


@pytest.mark.parametrize("how", ["remove_train", "set_program"])
def test_plans_close_up_when_a_train_that_they_waited_for_will_not_come(how):
    for seed in range(12):
        with embed(timetables.random_timetable(seed, 5, 300, timed=False)) as sim:
            sim.step(20)
            if conflicts := sim.get_conflicts(3600):
                gone = conflicts[0]["first"]
                sim.remove_train(gone) if how == "remove_train" else sim.set_program(gone, [LEAVE])
                sim.step(1)
                others = {f"t{n}" for n in range(5)} - {gone}
                foretold = {name: sim.get_plan(name)["calls"][-1]["arrival"] for name in others}
                log = events(sim, 20_000)
                for name, time in foretold.items():
                    assert times(log, "arrive", train=name)[-1] == approx(time, rel=0.02), seed
