"""``fishplate import`` and ``fishplate check`` on real railways, and the manual's examples."""

import json
import shutil

import pytest

from fishplate.scenarios import dumps, load, loads
from support.manual import blocks, follow
from support.needs import shared
from support.processes import fishplate
from support.railways import feed_tables, run, write_feed

PAGE = "docs/real-railways.md"
FEED = feed_tables({"A": (0, 0), "B": (3000, 0)}, {"up": "A 08:00, B 08:04"})
SUMO_FILES = {
    "layout.routes": ["sumo/input_routes.rou.xml"],
    "layout.additional": ["sumo/stops.add.xml"],
}


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("osm/helsinki.osm.pbf", {}),
        ("osm/bad-hersfeld.osm", {}),
        ("osrd/small_infra.json", {}),
        ("sumo/net.net.xml", SUMO_FILES),
        ("gtfs/caltrain-2017-07-24.zip", {"timetable.date": "2017-08-06"}),
        ("osm/sao-paulo.osm.pbf", {"timetable.gtfs": "gtfs/sao-paulo.zip"}),
    ],
)
def test_what_is_written_loads_and_runs_the_same(source, keys, monkeypatch):
    monkeypatch.chdir(shared("data"))
    scenario = load(source, keys)
    copy = loads(dumps(scenario))
    for part in ("layout", "signals", "switches", "stations", "footpaths", "block_length"):
        assert getattr(copy, part) == getattr(scenario, part)
    if scenario.trains:
        until = scenario.start + 1500
        assert run(copy, until) == run(scenario, until)


def test_import_writes_a_file_once_and_reports_on_standard_error(tmp_path):
    write_feed(tmp_path / "feed.zip", FEED)
    arguments = ("import", "feed.zip", "--date", "2024-05-15", "--modes", "rail, tram")
    printed = fishplate(*arguments, folder=tmp_path)
    assert "lines built as double track for 120 km/h: A>B" in printed.stderr
    assert [train.id for train in loads(printed.stdout).trains] == ["up"]

    out = tmp_path / "day.toml"
    out.write_text("# my edits")
    refused = fishplate(*arguments, "--out", out, folder=tmp_path)
    assert (refused.returncode, out.read_text()) == (2, "# my edits")
    assert fishplate(*arguments, "--out", out, "--overwrite", folder=tmp_path).returncode == 0
    assert out.read_text(encoding="utf-8") == printed.stdout


def test_a_damaged_source_writes_nothing(tmp_path):
    (tmp_path / "map.osm").write_text('<osm version="0.6"><node id="1"')
    result = fishplate("import", "map.osm", "--out", "map.toml", folder=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith("error: map.osm: not readable as OpenStreetMap data")
    assert not (tmp_path / "map.toml").exists()


def test_check_lists_source_ids():
    result = fishplate("check", "helsinki.osm.pbf", "--json", folder=shared("data/osm"))
    report = json.loads(result.stdout)
    assert report["track_metres"] == pytest.approx(16_180 + 11_990 + 2_710, rel=0.01)
    assert report["read"]["double slips"] == 34
    assert len(report["left_out"]["parts of ways whose nodes are not in the file"]) >= 15


@pytest.fixture
def downloads(tmp_path):
    """A folder with the files that the manual speaks of."""
    for name in (
        "osm/bad-hersfeld.osm",
        "osm/sao-paulo.osm.pbf",
        "gtfs/sao-paulo.zip",
        "osrd/small_infra.json",
        "trainruns/paths/realworld.yaml",
        "sumo/net.net.xml",
        "sumo/stops.add.xml",
        "sumo/input_routes.rou.xml",
    ):
        shutil.copy(shared(f"data/{name}"), tmp_path)
    shutil.copy(shared("data/gtfs/caltrain-2017-07-24.zip"), tmp_path / "caltrain.zip")
    return tmp_path


@pytest.mark.parametrize("page", [PAGE, "docs/timetables.md"])
def test_the_manuals_scenarios_run(downloads, page):
    for text in blocks(page, "toml"):
        (downloads / "example.toml").write_text(text, encoding="utf-8")
        scenario = load(downloads / "example.toml")
        summary, events = run(scenario, scenario.start + 5400)
        assert summary["deadlocks"] == 0
        assert any(event["kind"] == "arrive" for event in events)


def test_the_manuals_commands_run(downloads):
    follow(PAGE, downloads)
    assert len(list(downloads.glob("*.toml"))) == 4
