"""Changing a railway: signals, turnout speeds, and track laid over what is there."""

import random
import re
from pathlib import Path

import pytest

from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, dumps, load, loads, parse_place, read
from fishplate.scenarios.model import Drive
from fishplate.scenarios.programs.itinerary import check_program
from support.events import pick
from support.lines import plain
from support.needs import shared
from support.railways import feed_tables, lon_lat, route_length, run, write_feed, write_osm

CASES = Path(__file__).with_name("cases")
MEET = re.sub(r'\[\[track\]\]\nid = "loop"\n.*\n', "", (CASES / "loop_mid_track.toml").read_text())
DOUBLE = plain(9000) + '[[track]]\nid = "other"\npoints = [[9000, 5], [0, 5]]\n'


def generated(scenario):
    with embed(scenario) as sim:
        signals = sim.get_network()["signals"]
    return sorted({round(signal["at"][0]) for signal in signals if signal["generated"]})


def limits(scenario, name):
    track = scenario.layout.tracks[scenario.network.track_index[name]]
    return [(round(zone.end), round(zone.speed_limit * 3.6)) for zone in track.zones]


def test_one_signal_leaves_the_rest_of_the_line_signalled():
    scenario = load(CASES / "one_signal.toml")
    assert generated(scenario) == [*range(4000, 30000, 2000)]
    assert run(scenario)[0]["max_delay"] == 0


def test_no_signal_is_added_between_placed_ones_unless_a_spacing_is_stated():
    assert generated(loads(plain(20_000, signals=[1000, 9000, 14000]))) == [16000, 18000]
    stated = loads(plain(20_000, signals=[1000, 9000, 14000], block_length=2000))
    assert generated(stated) == [*range(2000, 20000, 2000)]
    assert loads(dumps(stated)) == stated


def test_a_block_between_placed_signals_may_run_through_a_junction():
    text = (CASES / "meet_at_speed.toml").read_text()
    for x, y in ((6540, 0), (6540, 6), (12000, 0)):
        text += f'[[signal]]\nat = [{x}, {y}]\nfacing = "east"\n'
    assert [x for x in generated(loads(text)) if x > 6600] == []


def test_turnouts_have_a_speed_from_their_angle_unless_the_signalling_is_ideal():
    assert limits(load(CASES / "meet_at_speed.toml"), "loop") == [(601, 160)]
    scenario, findings = read(CASES / "meet_at_speed.toml", {"signalling.preset": "three_aspect"})
    assert limits(scenario, "loop") == [(30, 40), (571, 160), (601, 40)]
    assert limits(scenario, "main") == [(600, 160)]
    assert findings.guessed == {"turnouts given 40 km/h, by their angle": ["loop", "loop"]}
    assert loads(dumps(scenario)) == scenario


def test_a_stated_diverging_speed_counts_for_more_than_the_map_or_the_angle(tmp_path):
    tags = {"railway": "switch", "railway:maxspeed:diverging": "50"}
    nodes = {1: (0, 0), 2: (1000, 0, tags), 3: (2000, 0), 4: (2000, 100)}
    path = write_osm(tmp_path / "map.osm", nodes, [([1, 2, 3],), ([2, 4],)])
    assert limits(load(path), "w2")[0] == (30, 50)
    switch = {"at": list(lon_lat(1000)), "diverging_speed": "100 km/h"}
    assert limits(load(path, {"switch": [switch]}), "w2")[0] == (30, 100)


def test_a_diverging_speed_on_a_drawing_holds_for_a_cell():
    scenario = load("goods", {"switch": [{"at": [7, 3], "diverging_speed": 5}]})
    slow = [z.end for track in scenario.layout.tracks for z in track.zones if z.speed_limit == 5]
    assert len(slow) == 1
    assert loads(dumps(scenario)) == scenario


def test_a_track_that_ends_on_another_is_joined_to_it():
    scenario = load(CASES / "loop_mid_track.toml")
    assert [track.id for track in scenario.layout.tracks] == [
        "line",
        "loop",
        "line+6000",
        "line+6600",
    ]
    assert run(scenario)[0]["max_delay"] == 0
    for each in (scenario, loads(dumps(scenario))):
        [spot] = parse_place({"track": "line", "offset": 7000}, each).spots
        assert each.network.geometry.point(spot) == (7000, 0)
        with pytest.raises(ScenarioError, match="line is 12,600 m long"):
            parse_place({"track": "line", "offset": 13000}, each)


def test_a_track_that_meets_another_squarely_or_is_told_not_to_join_stays_apart(tmp_path):
    (tmp_path / "a.toml").write_text(plain() + "[[track]]\npoints = [[500, 0], [500, 900]]")
    scenario, findings = read(tmp_path / "a.toml")
    assert findings.left_out == {"joins too sharp for a train": ["track2:start"]}
    text = plain() + "[[track]]\npoints = [[500, 0], [900, 90]]\n"
    apart = loads(text + '[[junction]]\nends = ["track2:start"]\npasses = []')
    for each in (scenario, apart):
        assert (len(each.layout.tracks), each.layout.junctions) == (2, ())
        assert loads(dumps(each)) == each


def test_a_loop_lets_trains_pass_and_can_be_moved(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(MEET + '[[loop]]\nid = "new"\nfrom = [6000, 0]\nto = [6600, 0]')
    assert run(loads(MEET))[0]["max_delay"] > 300
    assert run(load(path))[0]["max_delay"] == 0
    moved = load(
        path, {"loop.new.from": {"track": "line", "offset": 500}, "loop.new.to": [1100, 0]}
    )
    assert sorted(switch.at for switch in moved.network.switches.values()) == [(500, 0), (1100, 0)]
    assert run(moved)[0]["max_delay"] > 100


def test_a_loop_has_the_gradients_of_the_line_and_a_platform_beside_each_of_its_own():
    text = plain() + '[[station]]\nid = "Halt"\nplatforms = [[2500, 0]]\n'
    text += '[[stretch]]\nfrom = [0, 0]\nto = [2200, 0]\ngradient = "1 %"\n'
    scenario = loads(
        text + '[[loop]]\nfrom = [3000, 0]\nto = [2000, 0]\nspeed_limit = 9\nside = "left"'
    )
    loop = scenario.layout.tracks[-1]
    assert [(z.end, z.speed_limit, z.gradient) for z in loop.zones] == [
        (800, 9, 0),
        (1000.5, 9, -0.01),
    ]
    points = map(scenario.network.geometry.point, scenario.stations[0].platforms)
    assert [(round(x), y) for x, y in points] == [(2500, 0), (2500, -4.5)]
    assert loads(dumps(scenario)) == scenario


def test_a_crossover_joins_two_lines_in_its_own_direction_only():
    scenario = loads(DOUBLE + "[[crossover]]\nfrom = [4000, 0]\nto = [4100, 5]")
    assert route_length(scenario, (0, 0), (9000, 5)) == pytest.approx(9000.125, abs=0.001)
    assert route_length(scenario, (0, 5), (9000, 0)) is None
    assert loads(dumps(scenario)) == scenario


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOUBLE + "[[crossover]]\nfrom = [4000, 0]\nto = [4001, 5]", "could turn so sharply"),
        (
            DOUBLE + "[[crossover]]\nfrom = [4000, 0]\nto = [4100, 0]",
            "both ends are on the track main",
        ),
        (DOUBLE + "[[loop]]\nfrom = [4000, 0]\nto = [5000, 5]", "no track leads from"),
        (DOUBLE + "[[loop]]\nfrom = [4000, 0]\nto = [4005, 0]", "at least 10 m"),
        (DOUBLE + "[[loop]]\nfrom = [4000, 0]", "either 'to' or 'length'"),
        (DOUBLE + "[[loop]]\nfrom = [8500, 0]\nlength = 600", "length: 9,100 m is off the track"),
        (DOUBLE + '[[loop]]\nid = "main"\nfrom = [0, 0]\nto = [500, 0]', "already a track 'main'"),
        ('[layout]\ndrawing = "-----"\n[[loop]]\nfrom = [1, 1]\nto = [4, 1]', "draw the loop"),
    ],
)
def test_bad_input(text, cause):
    with pytest.raises(ScenarioError, match=cause):
        loads(text)


def test_new_track_fills_a_gap_in_a_map_and_a_timetable_uses_it(tmp_path):
    nodes = {1: (-500, 0), 2: (3000, 0), 3: (2500, 50), 4: (6500, 50)}
    path = write_osm(tmp_path / "map.osm", nodes, [([1, 2],), ([3, 4],)])
    tables = feed_tables({"A": (0, 0), "B": (6000, 50)}, {"t": "A 08:00, B 08:06"})
    keys = {"timetable.gtfs": str(write_feed(tmp_path / "feed.zip", tables))}
    with pytest.raises(ScenarioError, match="no trip can run"):
        load(path, keys)
    chord = {"id": "chord", "points": [lon_lat(3001, 0), lon_lat(3500, 51)]}
    signal = {"at": {"track": "w2", "offset": 2000}, "facing": "forward"}
    scenario = load(path, keys | {"track": [chord], "signal": [signal]})
    assert [track.id for track in scenario.layout.tracks] == ["w1", "w2", "chord", "w2+1000"]
    assert [event["station"] for event in pick(run(scenario)[1], "arrive")] == ["B"]
    assert loads(dumps(scenario)) == scenario


def things(scenario):
    """Where everything stands that came with a layout, and which way it faces."""
    geometry = scenario.network.geometry
    poses = [signal.at for signal in scenario.signals] + [t.starts[0] for t in scenario.trains]
    spots = [station.platforms[0] for station in scenario.stations] + [*map(geometry.spot, poses)]
    spots += [o.to.spots[0] for t in scenario.trains for o in t.program if isinstance(o, Drive)]
    points = [
        *map(geometry.point, spots),
        *(scenario.network.end_point(s.toe) for s in scenario.switches),
    ]
    return [value for point in points for value in point] + [pose.way % 2 for pose in poses]


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("osm/bad-hersfeld.osm", {}),
        ("osrd/small_infra.json", {}),
        (
            "sumo/net.net.xml",
            {
                "layout.routes": ["sumo/input_routes.rou.xml"],
                "layout.additional": ["sumo/stops.add.xml"],
            },
        ),
        ("gtfs/caltrain-2017-07-24.zip", {"timetable.date": "2017-08-06"}),
    ],
)
def test_loops_anywhere_on_a_real_railway_leave_all_else_where_it_was(source, keys, monkeypatch):
    monkeypatch.chdir(shared("data"))
    before, chance, loops = load(source, keys), random.Random(1), []
    for track in chance.choices([t for t in before.layout.tracks if t.length > 60], k=12):
        offsets = chance.sample([0, 0.2, 0.5, 0.9, 1], 2)
        ends = ({"track": track.id, "offset": share * track.length} for share in offsets)
        loops.append(dict(zip(("from", "to"), ends, strict=True)))
    after = load(source, keys | {"loop": loops})
    assert things(after) == pytest.approx(things(before), abs=1e-6)
    assert len(after.network.switches) > len(before.network.switches) + 5
    for train in after.trains[:4]:
        check_program(after, train)
    assert loads(dumps(after)).layout == after.layout
