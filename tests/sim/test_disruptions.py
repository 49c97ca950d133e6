"""Closures, temporary speed limits, breakdowns and signal failures."""

import pytest
from pytest import approx

from benchmarks.workloads import on, table
from fishplate.client import BadArgument, UnknownSignal
from fishplate.engine.running import run
from fishplate.engine.shortfalls import shortfalls
from fishplate.lab import embed
from support.events import pick, times
from support.lines import LEAVE, events, plain, running_time, train, world

ALONE = running_time(9000, 40, 0.5)
SLOW = {"kind": "speed_limit", "from": on("main", 4000), "to": on("main", 4800), "speed": 10}
TRAIN = train("t", 200, 9200, LEAVE)


@pytest.mark.parametrize("at", [0, 20, 50])
def test_a_train_brakes_for_a_temporary_limit_and_its_plan_knows(at):
    with world(plain(), TRAIN) as sim:
        sim.step(at)
        assert sim.add_disruption(SLOW) == "speed_limit1"
        foretold = sim.get_plan("t")["calls"][0]["arrival"]
        (arrival,) = times(events(sim, 999), "arrive")
    slowest = (2 * 0.5 * 3800 + 10**2) / 2  # it cannot reach line speed before the limit
    top = min(slowest**0.5, 40)
    first = (top + top - 10) / 0.5 + (3800 - (2 * top**2 - 100)) / top
    assert arrival == approx(first + 100 + 60 + 80 + (4200 - 1500 - 1600) / 40)
    assert foretold == approx(arrival, abs=0.1)


def test_a_limit_that_is_over_holds_nobody():
    with world(plain(), TRAIN, table("disruption", **SLOW, seconds=60)) as sim:
        log = events(sim, 999)
    assert times(log, "disruption", effect="speed_limit", until=60) == [0]
    assert (times(log, "disruption_ended"), times(log, "arrive")) == ([60], [approx(ALONE)])


def test_a_train_that_breaks_down_stops_and_goes_on_when_it_is_mended():
    fault = table("disruption", kind="breakdown", train="t", start=100, seconds=300)
    with world(plain(), TRAIN, fault) as sim:
        log = events(sim, 200)
        assert times(log, "halt", reason="breakdown") == [approx(180)]
        assert sim.explain("t")["message"] == "t has broken down until 00:06:40"
        assert sim.get_train("t")["authority"] == approx(0, abs=1e-3)
        with embed(sim.save_state()) as copy:
            assert times(events(copy, 999), "arrive") == [approx(400 + running_time(5000, 40, 0.5))]


@pytest.mark.parametrize("lasting", [[{}], [{"seconds": 5000}], [{"seconds": 500}, {}]])
def test_a_repair_ends_every_breakdown_of_a_train_and_the_one_behind_follows(lasting):
    with world(plain(signals=[2000]), TRAIN, train("u", 200, 9200, LEAVE, depart=200)) as sim:
        sim.step(100)
        before = sim.save_state()
        sim.repair("t")
        assert sim.save_state() == before
        for keys in lasting:
            sim.add_disruption({"kind": "breakdown", "train": "t"} | keys)
        sim.step(300)
        sim.repair("t")
        foretold = sim.get_plan("t")["calls"][0]["arrival"]
        log = events(sim, 9000)
    assert times(log, "disruption_ended") == [400] * len(lasting)
    assert times(log, "arrive", train="t") == [approx(400 + running_time(5000, 40, 0.5))]
    assert times(log, "arrive", train="t") == [approx(foretold, abs=0.1)]
    assert len(pick(log, "leave")) == 2


@pytest.mark.parametrize("depart", [0, 200])
def test_a_train_that_is_repaired_at_once_loses_nothing(depart):
    """One is at speed, and the other has yet to enter."""
    with world(plain(), train("t", 200, 9200, LEAVE, depart=depart)) as sim:
        sim.step(100)
        sim.add_disruption({"kind": "breakdown", "train": "t", "seconds": 5000})
        sim.step(0.001)
        sim.repair("t")
        assert run(sim.engine).summary["time"] == approx(depart + ALONE, abs=0.01)


def test_a_breakdown_for_good_leaves_the_train_stuck_and_one_too_late_is_reported():
    faults = (table("disruption", kind="breakdown", train="t", start=at) for at in (100, 9000))
    for fault, kind in zip(faults, ("stuck", "command_failed"), strict=True):
        with world(plain(), TRAIN, fault) as sim:
            assert [each.kind for each in shortfalls(sim.engine, run(sim.engine).ended)] == [kind]


@pytest.mark.parametrize("by", ["order", "command"])
def test_a_train_that_has_broken_down_for_good_can_be_taken_away(by):
    orders = [{"do": "couple", "train": "t"}, 9200, LEAVE] if by == "order" else []
    others = (
        train("rescue", 200, *orders, depart=1500),
        train("next", 200, 9200, LEAVE, depart=2000),
    )
    with world(
        plain(signals=range(1000, 9000, 1000)),
        TRAIN,
        *others,
        table("disruption", kind="breakdown", start=60),
    ) as sim:
        log = events(sim, 1500)
        if by == "command":
            sim.couple("rescue", to="t")
        log += events(sim, 3000)
    assert times(log, "enter", train="rescue") == [1500]
    assert [len(pick(log, kind)) for kind in ("couple", "leave", "deadlock")] == [1, 2, 0]


def test_a_top_speed_of_nothing_is_given_as_the_reason():
    with world(plain(), TRAIN) as sim:
        sim.set_max_speed("t", 0)
        sim.step(99)
        assert "top speed of 0" in sim.explain("t")["message"]


def test_a_failed_signal_stays_red_whatever_a_client_sets():
    fault = table("disruption", kind="signal_failure", signal="s5000", seconds=500)
    with world(plain(signals=[5000]), TRAIN, fault) as sim:
        sim.set_signal("s5000", "auto")
        log = events(sim, 999)
    assert pick(log, "halt", reason="signal_failure", x=5000)
    assert times(log, "resume") == [500]


def test_track_stays_closed_until_the_last_closure_of_it_is_over():
    stretch = {"kind": "closure", "from": on("main", 6000), "to": on("main", 6500)}
    closures = (table("disruption", **stretch, seconds=seconds) for seconds in (400, 700))
    with world(plain(), TRAIN, *closures) as sim:
        assert times(events(sim, 999), "resume") == [700]


def test_two_variants_with_one_seed_meet_the_same_random_disruptions():
    lasting = {"distribution": "exponential", "mean": 60}
    faults = [
        table("disruption", kind=kind, rate=6, seconds=lasting)
        for kind in ("signal_failure", "breakdown")
    ]

    def met(**keys):
        flow = train("t", 200, 9200, LEAVE, every=200, count=180, **keys)
        with world(plain(), flow, *faults) as sim:
            log = events(sim, 36_000, "disruption")
            assert run(sim.engine).ended == "finished"
        return [(e["time"], e["until"], e.get("signal")) for e in log]

    assert met() == met(max_speed=30)
    assert len(met()) == approx(120, abs=35)


def test_a_disruption_that_names_nothing_is_refused():
    with world(plain(), TRAIN) as sim:
        with pytest.raises(UnknownSignal):
            sim.add_disruption({"kind": "signal_failure", "signal": "S99"})
        sim.add_disruption(SLOW | {"id": "works"})
        with pytest.raises(BadArgument, match="already"):
            sim.add_disruption(SLOW | {"id": "works"})
