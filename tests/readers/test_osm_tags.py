"""OpenStreetMap: layers, turnouts, ways of several tracks, things out of use, and Overpass."""

import json

import pytest

from fishplate.scenarios import ScenarioError, dumps, load, loads, read
from support.needs import shared
from support.railways import lon_lat, route_length, write_osm

LINE = {1: (0, 0), 2: (1000, 0), 3: (2000, 0), 4: (3000, 0)}


@pytest.fixture
def osm(tmp_path):
    def reading(nodes, ways, more=""):
        path = write_osm(tmp_path / "map.osm", nodes, ways)
        path.write_text(path.read_text().replace("</osm>", f"{more}</osm>"))
        return read(path)

    return reading


def reaches(scenario, start, end):
    return route_length(scenario, lon_lat(*start), lon_lat(*end)) is not None


@pytest.mark.parametrize("upper", [[[5, 2, 3, 6]], [[5, 2], [3, 2], [3, 6]]])
def test_tunnels_over_the_same_nodes_stay_apart(osm, upper):
    ways = [([1, 2, 3, 4], {"layer": "-2"}), *((way, {"layer": "-1"}) for way in upper)]
    scenario, _ = osm(LINE | {5: (0, 50), 6: (3000, 50)}, ways)
    assert [round(track.length, -2) for track in scenario.layout.tracks] == [3000, 3000]
    assert not scenario.layout.junctions


def test_a_branch_may_leave_on_a_bridge(osm):
    ways = [([1, 2, 3],), ([2, 5], {"layer": "1"}), ([2, 6], {"layer": "1"})]
    scenario, _ = osm(LINE | {5: (2000, 90), 6: (2000, -90)}, ways)
    assert all(reaches(scenario, (0, 0), (2000, north)) for north in (-90, 0, 90))


@pytest.mark.parametrize(
    ("tags", "limits"),
    [
        ({}, {"w1.2": 80, "w2": 40}),
        ({"railway:turnout_side": "left"}, {"w1.2": 80, "w2": 40}),
        ({"railway:turnout_side": "right"}, {"w1.2": 40, "w2": 80}),
        ({"railway:switch": "wye", "railway:maxspeed:straight": ""}, {"w1.2": 40, "w2": 40}),
    ],
)
def test_which_leg_of_a_turnout_diverges(osm, tags, limits):
    speeds = {"railway:maxspeed:diverging": "40", "railway:maxspeed:straight": "80"}
    nodes = LINE | {2: (1000, 0, {"railway": "switch"} | speeds | tags), 5: (2000, 100)}
    network = osm(nodes, [([1, 2, 3],), ([5, 2],)])[0].network
    [switch] = network.switches.values()
    legs = [network.tracks[way >> 1] for way in switch.legs]
    at_toe = [leg.zones[-(way & 1)] for leg, way in zip(legs, switch.legs, strict=True)]
    found = {leg.id: round(z.speed_limit_back * 3.6) for leg, z in zip(legs, at_toe, strict=True)}
    assert found == limits
    assert found[legs[0].id] == max(limits.values())


def test_double_track_between_single_lines_with_a_stop_and_a_signal_on_it(osm):
    stop = {"railway": "stop", "name": "Mid"}
    signal = {"railway": "signal", "railway:signal:direction": "forward"}
    nodes = LINE | {5: (1500, 0, stop), 6: (1800, 0, signal)}
    ways = [([1, 2],), ([2, 5], {"tracks": "2"}), ([3, 6, 5], {"tracks": "2"}), ([3, 4],)]
    scenario, _ = osm(nodes, ways)
    assert (len(scenario.layout.tracks), len(scenario.network.switches)) == (4, 2)
    assert len({spot.track for spot in scenario.stations[0].platforms}) == 2
    assert len({signal.at.way for signal in scenario.signals}) == 2
    assert loads(dumps(scenario)) == scenario


def test_tracks_that_are_each_mapped_are_not_laid_again(osm):
    ways = [([1, 4], {"tracks": "2"}), ([5, 6], {"tracks": "2"})]
    scenario, findings = osm(LINE | {5: (0, 4), 6: (3000, 4)}, ways)
    assert len(scenario.layout.tracks) == 2
    assert list(findings.left_out.values()) == [["w1", "w2"]]


@pytest.mark.parametrize(
    ("gauge", "joined"), [("1000", False), ("1000;1435", True), ("1432", True)]
)
def test_trains_keep_to_their_gauge(osm, gauge, joined):
    scenario, _ = osm(LINE, [([1, 2], {"gauge": "1435"}), ([2, 3], {"gauge": gauge})])
    assert reaches(scenario, (0, 0), (2000, 0)) == joined


@pytest.mark.parametrize("key", ["disused", "abandoned", "construction", "proposed"])
def test_what_is_out_of_use_is_not_used(osm, key):
    nodes = LINE | {5: (500, 0, {"railway": "halt", key: "yes"})}
    scenario, findings = osm(nodes, [([1, 5, 2],), ([2, 3], {key: "yes"})])
    assert (round(scenario.layout.tracks[0].length), scenario.stations) == (1000, ())
    assert (list(findings.left_out.values()), findings.matters) == ([["n5", "w2"]], [])


def test_what_an_editor_has_deleted_is_not_used(osm):
    way = '<way id="9" action="delete"><nd ref="2"/><nd ref="3"/><tag k="railway" v="rail"/></way>'
    assert round(osm(LINE, [([1, 2],)], way)[0].layout.tracks[0].length) == 1000


def test_a_block_marker_ends_a_block(osm):
    marker = {"railway": "signal", "railway:signal:direction": "forward"}
    marker["railway:signal:train_protection:type"] = "block_marker"
    assert len(osm(LINE | {2: (1000, 0, marker)}, [([1, 2, 3],)])[0].signals) == 1


@pytest.mark.parametrize(
    ("tags", "track"),
    [({}, "w1"), ({"station": "subway"}, "w2"), ({"railway": "tram_stop"}, "w3")],
)
def test_a_station_is_put_on_track_of_its_own_mode(osm, tags, track):
    nodes = {2 * i + k: (3000 * k, 5 * i) for i in (1, 2, 3) for k in (0, 1)}
    nodes[9] = (1500, 25, {"railway": "station", "name": "X"} | tags)
    ways = [([2, 3],), ([4, 5], {"railway": "subway"}), ([6, 7], {"railway": "tram"})]
    scenario, _ = osm(nodes, ways)
    assert [scenario.layout.tracks[s.track].id for s in scenario.stations[0].platforms] == [track]


def test_a_station_that_is_drawn_as_an_area(osm):
    nodes = LINE | {5: (1400, 10), 6: (1600, 10), 7: (1600, 30), 8: (1400, 30)}
    scenario, _ = osm(nodes, [([1, 4],), ([5, 6, 7, 8, 5], {"railway": "station", "name": "X"})])
    assert [(s.id, round(s.platforms[0].offset)) for s in scenario.stations] == [("X", 1500)]


def test_overpass_geometry_as_xml_and_as_json(tmp_path):
    """The relation has its members' geometry, and the clipped node has none."""
    expected = load(write_osm(tmp_path / "plain.osm", LINE, [([1, 2, 3],)])).layout
    points = [dict(zip(("lon", "lat"), lon_lat(*LINE[n]), strict=True)) for n in (1, 2, 3)]
    nds = "".join(
        '<nd ref="{}" lat="{lat}" lon="{lon}"/>'.format(n, **p) for n, p in enumerate(points, 1)
    )
    (tmp_path / "a.osm").write_text(
        f'<osm version="0.6"><note>x</note><meta osm_base="2024"/>'
        f'<way id="1">{nds}<nd ref="4"/><tag k="railway" v="rail"/></way><relation id="7">'
        f'<member type="way" ref="1" role="">{nds}</member><tag k="route" v="train"/>'
        "</relation></osm>"
    )
    way = {"type": "way", "id": 1, "nodes": [1, 2, 3, 4], "geometry": [*points, None]}
    reply = {"version": 0.6, "elements": [way | {"tags": {"railway": "rail"}}, way]}
    (tmp_path / "a.json").write_text(json.dumps(reply))
    assert load(tmp_path / "a.osm").layout == load(tmp_path / "a.json").layout == expected
    (tmp_path / "a.json").write_text(json.dumps(reply | {"remark": "runtime error: out of memory"}))
    with pytest.raises(ScenarioError, match=r"a\.json: .*cut this reply short.*out of memory"):
        load(tmp_path / "a.json")


def test_a_real_extract_reads_alike_through_either_door(tmp_path):
    path = shared("data/osm/bad-hersfeld.osm")
    text = path.read_text("utf-8").replace("</osm>", "<remark>runtime remark: slow</remark></osm>")
    (tmp_path / "reply.osm").write_text(text, "utf-8")
    assert read(tmp_path / "reply.osm") == read(path)


@pytest.mark.parametrize(
    ("tags", "used"),
    [
        ({"railway": "construction", "construction": "station"}, False),
        ({"disused:railway": "stop"}, False),
        ({"railway": "tram_stop", "disused": "tram_stop"}, False),
        ({"railway": "station", "station": "abandoned"}, False),
        ({"railway": "stop", "construction": "stop"}, True),
        ({"railway": "stop", "disused:railway": "station", "disused": "no"}, True),
        ({"public_transport": "station", "train": "yes"}, True),
    ],
)
def test_which_stops_are_in_use(osm, tags, used):
    stop = {"public_transport": "stop_position", "name": "Mill"} | tags
    scenario, findings = osm(LINE | {2: (1000, 0, stop)}, [([1, 2, 3],)])
    assert [station.id for station in scenario.stations] == ["Mill"] * used
    assert any("out of use" in why for why in findings.left_out) != used


def test_a_signal_whose_only_kind_is_disused_is_none(osm):
    signal = {"railway": "signal", "disused:railway:signal:main": "DE-ESO:hp"}
    scenario, findings = osm(LINE | {2: (1000, 0, signal)}, [([1, 2, 3],)])
    assert (scenario.signals, findings.left_out) == ((), {"deactivated signals": ["n2"]})


@pytest.mark.parametrize(
    ("tags", "why"),
    [
        ({"maxspeed:forward:conditional": "40 @ wet"}, "limits of ways that hold only"),
        ({"oneway:conditional": "yes @ Mo"}, "one-way rules"),
        ({"rack": "abt"}, "racks"),
        ({"maxspeed": "80", "maxspeed:backward": "signals"}, "maxspeed:backward=signals"),
        ({"tracks": "1;2"}, "tracks=1;2"),
        ({"oneway": "forward"}, "oneway=forward"),
        ({"railway": "rail;tram"}, "railway=rail;tram"),
    ],
)
def test_a_tag_that_would_change_a_run_and_is_not_read_matters(osm, tags, why):
    plain = {"rack": "no", "oneway": "no", "tracks": "1"}
    _, findings = osm(LINE, [([1, 2], plain), ([2, 3], tags)])
    [matter] = findings.matters
    assert matter.startswith(why)
    assert findings.left_out[matter] == ["w2"]


def test_figures_that_cannot_be_meant_are_listed_and_can_be_written_out(osm):
    scenario, findings = osm(LINE, [([1, 2], {"maxspeed": "80,60", "incline": "−200%"})])
    assert len(findings.guessed) == 2
    assert loads(dumps(scenario)).layout.tracks[0].zones[0].gradient == -1
