"""The page of plots: its geometry, and the page itself in a browser."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from fishplate.lab import observe, report_page
from fishplate.lab.report.diagram import blocking_outline
from fishplate.lab.report.lines import choose_lines
from fishplate.lab.report.traces import traces_of
from fishplate.scenarios import load, loads
from support.browsing import chromium
from support.lab import HEAD_ON, LINE

RING = r"""
until = 600
[layout]
drawing = '''
  ------------
 /            \
|              |
|              |
|              |
|              |
 \            /
  ------------
'''
[[train]]
id = "tram"
at = [5, 1]
facing = "east"
max_speed = 10
auto_drive = true
"""


def lines_of(scenario, *along):
    return choose_lines(traces_of(observe(scenario, every=0.5), scenario), scenario, along)


def test_a_block_is_held_from_the_braking_point_until_the_tail_is_out():
    """From 600 m to 2,000 m of the run: asked for at 400 m, and left at 2,100 m."""
    (line,) = lines_of(loads(LINE))
    time, metres = blocking_outline(line.passages[0])
    assert time[np.isclose(metres, 2000)] == approx([30, 150, 270, 165], abs=0.3)


def test_opposing_trains_share_a_line_through_a_loop():
    (line,) = lines_of(load("passing_loop"))
    down, up = line.passages
    assert (down.direction, up.direction) == (1, -1)
    assert (down.metres[[0, -1]], up.metres[[0, -1]]) == (approx([0, 2400]), approx([2250, -150]))


def test_separate_railways_get_a_diagram_each_unless_one_is_named():
    scenario = load("mountain")
    drawn = [[passage.trace.train for passage in line.passages] for line in lines_of(scenario)]
    assert sorted(drawn) == [["banked"], ["dry"], ["wet"]]
    assert [line.train for line in lines_of(scenario, "wet")] == ["wet"]


def test_a_ring_is_cut_open_after_one_lap():
    scenario = loads(RING)
    (line,) = lines_of(scenario)
    lap = sum(track.length for track in scenario.layout.tracks)
    assert line.metres[-1] == approx(lap, rel=0.05)
    assert len(line.passages) == np.ceil(line.passages[0].trace.odometer[-1] / lap)


def test_a_railway_with_no_trains_has_a_page():
    assert "No train moved." in report_page(loads('[layout]\ndrawing = "-----"'))


def test_a_deadlock_is_on_the_page_and_in_the_exit_status(cli):
    Path("jam.toml").write_text(HEAD_ON)
    assert cli("report", "jam.toml", "--out", "jam.html")[0] == 1
    assert 'class="fault">deadlock: ' in Path("jam.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "say what to write"),
        ("--out mine.html", "already exists"),
        ("--out no/where.html", "no/where.html"),
        ("--out x.csv --stops x.csv", "the same file"),
        ("--stops x.xlsx", "must end in .csv or .parquet"),
        ("--out x.html --along locl.1", "did you mean 'local.1'"),
        ("--out x.html --until 05:00", "until must be from the start"),
        ("--trajectories x.csv --every soon", "--every"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(cli, options, cause):
    Path("mine.html").write_text("mine")
    status, _, err = cli("report", "late_running", *options.split())
    assert (status, cause in err) == (2, True), err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("mine.html", "mine")]


def test_in_a_browser_it_draws_asks_for_nothing_and_keeps_names_as_text(tmp_path):
    name = "<img src=x>$\\\\a$&</svg>"
    scenario = loads(LINE.replace('"a"', f'"{name}"').replace('"Mill"', '"<b>駅</b>"'))
    file = tmp_path / "page.html"
    file.write_text(report_page(scenario, title="<i>t</i>"), encoding="utf-8")
    with chromium() as browser:
        page, requests, complaints = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        assert (requests, complaints) == ([file.as_uri()], [])
        assert page.locator("img, b, i, script").count() == 0
        figures = page.locator("figure > svg")
        assert [figure.bounding_box()["height"] > 150 for figure in figures.all()] == [True] * 4
        shown = scenario.trains[0].id
        assert figures.first.locator(".noted > title").all_text_contents() == [shown, "b"]
        assert {shown, "<b>駅</b>"} <= set(figures.first.locator("text").all_text_contents())
