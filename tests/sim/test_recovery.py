"""After one thing has gone wrong on a real timetable, no train is much later than that lasted."""

from functools import cache

import pytest
from msgspec.structs import replace

from benchmarks.workloads import on
from fishplate.lab import embed
from fishplate.scenarios import load
from support.needs import shared

HOUR = 3600
CALTRAIN = "caltrain-2017-07-24.zip", "2017-07-26"
TRENSURB = "trensurb.zip", None
RULES = ["timetable", "least_delay"]


@pytest.fixture(scope="module")
def workings(tmp_path_factory):
    """A feed whose trips are linked, so that a train's plan lasts all day."""

    @cache
    def linked(feed, date):
        path = tmp_path_factory.mktemp("feed") / "day.toml"
        day = f"date = {date}" if date else ""
        path.write_text(f"[timetable]\ngtfs = '{shared(f'data/gtfs/{feed}')}'\nlink = true\n{day}")
        return load(path)

    return lambda feed, rule: embed(replace(linked(*feed), dispatching=rule))


def until(sim, time):
    sim.step(time - sim.get_time())


def worst_delay(sim):
    until(sim, 30 * HOUR)
    summary = sim.get_summary()
    assert summary.left == summary.entered
    return summary.max_delay


def closure(track, start, seconds):
    ends = {"from": on(track, 50), "to": on(track, 150)}
    return {"kind": "closure", "start": start, "seconds": seconds, **ends}


@pytest.mark.parametrize("rule", RULES)
def test_all_go_round_one_track_that_is_closed_for_hours(workings, rule):
    sim = workings(CALTRAIN, rule)
    sim.add_disruption(closure("70021>70011", 6.5 * HOUR, 6 * HOUR))
    assert worst_delay(sim) < 300


def test_a_train_that_is_caught_by_a_closure_does_not_go_before_the_rest_all_day(workings):
    sim = workings(TRENSURB, "timetable")
    sim.add_disruption(closure("SF>IN", 69_083, 600))
    assert 500 < worst_delay(sim) < 700


@pytest.mark.parametrize("rule", RULES)
def test_a_train_that_is_repaired_has_kept_its_turn(workings, rule):
    sim = workings(CALTRAIN, rule)
    until(sim, 7 * HOUR)
    train = max(sim.get_trains(), key=lambda each: sim.get_speed(each))
    sim.add_disruption({"kind": "breakdown", "train": train})
    sim.step(600)
    sim.repair(train)
    assert 400 < worst_delay(sim) < 900


def test_a_train_that_breaks_down_as_it_stops_is_expected_to_go_on_when_it_is_mended(workings):
    sim = workings(CALTRAIN, "timetable")
    until(sim, 10 * HOUR)
    events = sim.fork().step(600, events=True).events
    for arrival in [event for event in events if event["kind"] == "arrive"][:5]:
        for early in (0.28, 0.78, 1.28):  # it then works out a speed of next to nothing
            until(trial := sim.fork(), arrival["time"] - early)
            trial.add_disruption({"kind": "breakdown", "train": arrival["train"], "seconds": 900})
            assert trial.get_plan(arrival["train"]).calls[0]["arrival"] < arrival["time"] + 1500
