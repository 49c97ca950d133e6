"""Booked conflicts, against closed forms and against what happens when the timetable is run."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import Timetable
from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import generate, load, loads
from support import single_lines
from support.lines import LEAVE, TURN, plain, running_time, train, wait
from support.timetables import delays, random_timetable, through

LINE = plain(10_000, signals=range(1000, 10_000, 1000))
MEET = Path(__file__).parents[1] / "sim" / "cases" / "meet_at_speed.toml"
HEADWAY = (400 + 1000 + 200) / 20


def conflicts(*parts, **more):
    return Timetable(loads("".join(parts)), **more).conflicts()


def test_a_follower_that_is_too_close_is_one_conflict_however_many_blocks_overlap():
    found = conflicts(LINE, through("a", 20, 10_000, 0), through("b", 20, 10_000, HEADWAY - 7))
    asks = HEADWAY - 7 + (1000 - 400 - 200) / 20
    row = {"trains": ["a", "b"], "at": [1500, 0], "time": approx(asks), "seconds": approx(7)}
    assert list(found) == [row | {"section": "main@1000", "near": None}]
    assert not conflicts(LINE, through("a", 20, 10_000, 0), through("b", 20, 10_000, HEADWAY))


def test_a_delay_is_not_passed_on():
    """In a run the second train would hold up the third."""
    starts = {"a": 0, "b": HEADWAY - 30, "c": 2 * HEADWAY - 29}
    found = conflicts(LINE, *(through(name, 20, 10_000, at) for name, at in starts.items()))
    assert found.table["trains"] == [["a", "b"]]


def meet(late, up_slack):
    """Two trains that leave the ends of a single line, with a loop half way."""
    line = single_lines.scenario(single_lines.chain("T2 - L - T2"))
    due = running_time(6000, 30, 0.5) + 1
    for name, start, end, facing in (("down", "b0", "b4", "east"), ("up", "b4", "b0", "west")):
        up = name == "up"
        program = [drive(end, due=due + 100 + (up_slack if up else late)), LEAVE]
        keys = {"length": 150, "accel": 0.5, "depart": 100 if up else 100 + late}
        line += table(
            "train", id=name, at=on(f"{start}.0", 500), facing=facing, program=program, **keys
        )
    return loads(line)


@pytest.mark.parametrize(
    ("late", "slack", "works"), [(60, 0, False), (60, 200, True), (60, 20, False)]
)
def test_a_train_may_wait_in_a_loop_if_it_still_keeps_time(late, slack, works):
    scenario = meet(late, slack)
    assert (not Timetable(scenario).conflicts()) == (max(delays(scenario).values()) < 0.5) == works


@pytest.mark.parametrize(("due", "works"), [(600, True), (400, False)])
def test_two_trains_that_come_to_a_loop_together_may_each_wait_for_the_other(due, works):
    keys = {f"train.{name}.program.0.due": due for name in ("down", "up")}
    scenario = load(MEET, keys | {"signalling.preset": "three_aspect"})
    assert (not Timetable(scenario).conflicts()) == (max(delays(scenario).values()) < 0.5) == works


def test_an_earlier_train_takes_another_platform_to_make_room():
    line = single_lines.scenario(single_lines.chain("T1 - L - T1"))
    keys = {"at": on("b0.0", 500), "facing": "east", "length": 150, "accel": 0.5}
    any_platform = table(
        "train", id="a", program=[drive("b2"), wait(900), drive("b4"), LEAVE], **keys
    )
    through_main = [drive("b4", via=[on("b2.0", 500)]), LEAVE]
    scenario = loads(
        line + any_platform + table("train", id="b", depart=300, program=through_main, **keys)
    )
    assert not Timetable(scenario).conflicts()
    assert max(delays(scenario).values()) < 0.5
    in_booked_order = replace(scenario, dispatching="timetable")
    assert Timetable(in_booked_order).conflicts().table["section"] == ["b2.0@29.376"]
    assert delays(in_booked_order)["b"] > 600


def test_there_is_none_exactly_when_a_run_delays_nobody():
    outcomes = []
    for seed in range(1000, 1060):
        scenario = random_timetable(seed, 3, 3000)
        found, worst = Timetable(scenario).conflicts(), max(delays(scenario).values())
        assert worst > 1e-5 if found else worst < 0.5, seed  # another track may be a little longer
        outcomes.append(bool(found))
    assert 20 < sum(outcomes) < 40


@pytest.mark.parametrize("seed", [5100, 5200, 5264, 5563, 5834])
def test_there_is_none_if_a_driver_makes_up_what_a_plan_has_a_train_lose(seed):
    scenario = random_timetable(seed, 2, 600)
    assert max(delays(scenario).values()) < 1e-3
    assert not Timetable(scenario).conflicts()


@pytest.mark.parametrize(("seed", "late"), [(5398, "t1"), (6106, "t0")])
def test_there_is_one_if_a_run_does_not_keep_to_plans_that_work(seed, late):
    scenario = random_timetable(seed, 2, 600)
    assert delays(scenario)[late] > 0.5
    found = Timetable(scenario).conflicts()
    assert {frozenset(trains) for trains in found.table["trains"]} == {frozenset(["t0", "t1"])}
    assert f"but a run delays {late}" in found.notes[-1]


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_timetable_has_none(seed):
    found = Timetable(generate(20, seed=seed)).conflicts()
    assert (list(found), found.notes) == ([], ["No account is taken of disruptions."])


def test_trains_that_stay_for_good():
    found = conflicts(LINE, train("a", 200, 5500), train("b", 200, 5600, depart=900))
    assert (found.table["trains"], found.table["seconds"]) == ([["a", "b"]], [None])
    assert "both need main@5000, for good" in str(found)


def test_a_timetable_with_no_end_is_followed_for_a_day_or_as_long_as_asked():
    flow = through("t", 20, 10_000, 0, every=3600)
    assert len(conflicts(LINE, flow).day.plans) == 24
    late = through("late", 20, 10_000, 25 * 3600 + 10)
    assert not conflicts(LINE, flow, late)
    assert conflicts(LINE, flow, late, until=26 * 3600).table["trains"] == [["t.25", "late"]]


def test_a_program_that_repeats_is_followed_round_and_round():
    shuttle = train("s", 5200, 9000, TURN, 5200, TURN, wait(600), repeat=True)
    lap = 2 * running_time(3600, 40, 0.5) + 600
    visits = [through(f"v{n}", 20, 10_000, n * lap + 200, at=8200) for n in (9,)]
    found = conflicts(LINE, shuttle, *visits, until=12 * lap)
    assert [set(trains) for trains in found.table["trains"]] == [{"s", "v9"}]


def test_chance_plays_no_part_and_what_is_left_out_is_said():
    delay = {"distribution": "uniform", "min": 100, "max": 500}
    first, second = through("a", 20, 9000, 0, depart_delay=delay), through("b", 20, 9000, HEADWAY)
    found = conflicts(LINE, first, second, train("auto", 9900, auto_drive=True))
    assert not found
    assert found.notes == [
        "No account is taken of random delays.",
        "auto is left out, since auto-drive has no timetable.",
    ]


def test_too_long_a_timetable_is_refused():
    with pytest.raises(BadArgument, match=r"50,000 trains are due by .* give an earlier until"):
        conflicts(LINE, through("t", 20, 10_000, 0, every=1))


def test_the_command(cli, tmp_path):
    trains = through("a", 20, 10_000, 0, name="1A01") + through("b", 20, 10_000, 73)
    (tmp_path / "s.toml").write_text(LINE + trains)
    status, out, _ = cli("conflicts", "s.toml")
    said = "1 conflict among 2 trains:\n  00:01:33  1A01 and b both need main@1000, for 7 s\n"
    assert (status, out) == (1, said)
    status, out, _ = cli("conflicts", "s.toml", "--json")
    assert (status, json.loads(out)["conflicts"][0]["trains"]) == (1, ["a", "b"])
    assert cli("conflicts", "s.toml", "--from", "10 min") == (
        0,
        "No conflicts among 2 trains.\n",
        "",
    )
    assert cli("conflicts", "s.toml", "--until", "60") == (0, "No conflicts among 1 train.\n", "")
    for options in (["--from", "soon"], ["--from", "60", "--until", "30"], ["--report", "s.toml"]):
        status, out, err = cli("conflicts", "s.toml", *options)
        assert (status, out, err[:6]) == (2, "", "error:")


def test_a_working_is_named_by_its_trip_at_the_time_and_namesakes_are_told_apart():
    first, second = drive(on("main", 3000), due=200), drive(on("main", 9900), due=700, name="2B")
    working = train("w", 200, first, wait(100), second, LEAVE, max_speed=20) + 'name = "1A"\n'
    twins = (train(id_, 5200, 9900, LEAVE, depart=420) + 'name = "X"\n' for id_ in "ab")
    found = conflicts(LINE, working, *twins)
    names = {name for each in found.found for name in found.names(each)}
    assert names == {"2B", "X (a)", "X (b)"}
