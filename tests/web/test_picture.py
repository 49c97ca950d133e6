"""What the map looks like, on screens of any size."""

from itertools import combinations

import numpy as np
import pytest

from fishplate.lab import embed
from support import needs

PHONE, PHONE_ON_ITS_SIDE, DESKTOP = (390, 844), (667, 375), (1280, 800)

AT_THE_SWITCH = """
[layout]
cell = 20
drawing = '''
--------
        \\
------------------------------
'''

[[train]]
id = "passing"
at = [15, 3]
facing = "east"
wagons = 8

[[train]]
id = "waiting"
at = [5, 1]
facing = "east"
wagons = 2
program = [{ do = "drive", to = [25, 3] }]

[[train]]
id = "behind"
at = [6, 3]
facing = "east"
"""
SIDE_BY_SIDE = "".join(
    f"[[track]]\npoints = [[0, {y}], [3000, {y}]]\n"
    f'[[train]]\nid = "t{y}"\nat = [500, {y}]\nfacing = "east"\nlength = 200\n'
    for y in (0, 4)
)
NOSE_TO_NOSE = "[[track]]\npoints = [[0, 0], [3000, 0]]\n" + "".join(
    f'[[train]]\nid = "{facing}bound"\nat = [{x}, 0]\nfacing = "{facing}"\n'
    f'program = [{{ do = "drive", to = [{3000 - x}, 0] }}]\n'
    for facing, x in (("east", 500), ("west", 2500))
)
TRAIN_PIXELS = """await (async () => {
  const { traffic, camera, scene } = viewer, { canvas } = traffic;
  const bare = ([id, train]) => [id, { ...train, ahead: [train.body[0]], vehicles: null }];
  const alone = { ...scene, trains: new Map([...scene.trains].map(bare)) };
  const nothing = { signals: [], switches: [], crossings: [], stations: [] };
  traffic.draw(alone, nothing, null, [[0, 0, camera.width, camera.height]]);
  const { data } = traffic.pen.getImageData(0, 0, canvas.width, canvas.height - 45), found = [];
  for (let i = 0; i < data.length / 4; i++) {
    if (data[4 * i + 3] > 127) found.push([i % canvas.width, Math.floor(i / canvas.width)]);
  }
  return [found, traffic.shapes.length];
})()"""
"""The pixels that are painted when only the trains are drawn, and how many trains those are."""


def patches(pixels):
    """How many groups some pixels form, where those side by side are of one group."""
    left, count = set(map(tuple, pixels)), 0
    while left:
        count, edge = count + 1, [left.pop()]
        for x, y in edge:
            beside = left & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)}
            left -= beside
            edge += beside
    return count


def assert_apart(tab, trains):
    pixels, drawn = tab.ask(TRAIN_PIXELS)
    assert patches(pixels) == drawn == trains


def assert_on_screen(tab, selector):
    box, size = tab.page.locator(selector).bounding_box(), tab.page.viewport_size
    assert 0 <= box["x"] <= box["x"] + box["width"] <= size["width"]
    assert 0 <= box["y"] <= box["y"] + box["height"] <= size["height"]
    assert tab.page.locator(selector).evaluate("(it) => it.scrollWidth <= it.clientWidth")
    return box


def resize(tab, size):
    tab.page.set_viewport_size({"width": size[0], "height": size[1]})
    tab.until(f"innerWidth === {size[0]} && viewer.camera.width === map.clientWidth")
    tab.ask("await new Promise(requestAnimationFrame)")


def test_a_train_that_waits_at_a_switch_or_close_behind_touches_no_other(show):
    sim, tab = show(AT_THE_SWITCH, 60)
    assert sim.explain("waiting")["blocked_by"] == ["passing"]
    for size in DESKTOP, PHONE:
        resize(tab, size)
        assert_apart(tab, 3)


def test_no_two_trains_of_the_demo_touch_when_they_are_closest(show):
    def least_gap(frame):
        bodies = [body for id, body in zip(frame.ids, frame.body, strict=True) if "/" not in id]
        pairs = (np.array(a)[:, None] - b for a, b in combinations(bodies, 2))
        return min(np.linalg.norm(pair, axis=2).min() for pair in pairs)

    with embed("demo") as alone:
        frames = [alone.step(1, fields=["body"]).frame for _ in range(900)]
    closest = min(frames, key=least_gap)
    assert least_gap(closest) < 0.3, "cells, which is less than a train is drawn wide"
    _, tab = show("demo", closest.time)
    assert_apart(tab, len(closest.ids))


def test_trains_side_by_side_are_apart_from_far_off_and_from_near_by(show):
    _, tab = show(SIDE_BY_SIDE)
    for scale in 0.003, 0.03, 0.1, 0.3, 1:
        tab.ask(f"viewer.fitted = false, viewer.camera.look([500, 0], {scale})")
        assert_apart(tab, 2)


def test_caltrain_opens_with_its_termini_and_no_name_covers_a_train(show):
    sim, tab = show(needs.shared("data/gtfs/caltrain-2017-07-24.zip"), 7.7 * 3600)
    tab.at_rest(sim.get_time())
    for size in DESKTOP, PHONE, PHONE_ON_ITS_SIDE:
        resize(tab, size)
        assert_caltrain_is_legible(sim, tab)


def assert_caltrain_is_legible(sim, tab):
    labels = tab.ask("viewer.traffic.labels.written")
    stations = [label["text"] for label in labels if label["kind"] == "station"]
    assert {"San Francisco", "Gilroy"} <= set(stations)
    assert len(set(stations)) == len(stations) >= 6
    assert all(len(label["text"]) == 3 for label in labels if label["kind"] == "train")
    pixels, drawn = tab.ask(TRAIN_PIXELS)
    assert patches(pixels) == drawn == len(sim.get_trains())
    x, y = np.transpose(pixels) + 0.5
    for west, north, east, south in (label["box"] for label in labels):
        assert not ((west < x) & (x < east) & (north < y) & (y < south)).any()
    buttons = tab.page.locator("#zoom").bounding_box()
    ends = (tab.pixel(track["points"][0])[1] for track in sim.get_network()["tracks"][::40])
    assert max(ends) < buttons["y"]


@pytest.mark.parametrize("size", [PHONE, PHONE_ON_ITS_SIDE])
def test_a_phone_shows_the_map_the_alarm_a_trains_panel_and_the_diagram(show, size):
    sim, tab = show(NOSE_TO_NOSE, size=size)
    page = tab.page
    sim.step(200)
    tab.sees("#alarm", "Deadlock: ")
    assert assert_on_screen(tab, "#alarm")["width"] == size[0]
    for selector in "#clock", "#play", "#faster", "#enlarge":
        assert_on_screen(tab, selector)
    box = assert_on_screen(tab, "#map")
    assert min(box["width"], box["height"]) > 290
    page.locator("#side").evaluate(
        "(it) => { it.style.paddingBottom = '900px'; it.scrollTop = 500 }"
    )
    tab.at_rest(sim.get_time())
    tab.click(np.subtract(sim.get_position("eastbound"), (10, 0)).tolist())
    tab.sees("#explanation", "deadlock")
    page.locator("#side").evaluate("(it) => (it.style.paddingBottom = '')")
    for selector in "#name", "#speed", "#explanation":
        assert_on_screen(tab, selector)
    page.get_by_role("button", name="Diagram").click()
    assert assert_on_screen(tab, "#diagram")["height"] > 240
    tab.until("viewer.chart.diagram.labels.length === 2")
