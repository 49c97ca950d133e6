"""OSRD's RailJSON."""

import json

import pytest

from fishplate.scenarios import ScenarioError, parse_place, read
from fishplate.track import Pose, find_path
from support.needs import shared
from support.railways import lon_lat


def section(name, start, end, **more):
    geo = {"type": "LineString", "coordinates": [lon_lat(*start), lon_lat(*end)]}
    return {"id": name, "length": 1000.0, "geo": geo, **more}


def crossing(kind="crossing", **more):
    """Two lines from west to east that cross."""
    ports = {
        port: {"track": port.lower(), "endpoint": "END" if port[0] == "A" else "BEGIN"}
        for port in ("A1", "B1", "A2", "B2")
    }
    return {
        "track_sections": [
            section("a1", (-900, 0), (0, 0), slopes=[{"begin": 0, "end": 400, "gradient": -5}]),
            section("b1", (0, 0), (900, 0)),
            section("a2", (-900, -90), (0, 0)),
            section("b2", (0, 0), (900, 90)),
        ],
        "switches": [{"id": "X", "switch_type": kind, "ports": ports}],
        **more,
    }


@pytest.fixture
def railjson(tmp_path):
    def reading(data):
        (tmp_path / "infra.json").write_text(json.dumps(data))
        return read(tmp_path / "infra.json")

    return reading


@pytest.mark.parametrize(
    ("kind", "from_a1", "from_a2"),
    [
        ("crossing", ["b1"], ["b2"]),
        ("single_slip_switch", ["b1", "b2"], ["b2"]),
        ("double_slip_switch", ["b1", "b2"], ["b2", "b1"]),
        ("ours", ["b2"], ["b1"]),
    ],
)
def test_switch_types(railjson, kind, from_a1, from_a2):
    groups = {"only": [{"src": "A1", "dst": "B2"}, {"src": "A2", "dst": "B1"}]}
    data = crossing(kind, extended_switch_types=[{"id": "ours", "groups": groups}])
    network = railjson(data)[0].network
    for start, expected in (("a1", from_a1), ("a2", from_a2)):
        onward = network.onward[2 * network.track_index[start]]
        assert [network.tracks[way >> 1].id for way in onward] == expected


def test_limits_slopes_signals_and_what_is_left_out(railjson):
    def limit(name, speed, begin, directions, **more):
        span = {"track": "a1", "begin": begin, "end": 1000, "applicable_directions": directions}
        return {"id": name, "speed_limit": speed, "track_ranges": [span], **more}

    data = crossing(
        speed_sections=[
            limit("line", 40, 0, "BOTH"),
            limit("bridge", 10, 700, "STOP_TO_START"),
            limit("route", 5, 0, "BOTH", on_routes=["r"]),
        ],
        signals=[{"id": "S", "track": "b1", "position": 300, "direction": "STOP_TO_START"}],
        detectors=[{"id": "D"}],
        level_crossings=[{"id": "LC", "parts": [{"track": "b1", "position": 500}]}],
    )
    scenario, findings = railjson(data)
    zones = scenario.layout.tracks[0].zones
    assert [(z.end, z.speed_limit, z.speed_limit_back, z.gradient) for z in zones] == [
        (400, 40, 40, -0.005),
        (700, 40, 40, 0),
        (1000, 40, 10, 0),
    ]
    assert [(signal.id, signal.at) for signal in scenario.signals] == [("S", Pose(3, 700))]
    assert [footpath.id for footpath in scenario.footpaths] == ["LC"]
    assert list(findings.left_out.values()) == [["route"], ["D"]]
    assert list(findings.guessed.values()) == [["b1", "a2", "b2"], ["S"]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d["track_sections"][0].update(length=0), r"track_sections\[0\].length"),
        (lambda d: d["track_sections"][1].update(id="a1"), "'a1' is used 2 times"),
        (lambda d: d["track_sections"].pop(), "X: unknown track section 'b2'"),
        (lambda d: d["switches"][0].update(switch_type="crosing"), "did you mean 'crossing'"),
        (lambda d: d["switches"][0]["ports"].pop("B2"), "X lacks its port B2"),
        (lambda d: d["switches"].append(d["switches"][0] | {"id": "Y"}), "Y: X is at the END"),
        (
            lambda d: d.update(buffer_stops=[{"id": "B", "track": "a1", "position": 1001}]),
            "B is at 1001 m of a1, which is 1000 m long",
        ),
    ],
)
def test_faults_are_named(railjson, change, cause):
    data = crossing()
    change(data)
    with pytest.raises(ScenarioError, match=f"infra.json: .*{cause}"):
        railjson(data)


def test_osrds_own_path():
    scenario, findings = read(shared("data/osrd/small_infra.json"))
    [expected] = json.loads(shared("data/osrd/expected.json").read_text())
    network = scenario.network
    ends = (
        {"track": e["track"], "offset": e["offset_m"]} for e in map(expected.get, ("from", "to"))
    )
    path = find_path(network, *(network.fronts(parse_place(end, scenario).spots) for end in ends))
    assert path.length == pytest.approx(expected["metres"], abs=1e-3)
    assert [network.tracks[way >> 1].id for way in path.ways] == expected["tracks"]
    assert sum(track.length for track in network.tracks) == 120_253
    assert (len(scenario.signals), len(scenario.stations), len(network.dead_ends())) == (106, 8, 8)
    assert findings.read["switches"] == 17


def test_slopes_as_osrd_lays_them(railjson):
    slopes = [(0, 1000, 4), (100, 200, 0), (900, 600, 7)]
    slopes = [dict(zip(("begin", "end", "gradient"), slope, strict=True)) for slope in slopes]
    scenario, _ = railjson({"track_sections": [section("t", (0, 0), (900, 0), slopes=slopes)]})
    zones = scenario.layout.tracks[0].zones
    assert [(zone.end, zone.gradient) for zone in zones] == [
        (600, 0.004),
        (900, -0.007),
        (1000, 0.004),
    ]


def test_an_old_file_in_small_plane_coordinates(railjson):
    def straight(name, x):
        return {"id": name, "length": 50, "geo": {"coordinates": [[x, 0], [x + 50, 0]]}}

    ends = {"src": {"track": "a", "endpoint": "END"}, "dst": {"track": "b", "endpoint": "BEGIN"}}
    data = {"track_sections": [straight("a", 0), straight("b", 50)], "catenaries": [{}]}
    scenario, findings = railjson(data | {"track_section_links": [{"id": "L", **ends}]})
    assert (scenario.layout.kind, scenario.network.onward[0]) == ("plane", (2,))
    assert findings.left_out == {"unknown parts of the file": ["catenaries"]}


@pytest.mark.parametrize(("begin", "end"), [(900, 100), (1000, 1500)])
def test_a_limit_that_covers_no_track_is_listed(railjson, begin, end):
    ranges = [{"track": "a1", "begin": begin, "end": end}]
    data = crossing(speed_sections=[{"id": "slow", "speed_limit": 5, "track_ranges": ranges}])
    _, findings = railjson(data)
    assert [findings.left_out[why] for why in findings.matters] == [["slow"]]


def test_a_position_may_be_rounded_past_the_end_of_its_section(railjson):
    points = [{"id": "Mill", "parts": [{"track": "b1", "position": 1000.0004}]}]
    [station] = railjson(crossing(operational_points=points))[0].stations
    assert station.platforms[0].offset == 1000
