"""The time–distance diagram, against where the trains really were."""

import numpy as np
import pytest

from fishplate.lab import embed
from fishplate.scenarios import loads
from support.named_line import NAMED_LINE, SEVEN, UP

SHUTTLES = """
[layout]
speed_limit = 30

[[track]]
points = [[0, 0], [4000, 0]]

[[track]]
points = [[0, 10], [4000, 10]]

[[track]]
points = [[2000, -300], [2000, -20]]

[[train]]
id = "across"
at = [2000, -25]
facing = "north"
length = 4
""" + "".join(
    f"""
[[train]]
id = "{name}"
at = [300, {y}]
facing = "east"
length = 100
accel = {accel}
repeat = true
program = [
  {{ do = "drive", to = [1700, {y}] }}, {{ do = "wait", seconds = 15 }},
  {{ do = "drive", to = [3900, {y}] }}, {{ do = "wait", seconds = 30 }}, {{ do = "turn" }},
  {{ do = "drive", to = [200, {y}] }}, {{ do = "wait", seconds = 30 }}, {{ do = "turn" }},
]
"""
    for name, y, accel in (("quick", 0, 1.0), ("slow", 10, 0.4))
)
SHORT_CUT = """
[[track]]
points = [[0, 0], [1000, 0]]

[[track]]
points = [[1000, 0], [2000, 0], [2000, -2000], [4000, -2000], [4000, 1000], [5000, 1000]]

[[track]]
points = [[1000, 0], [5000, 1000]]

[[track]]
points = [[5000, 1000], [7000, 1000]]

[[train]]
id = "t"
at = [300, 0]
facing = "east"
program = [{ do = "drive", to = [6500, 1000] }]
"""
DRAWN = """viewer.chart.diagram.drawn.map(
  ({ id, name, colour, dashed, points }) => ({ id, name, colour, dashed, points }))"""


def traces(tab, dashed=False):
    return [trace for trace in tab.ask(DRAWN) if trace["dashed"] == dashed]


def drawn_at(found, train, times):
    """Where a train's lines are at some times. NaN where none is drawn."""
    metres = np.full(len(times), np.nan)
    for trace in (each for each in found if each["id"] == train):
        metres = np.fmax(metres, np.interp(times, *np.transpose(trace["points"]), np.nan, np.nan))
    return metres


def show_span(tab, label, since):
    tab.page.select_option("#span", label=label)
    tab.until(f"viewer.chart.past?.since <= {since} && viewer.chart.diagram.drawn.length")


def test_a_page_opened_after_one_long_step_draws_the_true_runs_on_long_spans(show):
    end = 5 * 3600 + 4
    times = np.arange(end - 3 * 3600, end, 3.7)
    with embed(loads(SHUTTLES)) as alone:
        steps = (alone.step(time - alone.get_time(), fields=["x"]).frame for time in times)
        true = np.array([frame["x"] for frame in steps])
        ids = alone.get_trains()
    _, tab = show(SHUTTLES, end)
    for label, since in ("1 h", end - 2700), ("4 h", times[0]):
        show_span(tab, label, since)
        found, shown = traces(tab), times >= since
        assert {trace["id"] for trace in found} == {"quick", "slow"}
        for train in "quick", "slow":
            off = abs(drawn_at(found, train, times) - true[:, ids.index(train)])[shown]
            assert np.nanmax(off) < 3, "metres"
            assert np.isnan(off).mean() < 0.07, "only where it changes ends"


def test_a_ring_is_followed_round_and_no_line_is_faster_than_its_train(show):
    _, tab = show("demo", 3000)
    show_span(tab, "1 h", 300)
    found = traces(tab)
    assert {trace["id"] for trace in found} == {"express", "local", "pilot"}
    assert not np.isnan(drawn_at(found, "express", np.arange(300, 3000))).any()
    for trace in found:
        seconds, metres = np.diff(trace["points"], axis=0).T
        assert (abs(metres) <= 40 * seconds + 1e-6).all()


def test_a_loop_that_parts_from_a_ring_where_that_is_cut_open_is_on_the_line(show):
    _, tab = show("demo")
    tab.until("viewer.chart.past")
    metres = tab.ask("viewer.chart.past.line.along(viewer.scene.network.place([18.83, 2.34]))")
    assert 2800 < metres < 2840


def test_a_train_that_has_stood_for_hours_has_its_line_from_edge_to_now(show):
    _, tab = show(
        '[[track]]\npoints = [[0, 0], [900, 0]]\n[[train]]\nid = "t"\nat = [400, 0]', 9004
    )
    tab.until("viewer.chart.diagram.labels.length")
    assert drawn_at(traces(tab), "t", [8560, 8800, 9004]) == pytest.approx([400] * 3)


def test_a_train_that_is_put_elsewhere_is_not_joined_up(show):
    sim, tab = show(SHUTTLES, 35)
    sim.move_to_xy("quick", 3000, 0, facing="east")
    sim.step(30)
    tab.until("viewer.chart.past.until === 60 && viewer.roster.time === 65")
    before, after = drawn_at(traces(tab), "quick", np.arange(66)).reshape(2, 33)
    assert np.nanmax(before) < 900
    assert np.nanmin(after) >= 3000


def test_a_plan_that_takes_a_short_cut_is_not_drawn_along_the_line(show):
    _, tab = show(SHORT_CUT)
    tab.until("viewer.chart.diagram.drawn.some(({ dashed }) => dashed)")
    ends = [trace["points"][end][1] for trace in traces(tab, dashed=True) for end in (0, -1)]
    assert ends == pytest.approx([300, 1000, 10000, 11500], abs=1)


def test_lines_have_names_and_colours_that_are_the_same_in_a_later_page(show, open_tab):
    sim, early = show(NAMED_LINE, SEVEN + 30)
    sim.step(600)
    assert sim.get_trains() == []
    pages = early, open_tab()
    colours = []
    for tab in pages:
        tab.until("viewer.chart.past.until > 25800")
        tab.until("String(viewer.chart.diagram.labels.toSorted()) === '319,322'")
        colours.append({trace["name"]: trace["colour"] for trace in traces(tab)})
    assert colours[0] == colours[1]
    assert len(set(colours[0].values())) == 2
    marks = early.ask("viewer.chart.diagram.marks.map(({ text }) => text)")
    assert {"Ashby", "Palo Alto", "Kölnberg"} <= set(marks)


def test_fifty_trains_have_fifty_colours(show):
    trains = (
        f'[[train]]\nid = "c{n}"\nat = [{100 + 100 * n}, 0]\nlength = 20\n' for n in range(50)
    )
    _, tab = show("[[track]]\npoints = [[0, 0], [9000, 0]]\n" + "".join(trains))
    swatches = "(all) => all.map((each) => getComputedStyle(each).backgroundColor)"
    assert len(set(tab.page.locator("#trains .swatch").evaluate_all(swatches))) == 50


def test_plans_are_drawn_ahead_of_now_and_come_true(show):
    sim, tab = show(NAMED_LINE, SEVEN + 30)
    show_span(tab, "1 h", SEVEN)
    tab.until("viewer.chart.diagram.drawn.filter(({ dashed }) => dashed).length === 2")
    plans = traces(tab, dashed=True)
    assert np.isnan(drawn_at(plans, UP, [SEVEN + 50])), "it has yet to enter"
    x, y = tab.ask("viewer.chart.diagram.drawn.findLast(({ name }) => name === '322').pixels[1]")
    box = tab.page.locator("#diagram").bounding_box()
    tab.page.mouse.click(box["x"] + x, box["y"] + y)
    tab.sees("#name", "322")
    compared = 0
    while (frame := sim.step(20, fields=["x"]).frame).ids:
        for train, x in zip(frame.ids, frame["x"], strict=True):
            assert drawn_at(plans, train, [frame.time])[0] == pytest.approx(x, abs=250)
            compared += 1
    assert compared > 40
