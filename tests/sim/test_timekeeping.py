"""Running to time, standing long enough, and waiting for connections."""

import random
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from fishplate.scenarios import load
from fishplate.sim.traffic import tracking
from support.events import pick, times
from support.least_energy import hilly_line, least_energy
from support.lines import LEAVE, TURN, events, plain, running_time, train, wait, world
from support.needs import shared

CASES = Path(__file__).with_name("cases")
STATIONS = "".join(
    table("station", id=name, platforms=[on("main", at)])
    for name, at in {"A": 200, "B": 3200, "C": 6200}.items()
)
LEG_S = running_time(3000, 40, 0.5)


def to(at, **keys):
    return drive(on("main", at), **keys)


@pytest.mark.parametrize("driving", ["to_time", "economic"])
@pytest.mark.parametrize("seed", range(6))
def test_a_train_that_runs_to_time_arrives_within_a_second_and_never_late(driving, seed):
    rng = random.Random(seed)
    dues = [rng.uniform(320, 700), rng.uniform(1100, 3000)]
    program = to(5000, due=dues[0]), wait(30), to(9900, due=dues[1])
    keys = {"id": "t", "at": on("main", 300), "facing": "east", "driving": driving}
    stock = rng.choice([{"consist": ["railcar"]}, {"length": 200, "accel": 0.5}])
    with world(hilly_line(seed), table("train", **keys, **stock, program=list(program))) as sim:
        assert [event["delay"] for event in events(sim, 4000, "arrive")] == [
            approx(-0.5, abs=0.5)
        ] * 2


def test_it_cruises_at_the_closed_form_speed_and_its_plan_says_when_it_arrives():
    with world(plain(), train("t", 200, to(6200, due=340), driving="to_time")) as sim:
        assert sim.get_plan("t")["calls"][0]["arrival"] == approx(339.5, abs=0.5)
        sim.step(170)
        assert sim.get_speed("t") == approx(20, abs=0.06)  # 6000 / 20 + 20 / 0.5 = 340


def test_a_train_that_is_late_at_its_stops_runs_its_way_only_once():
    for seed in range(30):
        with embed(CASES / "late_over_junction.toml", seed=seed) as sim:
            assert events(sim, 9000, "leave")[0]["odometer"] == approx(39_000)


def test_it_chooses_a_new_speed_at_a_passing_point_where_it_also_asks_for_a_route():
    with embed(CASES / "passing_point_in_sight.toml") as sim:
        assert [e["delay"] for e in events(sim, 9000, "arrive")] == [approx(-0.5, abs=0.5)] * 6


def test_trams_that_are_under_way_at_the_start_keep_behind_each_other():
    feed = shared("data/gtfs/seattle.zip")
    with embed(load(feed, {"start": "06:30"})) as sim:
        delays = [event["delay"] for event in events(sim, 1800, "arrive")]
    assert len(delays) > 200 and max(delays) < 600 and sum(delays) / len(delays) < 30


def test_its_driver_does_not_notice_when_routes_granted_in_advance_are_recalled():
    def arrival(recalls):
        with world(plain(), train("t", 200, to(9200, due=600), driving="to_time")) as sim:
            for _ in range(recalls):
                sim.step(37.3)
                sim.engine.world.rail.interlocking.recall(sim.engine.world.train("t"))
            return times(events(sim, 999), "arrive")

    assert [arrival(recalls) for recalls in range(1, 8)] == [approx(arrival(0), abs=1e-5)] * 7


def test_a_train_that_is_let_go_as_it_brakes_makes_up_the_time():
    """At some speeds rounding leaves it a hair short of its braking curve."""
    ahead = train("ahead", 3250, wait(135), to(9900), LEAVE, accel=2)
    for due in range(400, 420):
        late = train("t", 200, to(6200, due=due), driving="to_time")
        with world(plain(signals=[3000, 3600, 6500]), ahead, late) as sim:
            log = events(sim, 500)
        assert not times(log, "halt")
        assert times(log, "arrive")[-1] == approx(due - 0.5, abs=0.5)


@pytest.mark.parametrize(("headway", "overlooked"), [(1800, True), (100, False)])
def test_a_long_dwell_is_overlooked_only_if_it_holds_nobody_up(headway, overlooked, monkeypatch):
    program = drive("B"), wait(20), drive("C"), LEAVE
    long = {"distribution": "exponential", "mean": 1e6, "max": 90, "probability": 0.5}
    trains = train("t", 200, *program, dwell_delay=long, every=headway, count=6)
    answers, is_slightly_late = [], tracking.is_slightly_late

    def arrivals(judge):
        monkeypatch.setattr(tracking, "is_slightly_late", judge)
        with world(plain(), STATIONS, trains) as sim:
            return times(events(sim, 20_000), "arrive")

    lazily = arrivals(lambda *args: answers.append(is_slightly_late(*args)) or answers[-1])
    assert lazily == approx(arrivals(lambda *args: False))
    assert answers and all(answers) == overlooked


@pytest.mark.parametrize(("held", "late"), [(60, False), (400, True)])
def test_time_that_is_lost_is_made_up_as_far_as_it_can_be(held, late):
    with world(plain(), train("t", 200, to(9200, due=600), driving="to_time")) as sim:
        sim.step(100)
        sim.set_speed("t", 0)
        sim.step(held)
        left = 9000 - sim.get_train("t")["odometer"]
        sim.set_speed("t", None)
        (arrival,) = times(events(sim, 2000), "arrive")
    assert arrival == approx(100 + held + running_time(left, 40, 0.5) if late else 599.5, abs=0.5)


@pytest.mark.parametrize("seed", range(4))
def test_economic_driving_is_within_three_per_cent_of_the_least_energy(seed):
    def energy(driving, **due):
        keys = {"id": "t", "at": on("main", 300), "facing": "east", "consist": ["railcar"]}
        program = [to(9900, **due), LEAVE]
        with world(
            hilly_line(seed), table("train", **keys, driving=driving, program=program)
        ) as sim:
            traction = sim.engine.world.train("t").traction
            (left,) = events(sim, 4000, "leave")
            return left["time"], left["traction_energy"], traction, sim.engine.scenario

    due = round(energy("fastest")[0] * (1.08 + 0.06 * seed))
    time, used, traction, scenario = energy("economic", due=due)
    assert used < energy("to_time", due=due)[1]
    assert used == approx(least_energy(scenario, traction, 300, 9900, time), rel=0.03)


def test_performance_is_a_share_of_acceleration_and_top_speed():
    with world(plain(), train("t", 200, 9200, performance=0.8)) as sim:
        assert times(events(sim, 999), "arrive") == [approx(running_time(9000, 32, 0.4, 0.5))]


def test_passing_points_are_passed_on_time_and_reported():
    program = drive("B", stop=False, due=200), drive("C", due=350)
    with world(plain(), STATIONS, train("t", 200, *program, driving="to_time")) as sim:
        log = events(sim, 999)
    assert [event["kind"] for event in log] == ["enter", "depart", "pass", "arrive"]
    assert [(e["station"], e["delay"]) for e in log[2:]] == [
        (s, approx(-0.5, abs=0.5)) for s in "BC"
    ]


def test_the_speed_of_a_drive_holds_from_passing_point_to_passing_point():
    program = to(3000, stop=False), to(3050, stop=False, speed=10), to(9000)
    with world(plain(), train("t", 200, *program)) as sim:
        foretold = sim.get_plan("t")["calls"][-1]["arrival"]
        log = events(sim, 999)
    first, second = times(log, "pass")
    assert second - first == approx(5)
    assert times(log, "arrive") == [approx(second + 60 + 80 + (5950 - 1500 - 1600) / 40)]
    assert foretold == approx(times(log, "arrive")[0])


@pytest.mark.parametrize(
    ("keys", "between", "stands"),
    [
        ({"min_dwell": 45}, [], 45),
        ({"min_dwell": 45}, [wait(20)], 45),
        ({"min_dwell": 45}, [wait(70)], 70),
        ({"min_dwell": 45, "dwell_delay": 12}, [wait(20)], 57),
        ({"turnaround": 100}, [wait(20)], 20),
        ({"turnaround": 100, "min_dwell": 45}, [wait(20), TURN], 100),
        ({"turnaround": 100}, [TURN, wait(20)], 100),
    ],
)
def test_a_train_stands_as_long_as_it_must(keys, between, stands):
    onward = to(500) if TURN in between else drive("C")
    with world(plain(), STATIONS, train("t", 200, drive("B"), *between, onward, **keys)) as sim:
        call = sim.get_plan("t")["calls"][0]
        log = events(sim, 999)
    assert times(log, "depart")[-1] - times(log, "arrive")[0] == approx(stands)
    assert call["departure"] - call["arrival"] == approx(stands, abs=0.01)


def test_a_train_enters_at_speed_as_far_as_the_track_ahead_allows():
    with world(plain(), train("t", 200, 9200, depart=10, depart_speed=30)) as sim:
        foretold = sim.get_plan("t")["calls"][0]["arrival"]
        assert times(events(sim, 999), "arrive") == [
            approx(10 + 20 + 80 + (9000 - 700 - 1600) / 40)
        ]
        assert foretold == approx(10 + 20 + 80 + (9000 - 700 - 1600) / 40)
    with world(plain(), train("t", 200, 600, depart_speed=30)) as sim:
        assert sim.get_speed("t") == approx(20)


@pytest.mark.parametrize(
    ("late", "leaves", "kind"),
    [
        (0, 400, "connection_kept"),
        (300, 300 + LEG_S + 60, "connection_kept"),
        (680 - LEG_S, 680, "connection_missed"),
        (900, 700, "connection_missed"),
    ],
)
def test_a_train_waits_for_a_connection_but_not_for_ever(late, leaves, kind):
    branch = table("track", id="branch", points=[[3000, 50], [9000, 50]])
    station = table("station", id="X", platforms=[on("main", 3200), on("branch", 300)])
    feeder = train("in", 200, drive("X"), LEAVE, depart=late)
    onward = train(
        "out",
        on("branch", 210),
        drive("X"),
        {"do": "wait", "until": 400},
        drive(on("branch", 5000)),
    )
    rule = table(
        "connection", **{"from": "in", "to": "out", "at": "X", "change": 60, "max_wait": 300}
    )
    with world(plain(), branch, station, feeder, onward, rule) as sim:
        log = events(sim, 2000)
    assert times(log, "depart", train="out")[-1] == approx(leaves)
    assert times(log, kind, train="out", other="in", station="X") == [approx(leaves)]


def test_a_long_train_feels_the_mean_gradient_under_it():
    with embed(load(CASES / "short_ramp.toml")) as sim:
        assert [event["kind"] for event in events(sim, 3600)] == ["enter", "depart", "arrive"]
    with embed(load(CASES / "short_ramp.toml", {"gradient": "front"})) as sim:
        assert events(sim, 3600, "stall")


def test_trains_with_much_time_in_hand_do_not_fill_the_station():
    with embed(load(CASES / "early_feed")) as sim:
        arrivals = pick(events(sim, 86_400), "arrive")
    assert len(arrivals) >= 3
    assert all(-1 <= event["delay"] <= 0 for event in arrivals)


@pytest.mark.parametrize(
    ("between", "stands"),
    [
        ([TURN, wait(300)], 300),
        ([TURN, wait(100)], 240),
        ([wait(100), TURN], 240),
        ([wait(100), TURN, wait(100)], 240),
        ([wait(200), TURN, wait(100)], 300),
        ([TURN, TURN, TURN, wait(250)], 250),
    ],
)
def test_a_plan_runs_waits_and_least_times_together_as_the_train_does(between, stands):
    keys = {"turnaround": 240, "min_dwell": 150}
    program = drive("B"), *between, drive("A")
    with world(plain(), STATIONS, train("t", 200, *program, **keys)) as sim:
        foretold, log = [], []
        while len(times(log, "depart")) < 2:
            foretold.append(sim.get_plan("t")["calls"][-1]["arrival"])
            log += events(sim, 45)
        log += events(sim, 1000)
    assert times(log, "depart")[1] - times(log, "arrive")[0] == approx(stands)
    assert foretold == approx([times(log, "arrive")[1]] * len(foretold), abs=0.1)
