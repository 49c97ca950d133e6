"""Timetables as railways work them: defaults, classes, names, days, links and late starts."""

import json
import re
from pathlib import Path

import pytest

from fishplate.scenarios import ScenarioError, dumps, load, loads, read
from fishplate.scenarios.model import Connection, Drive, Spread, Turn
from fishplate.scenarios.programs.itinerary import check_program
from support.events import pick
from support.needs import shared
from support.processes import fishplate
from support.railways import feed_tables, run, write_feed

CASES = Path(__file__).with_name("cases")
STOPS = {"A": (0, 0), "B": (3000, 0), "C": (6000, 0), "D": (15000, 0)}
ROUTES = (
    "route_id,route_type,route_short_name,route_long_name\nR,2,S1,\nX,2,,Flyer\nM,1,U,\nT,0,7,\n"
)
SHUTTLES = {
    "a1": "A 08:00, C 08:06",
    "a2": "A 08:05, C 08:11",
    "c1": "C 08:08, A 08:14",
    "c2": "C 08:20, A 08:26",
    "c3": "C 08:30, A 08:36",
    "c4": "C 11:00, A 11:06",
}


@pytest.fixture
def timetable(tmp_path):
    """Reads a feed. A trip whose id begins with X, M or T is on that route."""

    def reading(trips, keys="", top="", **more):
        tables = feed_tables(STOPS, trips, routes=ROUTES, **more)
        tables["trips.txt"] = re.sub(r"R,week,([XMT])", r"\1,week,\1", tables["trips.txt"])
        write_feed(tmp_path / "feed.zip", tables)
        text = f'{top}\n[timetable]\ngtfs = "feed.zip"\ndate = 2024-05-15\n{keys}'
        (tmp_path / "day.toml").write_text(text)
        return read(tmp_path / "day.toml")

    return reading


def by_id(scenario):
    return {train.id: train for train in scenario.trains}


def habits(train):
    return train.accel, train.decel, train.min_dwell, train.turnaround


def dues(train):
    return [order.due / 60 for order in train.program if isinstance(order, Drive)]


@pytest.mark.parametrize(
    ("trip", "usual", "preset"),
    [
        ("R", (0.6, 0.7, 30, 240), "three_aspect"),
        ("M", (1.0, 1.0, 20, 120), "metro"),
        ("T", (1.2, 1.2, 15, 60), "line_of_sight"),
    ],
)
def test_each_mode_has_its_trains_and_its_signalling(timetable, trip, usual, preset):
    scenario, findings = timetable({trip: "A 08:00, B 08:05, C 08:10"})
    [train] = scenario.trains
    assert (habits(train), train.driving, scenario.rules.preset) == (usual, "to_time", preset)
    assert (scenario.date, findings.impossible) == ("2024-05-15", [])
    assert loads(dumps(scenario)) == scenario


def test_a_train_gets_what_its_times_need_and_no_other_does(timetable):
    trips = {"tight": "A 08:00, B 08:02", "easy": "A 09:00, B 09:04"}
    trips |= {"in": ("A 10:00, B 10:04", "x"), "out": ("B 10:06, A 10:10", "x")}
    scenario, findings = timetable(trips)
    trains = by_id(scenario)
    assert trains["tight"].accel == 1.2  # 3 km at 120 km/h take 90 s, which leaves 30 s to lose
    assert (habits(trains["easy"]), trains["in"].turnaround) == ((0.6, 0.7, 30, 240), 120)
    said = {what.split()[2]: ids for what, ids in findings.guessed.items() if "to keep" in what}
    assert said == {"acceleration": ["tight"], "least": ["tight"], "time": ["in"]}


def test_what_the_scenario_states_is_not_made_up_for(timetable):
    trips = {"t": "A 08:00, B 08:03, C 08:06"}
    usual, _ = timetable(trips)
    scenario, findings = timetable(trips, "min_dwell = 150\nmax_speed = 40")
    assert (scenario.layout, habits(scenario.trains[0])) == (usual.layout, (0.6, 0.7, 150, 240))
    assert sum(vehicle.length for vehicle in scenario.trains[0].vehicles) == 150
    [call] = findings.impossible
    least = 3000 / (120 / 3.6) + 120 / 3.6 * (1 / 0.6 + 1 / 0.7) / 2
    assert (call.stop, call.late) == ("C", pytest.approx(150 + least - 180, abs=0.5))


def test_check_lists_the_impossible_calls_and_a_run_misses_them_by_that_much(timetable, tmp_path):
    trips = {"t": "A 08:00, B 08:04, C 08:08, D 08:09", "u": "A 09:00, D 09:20"}
    scenario, _ = timetable(trips, "min_dwell = 0")
    [call] = json.loads(fishplate("check", tmp_path / "day.toml", "--json").stdout)["impossible"]
    assert call == {"train": "t", "stop": "D", "due": 8 * 3600 + 540, "late": call["late"]}
    [arrival] = pick(run(scenario)[1], "arrive", train="t", station="D")
    assert arrival["delay"] == pytest.approx(call["late"], abs=1)
    printed = fishplate("check", tmp_path / "day.toml").stdout
    assert "t at D, due 08:09" in printed
    assert "signalling: three_aspect, fixed block" in printed
    assert re.search(r"16 +platforms\n +\d+ +platforms needed", printed) is not None


@pytest.mark.parametrize(("change", "short"), [(240, None), (241, 1)])
def test_check_lists_a_connection_that_is_missed_as_booked(timetable, cli, change, short):
    keys = f'[[connection]]\nfrom = "t"\nto = "u"\nat = "B"\nchange = {change}\nmax_wait = 60'
    timetable({"t": "A 08:00, B 08:05", "u": "B 08:08, C 08:13"}, keys)
    found = json.loads(cli("check", "day.toml", "--json")[1])
    missed = {"from": "t", "to": "u", "at": "B", "arrival": 29100, "departure": 29280}
    assert found["impossible_connections"] == ([missed | {"short": short}] if short else [])
    said = "1 s  from t, due at B at 08:05:00, to u, booked to leave at 08:08:00"
    assert (said in cli("check", "day.toml")[1]) == bool(short)


@pytest.mark.parametrize(
    ("wait", "short"),
    [
        ("seconds = 30", [70]),
        ("seconds = 100", []),
        ("until = 350", [50]),
        ("seconds = { distribution = 'uniform', max = 9 }", []),
    ],
)
def test_a_connection_is_judged_by_when_its_train_would_leave(tmp_path, wait, short):
    (path := tmp_path / "it.toml").write_text(f"""
        track = [{{ points = [[0, 0], [9000, 0]] }}]
        station = [{{ id = "X", platforms = [[3000, 0]] }}]
        connection = [{{ from = "a", to = "b", at = "X", change = 200, max_wait = 0 }}]
        [[train]]
        id = "a"
        at = [100, 0]
        program = [{{ do = "drive", to = "X", due = 200 }}, {{ do = "leave" }}]
        [[train]]
        id = "b"
        at = "X"
        depart = 300
        program = [{{ do = "wait", {wait} }}, {{ do = "drive", to = [9000, 0] }}]
    """)
    assert [each.short for each in read(path)[1].impossible_connections] == short


def test_a_station_that_is_given_by_name_is_answered_with_its_ids():
    with pytest.raises(ScenarioError, match=r"give its id, such as '71' \(Old Mill\)$"):
        loads("""
            track = [{ points = [[0, 0], [9000, 0]] }]
            station = [{ id = "71", name = "Old Mill", platforms = [[3000, 0]] }]
            train = [{ id = "a", at = "mill" }]
        """)


CLASSES = """
length = 100
dwell_delay = { distribution = "exponential", mean = 20, probability = 0.3 }
[[timetable.class]]
route = ["S1", "X"]
priority = 1
[[timetable.class]]
id = "fast"
route = "Flyer"
consist = ["electric", "4 x coach"]
priority = 5
driving = "economic"
category = "IC"
"""


def test_classes_lie_over_the_timetable_and_over_each_other(timetable, tmp_path):
    trips = {"s": "A 08:00, C 08:10", "X1": "A 09:00, C 09:10", "M1": "A 09:00, C 09:10"}
    scenario, _ = timetable(trips, CLASSES)
    stopping, fast, metro = map(by_id(scenario).get, trips)
    assert [train.priority for train in (stopping, fast, metro)] == [1, 5, 0]
    assert [round(sum(v.length for v in train.vehicles)) for train in (fast, metro)] == [123, 100]
    assert (fast.accel, fast.driving, fast.category, fast.min_dwell) == (None, "economic", "IC", 30)
    assert fast.dwell_delay == metro.dwell_delay == Spread("exponential", 20, probability=0.3)
    assert loads(dumps(scenario)) == scenario
    for key in ("fast", "Flyer", "1"):
        varied = load(tmp_path / "day.toml", {f"timetable.class.{key}.min_dwell": 90})
        assert by_id(varied)["X1"].min_dwell == 90


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('[[timetable.class]]\nroute = "Flier"', "class[0].route: unknown route 'Flier'; did you"),
        ('[[timetable.class]]\nroute = "R"\nconsist = ["x"]', "class[0].consist[0]: unknown stock"),
        ("last_date = 2024-05-14", "last_date: it needs a 'date' that is no later"),
        ("last_date = 2025-05-14", "the limit is 31 days"),
    ],
)
def test_bad_keys(timetable, keys, cause):
    with pytest.raises(ScenarioError, match=re.escape(cause)):
        timetable(SHUTTLES, keys)


def test_trains_have_their_public_numbers_or_else_their_line_and_departure(timetable):
    trips = {"a": "A 08:00, B 08:04", "b": "B 08:10, A 08:14", "c": "A 25:00, B 25:04"}
    table = "route_id,service_id,trip_id,block_id,trip_short_name\n"
    table += "R,week,a,x,101\nX,week,b,x,Local\nR,week,c,,Local\n"
    working, late = timetable(trips, **{"trips.txt": table})[0].trains
    drives = [(o.name, o.category) for o in working.program if isinstance(o, Drive)]
    assert (working.name, working.category, late.name) == ("101", "S1", "S1 01:00")
    assert drives == [(None, None), ("Flyer 08:10", "Flyer")]


def test_linked_trains_go_out_in_the_order_that_they_came_in(timetable):
    scenario, _ = timetable(SHUTTLES, "link = true")
    workings = {train.id: [due - 480 for due in dues(train)] for train in scenario.trains}
    assert workings == {"a1": [6, 26], "a2": [11, 36], "c1": [14], "c4": [186]}
    assert Turn() in scenario.trains[0].program
    assert run(scenario)[0]["left"] == 4


def test_trips_at_intervals_are_linked_one_by_one(timetable):
    rows = "trip_id,start_time,end_time,headway_secs\n"
    rows += "a1,06:00:00,08:00:00,600\nc1,06:00:00,08:00:00,600\n"
    trips = {name: SHUTTLES[name] for name in ("a1", "c1")}
    scenario, _ = timetable(trips, "link = true", frequencies=rows)
    assert {train.id: len(dues(train)) for train in scenario.trains} == {
        "a1@06:00:00": 12,
        "c1@06:00:00": 12,
    }


def test_a_block_gets_a_new_train_where_its_class_changes(timetable):
    trips = {"s": ("A 08:00, B 08:04", "x"), "X1": ("B 08:10, A 08:14", "x")}
    assert [train.priority for train in timetable(trips, CLASSES)[0].trains] == [1, 5]


def test_a_connection_and_a_breakdown_may_name_any_trip_of_a_working(timetable):
    trips = {"1": ("A 08:00, B 08:04", "x"), "2": ("B 08:10, A 08:14", "x")}
    trips |= {"3": ("A 08:20, B 08:24", "x"), "X": "B 08:30, C 08:34"}
    keys = '[[connection]]\nfrom = "3"\nto = "Flyer 08:30"\nat = "B"\n'
    scenario, _ = timetable(trips, keys + '[[disruption]]\nkind = "breakdown"\ntrain = "2"')
    assert scenario.connections == (Connection("1", "X", "B", 120, 300, arrival=8 * 3600 + 1440),)
    assert scenario.disruptions[0].train == "1"
    assert loads(dumps(scenario)) == scenario


def test_several_days_run_in_one_go_each_by_its_calendar(timetable):
    trips = {"t": "A 08:00, B 08:04", "u": "B 08:10, C 08:14"}
    keys = 'last_date = 2024-05-20\n[[connection]]\nfrom = "t"\nto = "u"\nat = "B"'
    scenario, _ = timetable(trips, keys)
    days = {"t": 0, "t@2024-05-16": 1, "t@2024-05-17": 2, "t@2024-05-20": 5}
    assert {t.id: dues(t) for t in scenario.trains if t.id[0] == "t"} == {
        name: [484 + 1440 * day] for name, day in days.items()
    }
    assert [(c.feeder, c.onward) for c in scenario.connections] == [(t, f"u{t[1:]}") for t in days]


def test_last_nights_trains_run():
    scenario = load(CASES / "night/night.toml")
    summary, events = run(scenario, scenario.until)
    assert [(e["train"], e["due"] / 60) for e in pick(events, "arrive")] == [
        *(("t49@2026-03-03", 40), ("t50@2026-03-03", 70), ("t51@2026-03-03", 100))
    ]
    assert summary["left"] == 3


def test_a_trip_of_thirty_hours_finishes():
    result = json.loads(fishplate("run", CASES / "long_trip_feed", "--json").stdout)
    assert (result["ended"], result["left"]) == ("finished", 1)


def test_a_sleeper_that_set_out_yesterday_is_on_its_way():
    keys = {"timetable.date": "2026-03-04", "start": "06:00"}
    old, new = load(CASES / "long_trip_feed", keys).trains
    assert (old.id, dues(old), new.id) == ("sleeper@2026-03-03", [720, 840], "sleeper")


def test_trains_with_hours_to_spare_are_to_run_to_time():
    scenario = load(CASES / "early_feed")
    assert {train.driving for train in scenario.trains} == {"to_time"}
    assert run(scenario)[0]["left"] == 3


def test_a_late_start_has_each_train_where_it_is_due_to_be(timetable):
    trips = {
        "gone": "A 07:00, B 07:04",
        "running": "A 07:50, C 07:55, D 08:05",
        "standing": "A 07:50, B 07:58-08:02, C 08:06",
        "in": ("A 07:40, C 07:55", "x"),
        "out": ("C 08:05, A 08:15", "x"),
    }
    scenario, findings = timetable(trips, top='start = "08:00"')
    running, standing, turned = map(by_id(scenario).get, ("running", "standing", "in"))
    assert findings.left_out["trains that have arrived by the start"] == ["gone"]
    assert (standing.station, standing.depart_speed, dues(standing)) == ("B", 0, [486])
    assert (turned.station, turned.name, Turn() in turned.program) == ("C", "S1 08:05", False)
    goals = scenario.network.fronts(running.program[0].to.spots)
    assert scenario.router.path(running.starts[0], goals).length == pytest.approx(4500, abs=30)
    assert running.depart_speed == pytest.approx(15.6, abs=0.1)  # 9 km in 10 min, from rest to rest
    summary, events = run(scenario)
    assert (summary["left"], summary["max_delay"]) == (3, pytest.approx(0, abs=1))
    assert {event["time"] for event in pick(events, "enter")} == {8 * 3600}
    assert loads(dumps(scenario)) == scenario


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("gtfs/caltrain-2017-07-24.zip", {"timetable.link": True}),
        ("gtfs/seattle.zip", {}),
        ("osm/sao-paulo.osm.pbf", {"timetable.gtfs": "gtfs/sao-paulo.zip"}),
    ],
)
def test_the_trains_under_way_in_a_real_peak_can_go_on(source, keys, monkeypatch):
    monkeypatch.chdir(shared("data"))
    scenario = load(source, keys | {"start": "08:07:13"})
    under_way = [train for train in scenario.trains if train.depart == scenario.start]
    assert sum(train.depart_speed > 0 for train in under_way) > 8
    for train in under_way:
        check_program(scenario, train)
