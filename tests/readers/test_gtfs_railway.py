"""The railway that is built for a feed: its size, and working round a closure on it."""

import random

import pytest

from fishplate.lab import embed
from fishplate.scenarios import load, read
from fishplate.scenarios.readers.gtfs.running_times import least_time, limits_along
from support.events import pick
from support.lines import plain, train, world
from support.needs import shared
from support.railways import feed_tables, write_feed

STOPS = {"A": (0, 0), "B": (6000, 0), "C": (12000, 0)}
OWN_TRACK = "routes given track of their own, as too many trains would share"


@pytest.fixture
def built(tmp_path):
    def reading(trips, keys=None, **more):
        return read(write_feed(tmp_path / "feed.zip", feed_tables(STOPS, trips, **more)), keys)

    return reading


def tracks(scenario):
    return {track.id: track for track in scenario.layout.tracks}


def every(seconds):
    return f"trip_id,start_time,end_time,headway_secs\nt,08:00:00,10:00:00,{seconds}\n"


@pytest.mark.parametrize(("headway", "block"), [(3600, 3000), (480, 1500), (240, 500)])
def test_blocks_let_trains_follow_twice_as_close_as_they_are_booked(built, headway, block):
    scenario, findings = built({"t": "A 08:00, B 08:05"}, frequencies=every(headway))
    assert tracks(scenario)["A>B"].block_length == block
    textbook = 6 + (300 + 2 * block + 180 + 150) / 20 + 3
    assert findings.built["median_seconds_that_signals_allow"] == pytest.approx(textbook, abs=1)
    assert findings.built["median_seconds_between_closest_trains"] == headway


def test_a_stated_block_length_holds_everywhere_and_a_preset_changes_no_track(built):
    usual, _ = built({"t": "A 08:00, B 08:05"})
    assert (
        built({"t": "A 08:00, B 08:05"}, {"signalling.preset": "etcs2"})[0].layout == usual.layout
    )
    scenario, _ = built({"t": "A 08:00, B 08:05"}, {"layout.block_length": 750})
    assert (scenario.block_length, tracks(scenario)["A>B"].block_length) == (750, None)


def test_a_line_on_which_one_train_overtakes_another_has_a_third_track(built):
    scenario, findings = built({"slow": "A 08:00, B 08:20", "fast": "A 08:05, B 08:10"})
    assert {name for name in tracks(scenario) if ">" in name} == {"A>B", "A>B/2", "B>A"}
    assert findings.built["km_beyond_double_track"] == 6


@pytest.mark.parametrize(("headway", "apart"), [(240, []), (90, ["N"])])
def test_routes_share_track_unless_that_takes_over_a_train_a_minute(built, headway, apart):
    flows = "".join(f"{trip},08:00:00,09:00:00,{headway}\n" for trip in "mn")
    tables = {
        "routes": "route_id,route_type\nM,1\nN,1\n",
        "trips.txt": "route_id,service_id,trip_id\nM,week,m\nN,week,n\n",
        "frequencies": f"trip_id,start_time,end_time,headway_secs\n{flows}",
    }
    scenario, findings = built(
        {"m": "A 08:00, B 08:06, C 08:12", "n": "A 08:00, B 08:06"}, **tables
    )
    assert findings.guessed.get(OWN_TRACK, []) == apart
    m, n = ({*its.program[1].to.spots} for its in scenario.trains)
    assert m.isdisjoint(n) == bool(apart)
    with embed(scenario) as sim:
        arrivals = pick(sim.step(3 * 3600, events=True).events, "arrive")
    assert len(arrivals) == 3 * 3600 // headway
    assert max(event["delay"] for event in arrivals) < 60


def test_a_train_at_a_platform_is_clear_of_the_overlap_behind_it(built):
    scenario, _ = built({"t": "A 08:00, B 08:05, C 08:10"})
    for spot in scenario.trains[0].program[1].to.spots:
        behind, ahead = scenario.network.fouling[spot.track]
        assert behind.end + scenario.rules.overlap + 150 < spot.offset < ahead.start


@pytest.mark.parametrize("line", ["A>B", "B>A", "B>C", "C>B"])
def test_trains_go_round_either_line_when_it_is_closed(built, line):
    trips = {"up": ("A 08:00, B 08:06, C 08:12", "x"), "down": ("C 08:20, B 08:26, A 08:32", "x")}
    with embed(built(trips)[0]) as sim:
        sim.close_track({"track": line, "offset": 500}, {"track": line, "offset": 900})
        arrivals = pick(sim.step(3600, events=True).events, "arrive")
    assert [event["station"] for event in arrivals] == [*"BCBA"]
    assert max(event["delay"] for event in arrivals) < 1


def test_keeping_the_booked_order_has_caltrains_expresses_overtake():
    feed = shared("data/gtfs/caltrain-2017-07-24.zip")
    with embed(load(feed, {"dispatching.rule": "timetable"})) as sim:
        arrivals = pick(sim.step(30 * 3600, events=True).events, "arrive")
    assert len(arrivals) == 1389 and max(event["delay"] for event in arrivals) < 60


def test_caltrain_works_round_a_closure_of_two_hours():
    keys = {"timetable.date": "2017-07-26", "start": "11:00"}
    with embed(load(shared("data/gtfs/caltrain-2017-07-24.zip"), keys)) as sim:
        sim.close_track(*({"track": "70171>70161", "offset": at} for at in (500, 900)))
        arrivals = pick(sim.step(7200, events=True).events, "arrive")
    assert len([event for event in arrivals if event["station"] == "70161"]) == 2
    assert max(event["delay"] for event in arrivals) < 300


def test_a_late_caltrain_still_stands_at_each_call():
    first = "6512083-CT-17JUL-Combo-Weekday-01"
    with embed(load(shared("data/gtfs/caltrain-2017-07-24.zip"))) as sim:
        sim.step(4 * 3600 + 27 * 60 + 45 - sim.get_time())
        sim.set_speed(first, 0)
        sim.step(1215)
        sim.set_speed(first, None)
        events = sim.step(3600, events=True).events
    arrivals, (_, *departures) = (pick(events, kind, train=first) for kind in ("arrive", "depart"))
    calls = [(a, d) for a, d in zip(arrivals, departures, strict=False) if a["delay"] > 60]
    assert len(calls) >= 9
    assert [d["time"] - a["time"] for a, d in calls] == pytest.approx([30] * len(calls))


@pytest.mark.parametrize("seed", range(8))
def test_the_running_time_by_which_times_are_judged_is_that_of_a_run(seed):
    chance, text = random.Random(seed), plain(6000)
    for start in range(300, 5500, 400):
        ends = f"from = [{start}, 0]\nto = [{start + chance.randint(20, 400)}, 0]"
        text += f"[[stretch]]\n{ends}\nspeed_limit = {chance.randint(5, 45)}\n"
    with world(text, train("t", 250, 6000, accel=0.6, decel=0.9, max_speed=35)) as sim:
        [arrival] = pick(sim.step(3600, events=True).events, "arrive")
        scenario = sim.engine.scenario
    [spec] = scenario.trains
    path = scenario.router.path(spec.starts[0], scenario.network.fronts(spec.program[0].to.spots))
    limits = limits_along(scenario.network, [path], 200)
    assert least_time(limits, 0.6, 0.9, 35) == pytest.approx(arrival["time"], abs=0.01)
