"""The page of plots: its geometry, its words and its command."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from fishplate.lab import observe, report_page
from fishplate.lab.report import tell
from fishplate.lab.report.run import delays, hold_ups
from fishplate.lab.report.run.lines import choose_lines
from fishplate.lab.report.run.stairways import Stairways
from fishplate.lab.report.run.traces import traces_of
from fishplate.scenarios import bundled, load, loads
from support.lab import HEAD_ON, LINE, NAMED, command, rows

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


def story_of(scenario, since=None):
    return tell("", scenario, since, None)


def lines_of(scenario, *along, since=None):
    story = story_of(scenario, since)
    named = [train for train in story.trains if train.id in along]
    return choose_lines(traces_of(story, 0.5), scenario, named)


def test_a_stairway_has_a_box_for_each_section_as_it_was_locked_and_released():
    story = story_of(loads(LINE))
    (line,) = choose_lines(traces_of(story, 0.5), story.scenario, [])
    boxes = [[0, 45, -200, 600], [30, 165, 600, 2000], [150, 270, 2000, 4000]]
    assert Stairways(story.blocks, story.end).boxes(line.passages[0]) == approx(np.array(boxes))


def test_a_way_that_the_time_shown_cuts_short_goes_on_as_other_trains_did():
    """From 360 s to 480 s, no train covers the whole line."""
    flow = LINE.replace('id = "a"', 'id = "a"\nevery = 100\ncount = 5').replace("= 600", "= 900")
    flow = flow.replace("[layout]", '[layout]\nsignalling = "moving"')
    (line,) = lines_of(loads(f"until = 480\n{flow}"), "a.3", since=360)
    assert line.points[[1, -2], 0] == approx([200, 4200], abs=1)
    assert np.diff(line.metres) == approx(np.diff(line.points[:, 0]))


def test_opposing_trains_share_a_line_through_a_loop():
    (line,) = lines_of(load("passing_loop"))
    down, up = line.passages
    assert (down.direction, up.direction) == (1, -1)
    assert (down.metres[[0, -1]], up.metres[[0, -1]]) == (approx([0, 2400]), approx([2250, -150]))


def test_separate_railways_get_a_diagram_each_unless_one_is_named():
    scenario = load("mountain")
    drawn = [[passage.trace.train.id for passage in line.passages] for line in lines_of(scenario)]
    assert sorted(drawn) == [["banked"], ["dry"], ["wet"]]
    assert [line.train.id for line in lines_of(scenario, "wet")] == ["wet"]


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
        ("--out r.pdf", "must end in .html. For a PDF, print it"),
        ("--out x.html --from soon", "--from"),
        ("--out x.html --from 05:00", "the run starts at 06:00:00"),
        ("--out x.html --from 09:00", "the run ends at 07:5"),
        ("--out x.html --compare nowhere.toml", "nowhere.toml"),
        ("--stops x.csv --compare goods", "add --out"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(cli, options, cause):
    Path("mine.html").write_text("mine")
    status, _, err = cli("report", "late_running", *options.split())
    assert (status, cause in err) == (2, True), err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("mine.html", "mine")]


def test_the_command_finds_a_train_by_name_and_starts_from_a_time(cli):
    Path("it.toml").write_text(NAMED)
    options = "--from 00:05 --along 202 --compare late_running --out r.html --stops s.csv"
    assert "the run starts at 06:00:00" in cli("report", "it.toml", *options.split())[2]
    assert cli("report", "it.toml", *options.replace("late_running", "it.toml").split())[0] == 0
    assert [row["name"] for row in rows("s.csv")] == ["202"] * 3
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Along the way of 202" in page and "00:05:00 to 00:14:30" in page


def test_a_fault_is_told_with_public_names():
    page = report_page(loads(NAMED + command(0, "setSignal", "advance", "red")))
    assert 'class="fault">202 waits at signal home for 101, which waits at signal adv' in page
    assert "stuck: signal held at red" in page


def test_a_stand_for_one_train_after_another_is_one_conflict():
    story = story_of(loads(LINE))
    waits = [(10, 5, "x"), (15, 20, "y"), (100, 5, "x")]
    story.trains[0].waits[:] = [
        {"time": time, "seconds": s, "cause": "occupied", "caused_by": by, "caused_by_name": by}
        for time, s, by in waits
    ]
    assert list(hold_ups.stands_for_others(story, story.trains[0])) == [
        *[(10, 35, "a stood 25 s for x, y"), (100, 105, "a stood 5 s for x")]
    ]


def test_trains_of_one_name_are_told_apart_by_their_times():
    flow = NAMED.replace('name = "101"', 'name = "S1"\nevery = 300\ncount = 2')
    assert [train.label for train in story_of(loads(flow)).trains] == [
        "S1 00:00",
        "S1 00:05",
        "202",
    ]


def test_many_arrivals_are_drawn_as_percentiles(monkeypatch):
    monkeypatch.setattr(delays, "MOST_DOTS", 10)
    monkeypatch.setattr(delays, "STEPS", 2)
    worst = report_page("late_running").figures["Delay at each arrival"].data[0]
    assert worst.name == "worst of each 8 arrivals"
    assert max(worst.y) == approx(observe("late_running").summary["max_delay"], abs=0.01)


@pytest.mark.parametrize("name", bundled())
def test_every_example_has_a_page_whose_plots_plotly_accepts(name):
    start = load(name).start
    page = report_page(name, since=start + 20, until=start + 300, compare=name)
    assert len(page.figures) == page.count('class="plot"')
    assert page.figures or name == "inglenook"
