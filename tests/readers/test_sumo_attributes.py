"""What single attributes of SUMO's files become, on a line of edges a, b and c."""

import re
from collections import Counter
from pathlib import Path

import pytest

from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, dumps, loads, read
from fishplate.scenarios.model import Drive, Wait
from support.events import pick
from support.railways import run

NET = Path(__file__).with_name("cases") / "sumo-refid/n.net.xml"
TYPE = '<vType id="t" vClass="rail" length="100" accel="1" decel="1"/>'
STOP = '<stop lane="b_0" endPos="500" until="500" arrival="400"/>'


@pytest.fixture
def sumo(tmp_path):
    def reading(routes, options=""):
        (tmp_path / "r.xml").write_text(f"<routes>{TYPE}{routes}</routes>")
        files = f'<net-file value="{NET}"/><route-files value="r.xml"/>'
        (tmp_path / "x.sumocfg").write_text(f"<configuration>{files}{options}</configuration>")
        return read(tmp_path / "x.sumocfg")

    return reading


def vehicle(more="", stops="", kind="t"):
    return (
        f'<vehicle id="v" type="{kind}" depart="9" {more}><route edges="a b c"/>{stops}</vehicle>'
    )


@pytest.mark.parametrize(
    ("routes", "until"),
    [
        (f'<route id="r" edges="a b">{STOP}</route><flow FLOW route="r"/>', 1600),
        (f'<route id="r" edges="a b"/><flow FLOW route="r">{STOP}</flow>', 1500),
        (f'<flow FLOW><route edges="a b">{STOP}</route></flow>', 1500),
    ],
)
def test_a_named_routes_times_count_from_departure_and_others_move_with_the_flow(
    sumo, routes, until
):
    flow = 'id="f" type="t" begin="100" period="1000" number="3"'
    [train] = sumo(routes.replace("FLOW", flow), '<begin value="500"/>')[0].trains
    assert (train.depart, train.count) == (1100, 2)
    assert (train.program[0].due, train.program[1]) == (until - 100, Wait(until=until))


@pytest.mark.parametrize(
    ("more", "options", "speed"),
    [
        ("", "", 30),
        ("", '<default.departspeed value="0"/>', 0),
        ('departSpeed="12"', "", 12),
        ('departSpeed="max" speedFactor="0.5"', "", 15),
    ],
)
def test_the_speed_that_a_train_enters_at(sumo, more, options, speed):
    assert sumo(vehicle(more), options)[0].trains[0].depart_speed == speed


@pytest.mark.parametrize(
    ("keys", "speed"),
    [
        ('speedFactor="0.5"', 15),
        ('speedFactor="1.2"', 36),
        ('speedFactor="normc(1.2,0.1,0.2,2)" maxSpeed="33"', 33),
        ('speedFactor="0.5" desiredMaxSpeed="20"', 10),
    ],
)
def test_a_speed_factor_scales_limits_both_ways(sumo, keys, speed):
    scenario, _ = sumo(f'<vType id="u" refId="t" {keys}/>{vehicle(kind="u")}')
    with embed(scenario) as sim:
        sim.step(60)
        assert sim.get_speed("v") == pytest.approx(speed)


def test_each_train_of_a_flow_draws_from_a_distribution(sumo):
    types = '<vTypeDistribution id="d"><vType id="x" refId="t" length="50" probability="3"/>'
    types += '<vType id="y" refId="t" probability="1"/></vTypeDistribution>'
    flow = '<flow id="f" type="d" period="300" number="400" from="a" to="c"/>'
    trains = sumo(types + flow)[0].trains
    assert [(train.id, train.depart) for train in trains[:2]] == [("f.0", 0), ("f.1", 300)]
    assert Counter(train.vehicles[0].length for train in trains)[50] == pytest.approx(300, abs=30)


@pytest.mark.parametrize(
    "ends",
    ['fromTaz="z" toTaz="z"', 'fromJunction="B" toJunction="D"', 'fromXY="2500,0" toXY="5900,9"'],
)
def test_trips_between_districts_junctions_and_points(sumo, ends):
    district = '<taz id="z"><tazSource id="b"/><tazSink id="c"/></taz>'
    scenario, _ = sumo(f'{district}<trip id="v" type="t" depart="0" {ends}/>')
    [train], tracks = scenario.trains, scenario.layout.tracks
    assert (tracks[train.starts[0].way >> 1].id, train.program[0].to.name[0]) == ("b", "c")


def test_waypoints_and_stops_on_demand_are_passed(sumo):
    stops = '<stop lane="a_0" speed="40"/><stop lane="b_0" duration="9" onDemand="true"/>'
    [train] = sumo(vehicle('arrivalSpeed="0" arrivalEdge="1"', stops))[0].trains
    assert [order.stop for order in train.program if isinstance(order, Drive)] == [True]


def test_what_would_change_a_run_and_is_not_read_matters(sumo):
    routes = '<vType id="u" refId="t" startupDelay="5" color="red"/><poi id="p"/><rerouter id="r"/>'
    routes += vehicle('personNumber="4"', STOP.replace("/>", ' split="w" parking="false"/>'), "u")
    _, findings = sumo(routes, '<scale value="2"/><tripinfo-output value="t.xml"/>')
    assert sorted(findings.matters) == [
        "<rerouter> elements, which are not read",
        "options of the configuration that are not read",
        "the attribute personNumber of <vehicle>",
        "the attribute split of <stop>",
        "the attribute startupDelay of <vType>",
    ]


def test_a_train_that_is_too_long_is_listed_with_both_lengths(sumo):
    scenario, findings = sumo(f'<vType id="u" refId="t" length="9000"/>{vehicle(kind="u")}')
    assert not scenario.trains
    assert findings.left_out[findings.matters[0]] == [
        "v (9000 m, with room for 6000 m at its start)"
    ]


def test_an_included_file_is_read_but_not_for_ever(sumo, tmp_path):
    (tmp_path / "more.xml").write_text(f"<routes>{vehicle()}</routes>")
    assert len(sumo('<include href="more.xml"/>')[0].trains) == 1
    with pytest.raises(ScenarioError, match="the limit is 100 included files"):
        sumo('<include href="r.xml"/>')


def test_a_timetable_as_gtfs2pt_writes_it_runs_to_time(sumo):
    places = "".join(f'<busStop id="{e}" lane="{e}_0" endPos="900" name="{e} Halt"/>' for e in "ac")
    stops = '<stop busStop="a" duration="10" until="0:01:00"/>'
    stops += '<stop busStop="c" arrival="0:05:00" duration="10" until="0:06:00"/>'
    trains = (f'<vehicle id="v{h}" route="r" type="t" depart="{h}:00:00"/>' for h in (8, 9))
    scenario, _ = sumo(f'{places}<route id="r" edges="a b c">{stops}</route>{"".join(trains)}')
    departures = [event["due"] for event in pick(run(scenario)[1], "depart") if "due" in event]
    assert departures == [3600 * hour + 60 * minute for hour in (8, 9) for minute in (1, 6)]
    assert scenario.stations[0].name == "a Halt"


def test_times_before_the_begin_are_listed_and_the_rest_can_be_written_out(sumo):
    routes = vehicle(stops=STOP).replace('depart="9"', 'depart="900"')
    scenario, findings = sumo(routes, '<begin value="900"/>')
    assert findings.matters == ["times of stops that are before the begin time"]
    assert loads(dumps(scenario)).trains == scenario.trains


def test_a_type_of_edge_may_limit_one_class_of_train(tmp_path):
    limit = '<type id="k"><restriction vClass="rail" speed="10"/></type><edge type="k" '
    (tmp_path / "n.net.xml").write_text(NET.read_text().replace("<edge ", limit))
    trams = '<vType id="u" refId="t" vClass="tram"/>' + vehicle(kind="u").replace('"v"', '"w"')
    (tmp_path / "r.xml").write_text(f"<routes>{TYPE}{vehicle()}{trams}</routes>")
    scenario, _ = read(tmp_path / "n.net.xml", {"layout.routes": [str(tmp_path / "r.xml")]})
    assert [train.program[0].speed for train in scenario.trains] == [10, None]


def test_a_waypoint_and_an_arrival_speed_cap_the_speed_where_they_are(sumo):
    waypoint = '<stop lane="b_0" startPos="1000" endPos="1500" speed="5"/>'
    _, events = run(sumo(vehicle('arrivalSpeed="10"', waypoint))[0])
    braking, regaining, arriving = 25**2 / 60, 25**2 / 60, 20**2 / 60  # seconds lost at 1 m/s²
    expected = 9 + 5400 / 30 + 500 / 5 + braking + regaining + arriving
    assert pick(events, "leave")[0]["time"] == pytest.approx(expected, abs=0.2)


def test_a_hump_within_an_edge_is_climbed_and_descended(tmp_path):
    flat = re.search(r'<lane id="b_0".*?(shape="[^"]*")', NET.read_text())[1]
    hump = 'shape="2000,0,0 2500,0,10 2500,0,10 3000,0,20 4000,0,0"'
    (tmp_path / "n.net.xml").write_text(NET.read_text().replace(flat, hump))
    fast = vehicle('speedFactor="1.1"')
    (tmp_path / "r.xml").write_text(f"<routes>{TYPE}{fast}</routes>")
    scenario, _ = read(tmp_path / "n.net.xml", {"layout.routes": [str(tmp_path / "r.xml")]})
    [track] = (track for track in scenario.layout.tracks if track.id == "b")
    zones = [(z.end / track.length, z.gradient, z.speed_limit) for z in track.zones]
    assert zones == [pytest.approx(each, abs=1e-4) for each in ((0.5, 0.02, 33), (1, -0.02, 33))]


@pytest.mark.parametrize(
    ("routes", "why"),
    [
        ('<vType id="u" refId="t" scale="0"/>' + vehicle(kind="u"), "attribute scale of <vType>"),
        (vehicle(stops='<include href="stops.xml"/>'), "<include> elements within <vehicle>"),
        (vehicle(stops='<param key="has.rerouting.device" value="true"/>'), "the parameter has."),
        (vehicle().replace("edges=", 'repeats="2" edges='), "attribute repeats of <route>"),
        (vehicle(stops='<stop edge="b" speed="5" until="9"/>'), "waypoint or a stop on demand"),
        (vehicle(stops='<stop edge="a" jump="0"/>').replace("a b c", "a c"), "trains that jump"),
        ('<vType id="u" vClass="ignoring"/>' + vehicle(kind="u"), "seem to be trains"),
        ('<vType id="u" carFollowModel="Rail"/>' + vehicle(kind="u"), "seem to be trains"),
        (vehicle(kind="DEFAULT_VEHTYPE"), "vehicles that are not trains"),
        ('<busStop id="S" lane="a_0"/><trainStop id="S" lane="b_0"/>', "id is in use already"),
    ],
)
def test_nothing_that_changes_a_run_is_dropped_in_silence(sumo, routes, why):
    [matter] = sumo(routes)[1].matters
    assert why in matter


def test_values_that_change_nothing_do_not_matter(sumo):
    stop = '<stop edge="b" duration="-1" until="300" jump="-1" parking="False"/>'
    routes = '<vType id="u" refId="t" scale="1"><param key="has.fcd.device" value="true"/></vType>'
    scenario, findings = sumo(f"{routes}<interval>{vehicle(stops=stop, kind='u')}</interval>")
    assert scenario.trains[0].program[1] == Wait(until=300)
    assert not findings.matters


def test_each_kind_of_stopping_place_has_ids_of_its_own(sumo):
    places = '<trainStop id="S" lane="a_0"/><containerStop id="S" lane="b_0"/>'
    places += '<chargingStation id="S" lane="c_0" endPos="500"/>'
    kinds = ("busStop", "containerStop", "chargingStation")
    stops = "".join(f'<stop {kind}="S" duration="5"/>' for kind in kinds)
    [train] = sumo(places + vehicle(stops=stops))[0].trains
    assert [order.to.name for order in train.program[:6:2]] == ["S", "S#2", "c at 500 m"]


@pytest.mark.parametrize("key", ["departPos", "departSpeed", "arrivalPos"])
def test_a_word_that_sumo_does_not_know_is_refused(sumo, key):
    with pytest.raises(ScenarioError, match=f"unknown {key} 'zero'"):
        sumo(vehicle(f'{key}="zero"'))


def test_a_random_speed_factor_keeps_within_its_bounds(sumo):
    keys = 'departSpeed="max" speedFactor="normc(0.5,0.1,0.8,1)"'
    assert sumo(vehicle(keys))[0].trains[0].depart_speed == 24


@pytest.mark.parametrize("root", ["additionals", "route-alternatives", 'routes xmlns="urn:sumo"'])
def test_files_are_found_and_opened_as_sumo_does(tmp_path, monkeypatch, root):
    (tmp_path / "my trains.xml").write_text(f"<{root}>{TYPE}{vehicle()}</{root.split()[0]}>")
    monkeypatch.setenv("NETS", str(NET.parent))
    options = '<net-file value="${NETS}/n.net.xml"/><route-files value="my%20trains.xml"/>'
    (tmp_path / "x.sumocfg").write_text(f"<configuration>{options}<end>99</end></configuration>")
    scenario, _ = read(tmp_path / "x.sumocfg")
    assert (len(scenario.trains), scenario.until) == (1, 99)
    with pytest.raises(ScenarioError, match="expected <routes>, but this is <net>"):
        read(NET, {"layout.routes": [str(NET)]})
