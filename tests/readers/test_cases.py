"""Small inputs that were once misread, each with its right value. See ``cases/``."""

import shutil
from pathlib import Path

import pytest

from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, load, read
from fishplate.scenarios.model import Drive
from support.events import pick
from support.needs import shared
from support.processes import fishplate
from support.railways import run

CASES = Path(__file__).with_name("cases")
EIGHT = 8 * 3600


def events_of(name):
    return run(load(CASES / name))[1]


def limits(track):
    return [(zone.end, round(zone.speed_limit * 3.6)) for zone in track.zones]


def test_a_halt_on_one_track_serves_both():
    scenario = load(CASES / "osm-halt-on-track/scenario.toml")
    assert sorted(spot.track for spot in scenario.stations[0].platforms) == [0, 1]
    assert [event["station"] for event in pick(run(scenario)[1], "arrive")] == ["H"]


def test_a_deactivated_signal_is_none():
    scenario, findings = read(CASES / "osm-deactivated/map.osm")
    assert (scenario.signals, findings.left_out["deactivated signals"]) == ((), ["n2"])


def test_a_turnout_limits_only_its_diverging_leg():
    toe, straight, diverging = load(CASES / "osm-diverging/map.osm").layout.tracks
    assert limits(diverging) == [(30, 40), (diverging.length, 100)]
    assert [limit for _, limit in limits(toe) + limits(straight)] == [100, 100]


def test_a_way_of_two_tracks():
    one, other = load(CASES / "osm-tracks2/map.osm").layout.tracks
    assert (one.length, one.preferred, other.preferred) == (other.length, 1, -1)


@pytest.mark.parametrize(
    ("case", "stations"),
    [("osm-stop-area", ["Town"]), ("osm-subway-station", []), ("osm-bus-stop", ["Halt"])],
)
def test_which_stations_there_are(case, stations):
    assert [station.id for station in load(CASES / case / "map.osm").stations] == stations


def test_a_reply_that_timed_out_is_refused():
    with pytest.raises(ScenarioError, match=r"cut this reply short.*Query timed out"):
        load(CASES / "osm-overpass-remark/map.osm")


@pytest.mark.parametrize(
    ("file", "metres"),
    [("geom/map.osm", 1434), ("geom-nodes/map.osm", 2151), ("json/map.json", 717)],
)
def test_what_overpass_writes_is_read_whole(file, metres):
    [track] = load(CASES / f"osm-overpass-{file}").layout.tracks
    assert round(track.length) == metres


def test_a_diamond_with_three_legs_is_no_switch():
    network = load(CASES / "osm-diamond3/map.osm").network
    assert not network.switches
    assert [network.tracks[way >> 1].id for way in network.onward[0]] == ["w1.2"]


def test_stacked_tunnels_each_carry_one_direction():
    keys = {"start": "06:00", "timetable.date": "2019-05-15"}
    keys["timetable.gtfs"] = str(shared("data/gtfs/sao-paulo.zip"))
    summary, _ = run(load(shared("data/osm/sao-paulo.osm.pbf"), keys), until=7 * 3600)
    assert summary["left"] > 200
    assert summary["max_delay"] < 300


def test_a_distant_signal_ends_no_block():
    assert not load(CASES / "railjson-distant/infra.json").signals


def test_a_limit_on_no_route_binds_no_train():
    [track] = load(CASES / "railjson-on-routes-empty/infra.json").layout.tracks
    assert [zone.speed_limit for zone in track.zones] == [40]


def test_the_later_of_two_slopes_counts():
    [track] = load(CASES / "railjson-slope-overlap/infra.json").layout.tracks
    assert [(z.end, z.gradient) for z in track.zones] == [(500, 0.01), (1500, 0.015), (2000, 0.01)]


def test_railjson_in_metres():
    layout = load(CASES / "railjson-plane/infra.json").layout
    assert (layout.kind, layout.tracks[0].points) == ("plane", ((0, 0), (2000, 0)))


def test_a_step_in_the_tractive_effort():
    scenario = load("mountain", {"stock.loco": {"file": str(CASES / "railtoolkit-step/step.yaml")}})
    speeds, efforts = zip(*scenario.stock["loco"][0].effort_curve, strict=True)
    assert efforts == (180e3, 120e3, 80e3, 30e3)
    assert [speed * 3.6 for speed in speeds] == pytest.approx([0, 40, 40, 100], abs=0.01)


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("gtfs-funicular", [("t", "B", 5), ("t", "C", 10)]),
        ("gtfs-block-turns", [("out", "B_in", 10), ("out", "A", 25)]),
        ("gtfs-linked", [("t", "B", 5), ("t", "C", 11)]),
        ("gtfs-shapedist", [("t", "B", 12), ("t", "C", 16)]),
        ("gtfs-passing", [("t", "C", pytest.approx(5 + 40 / 60))]),
    ],
)
def test_who_calls_where_and_how_many_minutes_past_eight(case, calls):
    arrivals = pick(events_of(f"{case}/feed"), "arrive")
    assert [(e["train"], e["station"], (e["due"] - EIGHT) / 60) for e in arrivals] == calls
    assert max(event["delay"] for event in arrivals) <= 0


def test_a_timing_point_is_passed_at_speed():
    scenario = load(CASES / "gtfs-passing/feed")
    passing, _ = (order for order in scenario.trains[0].program if isinstance(order, Drive))
    assert (passing.to.station, passing.stop, passing.due) == ("B", False, EIGHT + 170)
    with embed(scenario) as sim:
        sim.step(EIGHT + 30 - scenario.start)
        for _ in range(25):
            sim.step(10)
            assert sim.get_speed("t") > 20


def test_a_call_that_takes_nobody_up():
    first, second = load(CASES / "gtfs-no-pickup/people.toml").trains
    assert [(t.program[1].pick_up, t.program[1].set_down) for t in (first, second)] == [
        *((False, True), (True, True))
    ]


def test_a_far_station_is_no_way_over_a_closed_crossing():
    [arrived] = pick(events_of("walker_and_far_station.toml"), "person_arrive")
    assert arrived["time"] == pytest.approx(408, abs=0.5)


def test_a_headshunt_that_is_too_short():
    with pytest.raises(ScenarioError, match=r"at 400 m this one .* has room for 300 m"):
        load(CASES / "short_headshunt.toml")
    assert load(CASES / "short_headshunt.toml", {"train.goods.length": 300}).trains


def test_check_prints_any_id_on_a_console_that_is_not_utf_8():
    done = fishplate("check", CASES / "gtfs-polish-ids/feed", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    assert "lines built as double track" in done.stdout


def test_nobody_boards_where_a_train_only_sets_down():
    assert [e["train"] for e in pick(events_of("gtfs-no-pickup/people.toml"), "board")] == [
        "second"
    ]


def test_nobody_rides_to_where_a_train_only_takes_up(tmp_path):
    shutil.copytree(CASES / "gtfs-no-pickup", tmp_path, dirs_exist_ok=True)
    times = tmp_path / "feed/stop_times.txt"
    times.write_text(times.read_text().replace("pickup_type", "drop_off_type"))
    scenario = load(tmp_path / "people.toml", {"person.p.at": "A", "person.p.to": "B"})
    assert [event["train"] for event in pick(run(scenario)[1], "board")] == ["second"]


def test_a_timing_point_has_a_pass_event():
    [passed] = pick(events_of("gtfs-passing/feed"), "pass")
    assert (passed["station"], passed["due"]) == ("B", EIGHT + 170)
