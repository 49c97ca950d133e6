"""Signalling presets: sighting, overlaps, and the time that routes and switches take."""

from pathlib import Path

import pytest
from pytest import approx

from benchmarks.workloads import on, table
from fishplate.lab import embed
from fishplate.scenarios import load
from support.events import pick, times
from support.lines import LEAVE, events, plain, running_time, train, world

CASES = Path(__file__).with_name("cases")
V, BRAKING, LENGTH, BLOCK = 25, 25**2 / (2 * 0.5), 200, 1000
SIGNALS = range(1000, 30_000, BLOCK)
FORK = (
    plain(1000)
    + table("track", id="on", points=[[1000, 0], [3000, 0]])
    + table("track", id="branch", points=[[1000, 0], [3000, 300]])
)


def signalling(preset, **figures):
    return table("signalling", preset=preset, **figures).replace("[[signalling]]", "[signalling]")


@pytest.mark.parametrize(
    ("rules", "metres", "seconds"),
    [
        (signalling("three_aspect"), 300 + 2 * BLOCK + 180, 9),
        (signalling("four_aspect"), 300 + 3 * BLOCK + 180, 9),
        (signalling("three_aspect", sighting=100, overlap=0, release=20), 100 + 2 * BLOCK, 26),
        (signalling("etcs2"), BRAKING + BLOCK + 50, 12),
        (signalling("metro"), BRAKING + BLOCK + 50, 5),
        (signalling("ideal", sighting=200), 200 + BRAKING + BLOCK, 0),
        (signalling("line_of_sight"), BRAKING + 25 + 10, 0),
    ],
)
def test_the_headway_is_the_textbooks(rules, metres, seconds):
    headway = (metres + LENGTH) / V + seconds
    line = plain(30_000, signals=() if "line_of" in rules else SIGNALS, speed_limit=V)

    def delay(behind):
        """Of a train that follows another by so many seconds, once both are at full speed."""
        first = train("first", 200 + 300 * V, 29_900, LEAVE, depart=400, priority=1)
        second = train("second", 200, 20_500, LEAVE, depart=100 + behind)
        with world(rules, line, first, second) as sim:
            foretold = sim.get_plan("second")["calls"][0]["arrival"]
            (arrival,) = times(events(sim, 5000), "arrive", train="second")
        assert foretold == approx(arrival, abs=0.02 * arrival)
        return arrival - 100 - behind - running_time(20_300, V, 0.5)

    assert delay(headway + 0.01) == approx(0, abs=1e-6)
    assert delay(headway - 0.5) > 1e-3


@pytest.mark.parametrize(
    ("preset", "shown"),
    [
        ("ideal", "green green green red"),
        ("three_aspect", "green green yellow red"),
        ("four_aspect", "green double_yellow yellow red"),
    ],
)
def test_signals_warn_of_a_red_one(preset, shown):
    with world(signalling(preset), plain(30_000, signals=SIGNALS), train("t", 5500)) as sim:
        assert [sim.get_signal(f"s{at}")["aspect"] for at in SIGNALS[1:5]] == shown.split()


def test_a_train_that_stands_in_an_overlap_keeps_the_block_behind():
    line, ahead = plain(30_000, signals=SIGNALS), train("ahead", 3500, 5300)
    with world(signalling("three_aspect"), line, ahead, train("t", 200, 4900, depart=400)) as sim:
        assert pick(events(sim, 999), "halt", train="t", x=4000, blocked_by=["ahead"])
        sim.couple("t", to="ahead")
        assert events(sim, 999, "couple")


def test_two_trains_do_not_enter_a_loop_at_once_or_over_moving_switches():
    with embed(load(CASES / "meet_at_speed.toml", {"signalling.preset": "three_aspect"})) as sim:
        log, entered, fastest = [], {}, 0
        while sim.get_trains():
            log += events(sim, 0.5)
            for state in map(sim.get_train, sim.get_trains()):
                if 6000 < state["x"] < 6600:
                    entered.setdefault(state["id"], sim.get_time())
                if state["track"] == "loop" and not 30 < state["offset"] < 570:
                    fastest = max(fastest, state["speed"])
    assert max(entered.values()) - min(entered.values()) > 30
    assert 0 < fastest < 60 / 3.6
    assert len(pick(log, "leave")) == 2


@pytest.mark.parametrize("lifted", ["overlap", "switch_time"])
def test_each_margin_costs_a_meet_time(lifted):
    def arrival(**figures):
        keys = {f"signalling.{key}": value for key, value in figures.items()}
        with embed(load(CASES / "meet_at_speed.toml", keys)) as sim:
            return max(times(events(sim, 3000), "arrive"))

    assert arrival() + 50 < arrival(preset="three_aspect", **{lifted: 0})
    assert arrival(preset="three_aspect", **{lifted: 0}) + 5 < arrival(preset="three_aspect")


def test_a_switch_takes_time_to_move():
    program = {"do": "drive", "to": on("branch", 1500)}
    with world(signalling("etcs2", switch_time=40), FORK, train("t", 900)) as sim:
        sim.step(100)
        sim.set_program("t", [program])
        log = events(sim, 30)
        assert (times(log, "switch"), sim.explain("t")["reason"]) == ([100], "route_setting")
        assert sim.get_train("t")["x"] <= 1000
        sim.step(18.9)
        assert sim.get_switch("P1")["locked_by"] is None
        sim.step(0.2)
        assert sim.get_switch("P1")["locked_by"] == "t"


@pytest.mark.parametrize("start", [0, 25_000])
def test_a_run_begins_with_the_switches_set_for_its_first_trains(start):
    due = table("train", id="t", at=[900, 0], program=[{"do": "drive", "to": on("branch", 1500)}])
    with world(f"start = {start}\n", signalling("etcs2", switch_time=40), FORK, due) as sim:
        assert times(events(sim, 100), "depart") == [start]


@pytest.mark.parametrize("short", [False, True])
def test_switches_are_moved_in_time_for_a_train_that_is_due(short):
    program = [{"do": "drive", "to": on("branch", 1500)}]
    due = table("train", id="t", at=[900, 0], depart=5000, short_notice=short, program=program)
    with world(signalling("etcs2", switch_time=40), FORK, due) as sim:
        log = events(sim, 6000)
    assert times(log, "switch") == [5000 - (2 * 40 + 9 if short else 3600)]
    assert times(log, "depart") == [5000]


def test_a_switch_is_moved_once_its_train_has_its_route_to_the_stop_before():
    """It is set before a grant in advance can lock it as an overlap, whatever vias lie between."""
    line = plain(9000, signals=(1000, 2000, 4000, 6000, 7000, 8000, 8900), speed_limit=V)
    line += table("track", id="on", points=[[9000, 0], [12_000, 0]])
    line += table("track", id="branch", points=[[9000, 0], [12_000, 300]])
    program = [
        {"do": "wait", "seconds": 100},
        {"do": "drive", "to": [3000, 0]},
        {"do": "wait", "seconds": 600},
        {"do": "drive", "to": on("branch", 2000), "via": [[5000, 0]]},
    ]

    def run(switch_time):
        due = table("train", id="t", at=[900, 0], program=program)
        with world(signalling("three_aspect", switch_time=switch_time), line, due) as sim:
            return events(sim, 3000)

    log = run(20)
    assert times(log, "depart")[0] <= times(log, "switch")[0] < times(log, "arrive")[0]
    assert times(log, "arrive") == approx(times(run(0), "arrive"))


def test_waking_a_train_that_stays_refused_does_not_change_how_it_runs():
    line = plain(9000, signals=(2000, 4000, 6000, 8500), speed_limit=V)
    timed = {"do": "drive", "to": on("main", 5000), "due": 400}
    ahead = train("ahead", 4500, {"do": "wait", "seconds": 500}, 8000)

    def halt(woken_at):
        behind = train("behind", 300, timed, driving="to_time")
        with world(signalling("three_aspect"), line, ahead, behind) as sim:
            log = events(sim, woken_at)
            sim.set_signal("s8500", "red")
            (time,) = times(log + events(sim, 450 - woken_at), "halt", train="behind")
            return time

    assert halt(200.3) == approx(halt(1), abs=1e-6)
