"""Paths for one more train: the quickest there is, and harmless when the railway is run with it."""

import json

import pytest
from msgspec.structs import replace
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.engine.studies import rehearsal
from fishplate.engine.studies.booking import Booking
from fishplate.lab import Timetable
from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import dumps, generate, load, loads
from fishplate.sim.studies import Slotting
from support import needs, single_lines
from support.lines import LEAVE, TURN, plain, running_time, train, wait
from support.timetables import random_timetable, through, times

LINE = plain(10_000, signals=range(1000, 10_000, 1000))
FAST_SLOW, SLOW_FAST = 30, 310  # as worked out in test_capacity.py
EXPRESSES = LINE + through("f", 40, 10_000, 0, every=600, count=6) + through("goods", 20, 10_000, 0)


def check_by_running(path, scenario):
    """The train keeps its path, in the scenario as it is written, and all others their times."""
    others = tuple(spec for spec in scenario.trains if spec.id != path.train)
    before, after = times(replace(scenario, trains=others)), times(loads(dumps(path.scenario)))
    own = after.pop(path.train)
    assert after == {
        name: {k: approx(v, abs=1e-3) for k, v in its.items()} for name, its in before.items()
    }
    assert own["depart"][0] == approx(path.depart, abs=0.02)
    assert own["arrive"] == approx(path.calls["arrival"], abs=0.02)


@pytest.mark.parametrize(
    ("window", "depart"),
    [
        ((0, 3600), FAST_SLOW),
        ((100, 200), 100),
        ((600 - SLOW_FAST, 700), 600 - SLOW_FAST),
        ((601 - SLOW_FAST, 700), 600 + FAST_SLOW),
        ((601 - SLOW_FAST, 599 + FAST_SLOW), None),
    ],
)
def test_the_first_gap_between_expresses(window, depart):
    path = Timetable(loads(EXPRESSES)).path("goods", *window)
    if depart is None:  # or it leaves just too soon behind an express, and is checked by it
        assert not path or path.arrive - path.depart > 490.5
    else:
        assert (path.depart, path.arrive) == approx((depart, depart + 490))
        check_by_running(path, loads(EXPRESSES))


def overtaken(stops=()):
    """A goods train, and expresses so frequent that it cannot get through between two."""
    line = single_lines.scenario(single_lines.chain("T1 - - L - - T1"))
    keys = {"at": on("b0.0", 500), "facing": "east", "length": 150, "accel": 0.5}
    program = [drive("b6"), LEAVE]
    line += table("train", id="x", every=600, count=8, program=program, **keys)
    return loads(
        line + table("train", id="goods", max_speed=12, program=[*stops, *program], **keys)
    )


@pytest.mark.parametrize("stops", [(), (drive("b3"), wait(10))])
def test_it_is_booked_to_wait_in_a_loop_to_be_overtaken(stops):
    scenario = overtaken(stops)
    path = Timetable(scenario).path("goods", 600, 1500)
    assert path.calls["track"] == ["b3.1", "b6.0"]
    assert path.calls["station"] == ["b3" if stops else None, "b6"]
    check_by_running(path, scenario)


def test_no_departure_in_the_window_gives_a_quicker_path():
    timetable = Timetable(overtaken())
    best = timetable.path("goods", 600, 1200)
    fixed = [timetable.path("goods", at, at) for at in range(600, 1200, 20)]
    journeys = [each.arrive - each.depart for each in fixed if each]
    assert 2 < len(journeys) < 25
    assert min(journeys) - 21 < best.arrive - best.depart < min(journeys) + 1


def test_adding_it_changes_no_other_trains_times():
    kinds = []
    for seed in range(1000, 1040):
        scenario = random_timetable(seed, 5, 4000)
        latest = 1000 + (0, 100, 600)[seed % 3]
        if path := Timetable(scenario).path("t0", 1000, latest):
            assert 1000 <= path.depart <= latest
            check_by_running(path, scenario)
            kinds.append(path.arrive - path.depart > path.alone.seconds + 1)
    assert kinds.count(True) > 3 and kinds.count(False) > 15


@pytest.fixture
def as_if_large(monkeypatch):
    """No path is tried in a run for its railway's sake, even under ideal signalling."""
    monkeypatch.setattr(rehearsal, "FEW_BLOCKS", 0)
    monkeypatch.setattr(Booking, "is_all_planned", True)


@pytest.mark.parametrize("seeds", [range(2050, 2065), (2122, 2142, 3195, 3306)])
def test_it_needs_no_run_to_be_harmless(as_if_large, seeds):
    found = 0
    for seed in seeds:
        timetable = Timetable(scenario := random_timetable(seed, 10, 6000))
        for name, hour in ("t0", 1000), ("t1", 0), ("t2", 3000):
            if path := timetable.path(name, hour, hour + 600, copy_as="extra"):
                check_by_running(path, scenario)
                found += 1
    assert found > len(seeds)


@pytest.mark.parametrize(
    ("timetable", "question"),
    [
        pytest.param((61, 12, 10_000, True), ("t2", 2000, 3000), id="a train let go as it brakes"),
        pytest.param((109, 12, 10_000, True), ("t0", 0, 1000), id="another"),
        pytest.param((40, 10, 8000, None), ("t3", 260, 860), id="a switch left in an overlap"),
        pytest.param((79, 10, 8000, None), ("t2", 4881, 4981), id="and again"),
        pytest.param((249, 10, 8000, None), ("t9", 2279, 4279), id="a switch on its way"),
        pytest.param((1078, 20, 12_000, None), ("t4", 0, 600), id="as the run begins"),
    ],
)
def test_it_leaves_no_trace_where_one_would_show(as_if_large, timetable, question):
    scenario = random_timetable(*timetable[:3], timed=timetable[3])
    check_by_running(Timetable(scenario).path(*question, copy_as="extra"), scenario)


def test_unless_a_run_vouches_for_it_it_keeps_a_margin(as_if_large):
    timetable = Timetable(loads(EXPRESSES))
    assert timetable.path("goods", 0, 600).depart == FAST_SLOW + 1
    assert timetable.path("goods", 600 - SLOW_FAST, 700).depart == 600 + FAST_SLOW + 1


def test_one_is_ruled_out_if_what_plans_know_nothing_of_spoils_it(monkeypatch):
    """A sign slows it, so it is late."""
    monkeypatch.setattr(rehearsal, "FEW_BLOCKS", 0)
    sign = table("sign", kind="speed_limit", at=on("main", 3000), facing="east", value=5)
    path = Timetable(loads(EXPRESSES + sign)).path("goods", 3000, 9000)
    assert not path
    assert any("ruled out" in note for note in path.notes)


BALLOON = (
    '[signalling]\npreset = "three_aspect"\n'
    + plain(3000)
    + table(
        "track",
        id="loop",
        points=[
            [3000, 0],
            [3200, 30],
            [3400, 200],
            [3500, 0],
            [3400, -200],
            [3200, -30],
            [3000, 0],
        ],
    )
    + train("t", 200, drive(on("main", 300), via=[on("loop", 600)]), LEAVE)
)


def test_it_is_booked_to_stop_where_it_would_meet_its_own_tail(as_if_large):
    """It sights the signal at the end of the loop before it has left the junction."""
    path = Timetable(scenario := loads(BALLOON)).path("t", 100, 200)
    assert path.calls["track"] == ["loop", "main"]
    check_by_running(path, scenario)


def test_it_is_tried_in_a_run_if_it_would_not_keep_to_its_plan_alone(as_if_large, monkeypatch):
    monkeypatch.setattr(Slotting, "_meets_its_tail", lambda *_: False)
    path = Timetable(loads(BALLOON)).path("t", 100, 200)
    assert not path and "is late" in path.notes[0]


def test_no_wait_of_it_could_be_shorter_and_it_could_leave_no_later():
    """Either would be quicker, so by running it must delay some train."""
    scenario = overtaken()
    *others, goods = Timetable(scenario).path("goods", 600, 1500).scenario.trains
    (at,) = [i for i, order in enumerate(goods.program) if getattr(order, "until", None)]
    shorter = replace(goods.program[at], until=goods.program[at].until - 2)
    sooner = replace(goods, program=(*goods.program[:at], shorter, *goods.program[at + 1 :]))

    def conflicts(spec):
        return len(Timetable(replace(scenario, trains=(*others, spec))).conflicts())

    assert not conflicts(goods)
    assert conflicts(sooner) and conflicts(replace(goods, depart=goods.depart + 2))


@pytest.mark.parametrize("seed", range(3))
def test_a_working_that_turns_is_fitted_into_a_generated_network(as_if_large, seed):
    scenario = generate(30, seed=seed, breakdowns=0)
    timetable = Timetable(scenario)
    for spec in scenario.trains[:4]:
        path = timetable.path(spec.id, spec.depart, spec.depart + 1200, copy_as="extra")
        check_by_running(path, scenario)


def test_it_keeps_clear_of_a_train_that_will_run_late():
    """The second is booked too close, so it runs well behind its time."""
    trains = (
        through("a", 20, 10_000, 0) + through("b", 20, 10_000, 30) + through("c", 20, 10_000, 0)
    )
    scenario = loads(LINE + trains)
    path = Timetable(scenario).path("c", 0, 600)
    assert path.depart > 30 + 80 + 40
    check_by_running(path, scenario)


def test_a_copy_stands_as_long_as_its_pattern_and_runs_flat_out():
    stand = {"do": "wait", "until": 1090}
    program = drive(on("main", 5000), due=1000), stand, drive(on("main", 9900), due=2000), LEAVE
    scenario = loads(LINE + train("t", 200, *program, driving="to_time") + 'name = "1A01"')
    path = Timetable(scenario).path("1A01", 3000, 4000, copy_as="extra")
    first, second = running_time(4800, 40, 0.5), running_time(4900, 40, 0.5)
    assert path.calls["arrival"] == approx([3000 + first, 3090 + first + second])
    assert [(spec.id, spec.priority) for spec in path.scenario.trains] == [("t", 0), ("extra", -1)]
    assert not Timetable(path.scenario).conflicts()


def test_one_more_of_a_flow_and_on_a_drawing():
    scenario = load("passing_loop")
    for spec in scenario.trains:
        check_by_running(Timetable(scenario).path(spec.id, 20, 60), scenario)
    path = Timetable(loads(EXPRESSES.replace('"goods"', '"g"'))).path("f", 1200, 1800)
    assert (path.train, path.depart) == ("f+", 1270)


def test_the_wagons_of_a_shunt_are_not_another_train():
    assert Timetable("goods").path("goods", 60, 600).depart == approx(60)


def test_one_more_caltrain_in_the_peak():
    scenario = load(needs.shared("data/gtfs/caltrain-2017-07-24.zip"))
    path = Timetable(scenario).path("319", 7 * 3600, 8 * 3600, copy_as="extra")
    assert 7 * 3600 <= path.depart <= 8 * 3600
    check_by_running(path, scenario)


@pytest.mark.parametrize(
    ("name", "window", "more", "message"),
    [
        ("good", (0, 60), {}, "did you mean 'goods'"),
        ("goods", (60, 0), {}, "earliest, 00:01:00, must be before latest"),
        ("goods", (0, 60), {"copy_as": "f.2"}, "an id that no train has"),
        ("parked", (0, 60), {}, "parked goes nowhere"),
        ("shuttle", (0, 60), {}, "shuttle never arrives"),
        ("goods", (0, 9000), {}, "planned only up to 02:00:00"),
    ],
)
def test_bad_questions(name, window, more, message):
    side = table("track", id="side", points=[[0, 50], [5000, 50]])
    shuttle = train(
        "shuttle",
        on("side", 300),
        drive(on("side", 2000)),
        TURN,
        drive(on("side", 100)),
        TURN,
        repeat=True,
    )
    scenario = loads(EXPRESSES + side + shuttle + train("parked", on("side", 4900)))
    with pytest.raises(BadArgument, match=message):
        Timetable(scenario, until=7200).path(name, *window, **more)


def test_the_command(cli, tmp_path):
    (tmp_path / "s.toml").write_text(EXPRESSES)
    ask = "path", "s.toml", "--train", "goods", "--earliest"
    status, out, _ = cli(*ask, "00:10", "--latest", "00:20", "--json", "--out", "with.toml")
    answer = json.loads(out)
    assert (status, answer["depart"], answer["arrive"]) == (0, 630, approx(1120))
    assert answer["calls"][0]["arrival"] == answer["arrive"]
    assert cli("conflicts", "with.toml")[:2] == (0, "No conflicts among 7 trains.\n")
    assert cli(*ask, "0", "--latest", "60", "--out", "with.toml")[0] == 2

    status, out, _ = cli(*ask, "500", "--latest", "600", "--json", "--out", "none.toml")
    assert (status, json.loads(out)["depart"], (tmp_path / "none.toml").exists()) == (
        1,
        None,
        False,
    )
