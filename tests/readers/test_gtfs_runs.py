"""GTFS trips on railways built for them, on layouts, and from real feeds."""

import math
import random
import re
import statistics

import pytest

from fishplate.scenarios import ScenarioError, load, read
from fishplate.scenarios.model import Drive, Turn, Wait
from fishplate.scenarios.programs.itinerary import check_program
from support.events import pick
from support.needs import shared
from support.railways import feed_tables, lon_lat, run, write_feed, write_osm

STOPS = {"A": (0, 0), "B": (3000, 0), "C": (6000, 0), "D": (9000, 0)}
DOUBLE_TRACK = (
    {1: (-500, 0), 2: (9500, 0), 3: (-500, 5), 4: (9500, 5)},
    [([1, 2],), ([3, 4],)],
)


@pytest.fixture
def timetable(tmp_path):
    def reading(trips, stops=STOPS, layout="", osm=None, **tables):
        write_feed(tmp_path / "feed.zip", feed_tables(stops, trips, **tables))
        if osm:
            write_osm(tmp_path / "map.osm", *osm)
            layout += '[layout]\nfile = "map.osm"\n'
        path = tmp_path / "day.toml"
        path.write_text(f'{layout}\n[timetable]\ngtfs = "feed.zip"\ndate = 2024-05-15\n')
        return read(path)

    return reading


def completed(scenario):
    """The events of a run in which every train keeps its calls and never leaves early."""
    summary, events = run(scenario)
    trains = sum(train.count or 1 for train in scenario.trains)
    assert (summary["entered"], summary["left"]) == (trains, trains)
    assert not pick(events, "deadlock")
    seen = {}
    for event in events:
        seen.setdefault((event["kind"], event.get("train")), []).append(event)
    for train in scenario.trains:
        name = train.id if train.every is None else f"{train.id}.0"
        drives = [order for order in train.program if isinstance(order, Drive)]
        waits = [order for order in train.program if isinstance(order, Wait)]
        arrivals = [(e["station"], e["time"] - e["delay"]) for e in seen["arrive", name]]
        assert arrivals == [(d.to.station, pytest.approx(d.due)) for d in drives]
        for wait, departure in zip(waits, seen["depart", name], strict=True):
            assert departure["time"] >= wait.until
    return events


def delays(events):
    return [event["delay"] for event in pick(events, "arrive")]


def track_km(scenario):
    return sum(track.length for track in scenario.layout.tracks) / 1000


def test_an_express_shares_the_line_and_overtakes_at_a_station(timetable):
    scenario, _ = timetable(
        {
            "local": "A 08:00, B 08:03-08:12, C 08:15, D 08:18",
            "express": "A 08:05, D 08:11",
            "back": "D 08:04, C 08:07, B 08:10, A 08:13",
        }
    )
    assert 18 < track_km(scenario) < 28
    events = completed(scenario)
    assert [e["train"] for e in pick(events, "arrive") if e["station"] == "D"] == [
        *("express", "local")
    ]
    assert max(delays(events)) <= 0


def test_the_line_follows_the_shape_at_its_true_length(timetable):
    arc = [
        lon_lat(3000 - 3000 * math.cos(a / 20 * math.pi), 3000 * math.sin(a / 20 * math.pi))
        for a in range(21)
    ]
    rows = [f"line,{x},{y},{i}\n" for i, (x, y) in enumerate(arc)]
    shapes = "shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence\n" + "".join(rows)
    scenario, _ = timetable({"up": "A 08:00, C 08:08", "down": "C 08:00, A 08:08"}, shapes=shapes)
    runs = [event["odometer"] for event in pick(completed(scenario), "leave")]
    assert runs == pytest.approx([3000 * math.pi] * 2, rel=0.005)


def test_line_speed_rises_to_what_the_timetable_needs(timetable):
    scenario, findings = timetable({"fast": "A 08:00, D 08:04"})
    assert max(delays(completed(scenario))) <= 0
    assert "lines built as double track for 190 km/h" in findings.guessed


def test_a_block_is_one_train_that_turns_round(timetable):
    scenario, findings = timetable(
        {
            "1": ("A 08:00, B 08:03, C 08:06", "x"),
            "2": ("C 08:10, B 08:13", "x"),
            "3": ("B 08:20, C 08:23", "x"),
            "4": ("C 08:25, D 08:28", "x"),
            "5": ("A 09:00, B 09:03", "x"),
        }
    )
    assert [train.id for train in scenario.trains] == ["1", "5"]
    events = completed(scenario)
    assert [e["station"] for e in pick(events, "arrive", train="1")] == [*"BCBCD"]
    assert len(pick(events, "turn")) == 2
    assert findings.guessed["trips given a new train, as their block's is elsewhere"] == ["5"]


@pytest.mark.parametrize("name", ["In Halt", "Market (departures)"])
def test_a_block_turns_between_two_stops_of_one_place(timetable, name):
    trips = {"out": ("A 08:00, In 08:04", "x"), "back": ("Out 08:15, A 08:19", "x")}
    stops = {"A": (0, 0), "In": (3000, 0), "Out": (3000, 20)}
    table = feed_tables(stops, trips)["stops.txt"].replace("Out Halt", name)
    scenario, _ = timetable(trips, stops, **{"stops.txt": table})
    events = completed(scenario)
    assert [(e["train"], e["station"]) for e in pick(events, "arrive")] == [
        *(("out", "In"), ("out", "A"))
    ]
    assert max(delays(events)) <= 0


def test_two_lines_through_like_named_stations_share_no_track(timetable):
    stops = {"A1": (0, 0), "B1": (3000, 0), "A2": (0, 40), "B2": (3000, 40)}
    ways = ("A{0} 08:00, B{0} 08:03", "B{0} 08:00, A{0} 08:03")
    trips = {f"{line}{n}": way.format(line) for line in "12" for n, way in enumerate(ways)}
    table = re.sub(r",(.). Halt", r",\1 Halt", feed_tables(stops, trips)["stops.txt"])
    scenario, _ = timetable(trips, stops, **{"stops.txt": table})
    platforms = {station.id: set(station.platforms) for station in scenario.stations}
    assert not platforms["A1"] & platforms["A2"]
    assert max(delays(completed(scenario))) <= 0


def test_close_stops_that_a_trip_runs_between_stay_two_places(timetable):
    trips = {"out": ("A 08:00, B 08:04, C 08:06", "x"), "back": ("B 08:15, A 08:19", "x")}
    scenario, _ = timetable(trips, STOPS | {"C": (3280, 0)})
    assert [e["station"] for e in pick(completed(scenario), "arrive")] == [*"BCA"]


@pytest.mark.parametrize("seed", range(12))
def test_any_feed_with_clusters_of_like_named_stops_runs(timetable, seed):
    chance = random.Random(seed)
    stops = {f"s{i}": (2000 * (i // 4) + 200 * (i % 4), chance.uniform(0, 50)) for i in range(12)}
    trips, at = {}, 0
    for n in range(8):
        towns = [at, *chance.choices(range(3), k=2)]
        towns.append(at := (towns[-1] + 1) % 3)
        calls = (f"s{4 * t + chance.randrange(4)} {8 + n}:{10 * i:02}" for i, t in enumerate(towns))
        trips[f"t{n}"] = (", ".join(calls), n % 3 and "x")
    table = re.sub(r"s\d+ Halt", "Halt", feed_tables(stops, trips)["stops.txt"])
    completed(timetable(trips, stops, **{"stops.txt": table})[0])


@pytest.mark.parametrize(
    ("feed", "trips"),
    [("amtrak", 397), ("lirr", 962), ("njt", 1901), ("seattle", 675), ("thailand", 194)],
)
def test_every_trip_of_the_other_real_feeds_is_run(feed, trips):
    scenario, findings = read(shared(f"data/gtfs/{feed}.zip"))
    assert len(scenario.trains) + findings.read.get("turn-rounds", 0) == trips
    assert not [what for what in (*findings.guessed, *findings.left_out) if "the track" in what]


def test_a_long_journey_that_would_be_very_late_is_mended_however_much_work_each_try_is():
    """One of Thailand's is 35 minutes late unless it is tried in several groups."""
    scenario, _ = read(shared("data/gtfs/thailand.zip"))
    assert max(delays(completed(scenario))) < 600


def test_a_terminus_gets_a_platform_for_each_train_that_waits_there(timetable):
    trips = {}
    for i in range(4):
        trips[f"in{i}"] = (f"A 08:{3 * i:02}, B 08:{3 * i + 3:02}", str(i))
        trips[f"out{i}"] = (f"B 08:{3 * i + 30}, A 08:{3 * i + 33}", str(i))
    assert max(delays(completed(timetable(trips)[0]))) <= 0


def test_two_trips_at_the_same_times_take_a_platform_each_however_long_the_line(timetable):
    """Feeds list through coaches so. The second loses one headway in the throat, and no dwell."""
    stops = {name: (60_000 * n, 0) for n, name in enumerate("ABCDEFGH")}
    calls = ", ".join(f"{name} {8 + n * 35 // 60}:{n * 35 % 60:02}" for n, name in enumerate(stops))
    scenario, _ = timetable({"main": calls, "through": calls}, stops)
    assert max(delays(completed(scenario))) < 90


def test_branches_rings_and_crossing_lines(timetable):
    stops = STOPS | {"N": (3000, 3000), "S": (3000, -3000), "E": (8000, 2500)}
    scenario, _ = timetable(
        {
            "main": "A 08:00, B 08:03, C 08:06, D 08:09",
            "branch": "E 08:00, C 08:03, B 08:06, A 08:09",
            "across": "N 08:00, B 08:03, S 08:06",
            "corner": "D 08:20, C 08:23, E 08:27",
            "ring": "N 09:00, E 09:05, C 09:09, B 09:12, N 09:15, E 09:20",
        },
        stops,
    )
    assert max(delays(completed(scenario))) < 60  # two are booked into B by one throat at 08:03


@pytest.mark.parametrize("seed", range(12))
def test_any_feed_alone_runs(timetable, seed):
    chance = random.Random(seed)
    reach = chance.choice([400, 3000, 20000])
    stops = {f"s{i}": (chance.uniform(0, reach), chance.uniform(0, reach)) for i in range(7)}
    trips, at = {}, "s0"
    for n in range(8):
        calls = [at, *chance.choices(list(stops), k=chance.randint(1, 4))]
        at = calls[-1]
        times = (f"{8 + (n * 20 + 4 * i) // 60}:{(n * 20 + 4 * i) % 60:02}" for i in range(5))
        trips[f"t{n}"] = (", ".join(map(" ".join, zip(calls, times, strict=False))), n % 2 or n % 3)
    scenario, findings = timetable(trips, stops)
    assert not [what for what in (*findings.guessed, *findings.left_out) if "the track" in what]
    completed(scenario)


def test_each_direction_takes_its_own_line_of_an_untagged_double_track(timetable):
    trips = {"up": "A 08:00, B 08:03, D 08:08", "down": "D 08:00, B 08:05, A 08:08"}
    scenario, _ = timetable(trips, osm=DOUBLE_TRACK)
    assert sorted(track.preferred for track in scenario.layout.tracks) == [-1, 1]
    assert max(delays(completed(scenario))) <= 0


def test_the_nearest_track_is_not_taken_if_the_trip_cannot_reach_it(timetable):
    nodes = {1: (-500, 60), 2: (9500, 60), 3: (2500, 0), 4: (3500, 0)}
    scenario, _ = timetable(
        {"up": "A 08:00, B 08:03, C 08:06"}, osm=(nodes, [([1, 2],), ([3, 4],)])
    )
    assert {spot.track for station in scenario.stations for spot in station.platforms} == {0}
    completed(scenario)


def test_a_train_keeps_to_track_of_its_mode(timetable):
    ways = [([1, 2], {"railway": "tram"}), ([3, 4],)]
    scenario, _ = timetable({"up": "A 08:00, B 08:03"}, osm=(DOUBLE_TRACK[0], ways))
    assert [scenario.layout.tracks[start.way >> 1].id for start in scenario.trains[0].starts] == [
        "w2"
    ]


def test_trips_are_cut_to_the_extract(timetable):
    trips = {"in": "A 08:00, B 08:03, C 08:06, D 08:09", "out": "A 09:00, D 09:09"}
    scenario, findings = timetable(trips, osm=({1: (2000, 0), 2: (7000, 0)}, [([1, 2],)]))
    [event] = pick(completed(scenario), "arrive")
    assert (event["train"], event["station"], event["due"]) == ("in", "C", 8 * 3600 + 360)
    assert findings.guessed["trips cut down to the stops that the track serves"] == ["in"]
    assert findings.left_out["trips with no two stops that the track joins"] == ["out"]
    assert findings.left_out["stops with no platform that their trips can reach"] == ["A", "D"]


def test_a_stop_that_only_one_line_reaches_is_not_served_against_the_traffic(timetable):
    nodes = DOUBLE_TRACK[0] | {3: (1000, 5)}
    tags = {"railway:preferred_direction": "forward"}
    stops = STOPS | {"Far": (-9000, 0)}
    trips = {"out": "D 08:00, C 08:03, B 08:06, A 08:09, Far 08:20"}
    trips["in"] = "Far 07:50, A 08:00, B 08:03, C 08:06, D 08:09"
    scenario, _ = timetable(trips, stops, osm=(nodes, [([2, 1], tags), ([3, 4], tags)]))
    assert {train.id: train.station for train in scenario.trains} == {"in": "B", "out": "D"}
    assert max(delays(completed(scenario))) <= 0


def test_a_layout_somewhere_else(timetable):
    with pytest.raises(ScenarioError, match=r"feed\.zip: .*no trip can run on the layout"):
        timetable({"up": "A 08:00, B 08:03"}, osm=({1: (0, 900), 2: (7000, 900)}, [([1, 2],)]))


@pytest.mark.parametrize(
    ("layout", "west", "east"),
    [
        ('[[track]]\nid = "main"\npoints = [[0, 0], [3500, 0]]', [300, 0], [3200, 0]),
        (f'[layout]\ndrawing = "{"-" * 40}"', [5, 1], [35, 1]),
    ],
)
def test_hand_written_stations_are_matched_by_id_or_name(timetable, layout, west, east):
    layout += f'\n[[station]]\nid = "A"\nplatforms = [{west}]'
    layout += f'\n[[station]]\nid = "B Halt"\nplatforms = [{east}]'
    trips = {"up": ("A 08:00, B 08:03", "x"), "down": ("B 08:10, A 08:13", "x")}
    scenario, _ = timetable(trips, layout=layout)
    assert Turn() in scenario.trains[0].program
    assert [e["station"] for e in pick(completed(scenario), "arrive")] == ["B Halt", "A"]


@pytest.mark.parametrize(
    ("feed", "date", "trips"),
    [
        ("caltrain-2017-07-24.zip", "2017-07-26", 92),
        ("caltrain-2017-07-24.zip", "2017-08-06", 24),
        ("trensurb.zip", "2019-05-15", 529),
    ],
)
def test_real_feeds_alone_run_to_time(feed, date, trips):
    scenario = load(shared(f"data/gtfs/{feed}"), {"timetable.date": date})
    assert len(scenario.trains) == trips
    assert statistics.median(delays(completed(scenario))) < 60


@pytest.mark.parametrize(
    ("feed", "date", "trips"),
    [
        ("caltrain-2017-07-24.zip", "2017-08-05", 28),
        ("trensurb.zip", "2019-05-18", 416),
        ("trensurb.zip", "2019-05-19", 303),
        ("sao-paulo.zip", "2019-05-15", 26),
    ],
)
def test_other_days_of_the_real_feeds(feed, date, trips):
    scenario = load(shared(f"data/gtfs/{feed}"), {"timetable.date": date})
    firsts = {train.id.partition("@")[0]: train for train in reversed(scenario.trains)}
    assert len(firsts) == trips
    for train in {len(train.program): train for train in firsts.values()}.values():
        check_program(scenario, train)


def test_sao_paulo_on_its_own_track():
    keys = {
        "timetable.gtfs": str(shared("data/gtfs/sao-paulo.zip")),
        "timetable.date": "2019-05-15",
    }
    scenario, findings = read(shared("data/osm/sao-paulo.osm.pbf"), keys)
    lines = [*(f"CPTM L{n:02}" for n in (7, 8, 10, 11)), *(f"METRÔ L{n}" for n in (1, 2, 3, 4))]
    covered = {f"{line}-{direction}" for line in lines for direction in (0, 1)}
    assert len(findings.left_out["trips with no two stops that the track joins"]) == 26 - 16
    summary, events = run(scenario, until=6.6 * 3600)
    assert summary["deadlocks"] == 0
    assert {event["train"].partition("@")[0] for event in pick(events, "leave")} == covered
    assert len({event["station"] for event in pick(events, "arrive")}) >= 42
    assert statistics.median(delays(events)) < 60
