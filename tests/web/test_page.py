"""The page, used as a person would in headless Chromium."""

import pytest

from fishplate.client import launch
from support.browsing import Tab, snapshot, web
from support.lines import FOUR_ASPECTS
from support.processes import free_port
from support.waiting import eventually

MARKUP = "<img src=x onerror=alert(1)>"
YARD = f"""
[layout]
cell = 25
drawing = '''
          ------------
         /            \\
--------------------------------
'''

[[station]]
id = "{MARKUP}"
platforms = [[28, 3]]

[[signal]]
id = "exit"
at = [20, 3]
facing = "east"

[[train]]
id = "{MARKUP}"
at = [16, 3]
facing = "east"
wagons = 2

[[train]]
id = "follower"
at = [13, 3]
facing = "east"
program = [{{ do = "drive", to = [19, 3] }}]
"""
ELBOW = """
[layout]
speed_limit = 20

[[track]]
points = [[0, 0], [1000, 0], [1500, 500]]

[[footpath]]
points = [[0, 100], [600, 100]]

[[person]]
id = "ann"
at = [0, 100]
to = [600, 100]

[[train]]
id = "t"
at = [900, 0]
facing = "east"
length = 150
wagons = 2
program = [{ do = "drive", to = [1500, 500] }]
"""
PIXEL = """(() => {
  const [x, y] = viewer.camera.toScreen(viewer.scene.network.place(%s));
  return [...viewer.traffic.pen.getImageData(x, y, 1, 1).data];
})()"""
AMBER = """(() => {
  const [x, y] = viewer.camera.toScreen(viewer.scene.network.place([%s, 1]));
  const { data } = viewer.traffic.pen.getImageData(x - 50, y - 50, 100, 100);
  return data.filter((red, i) => i %% 4 === 0 && red === 0xff && data[i + 1] === 0xc8).length;
})()"""
RECORDING = """((glide) => {
  let now = null;
  return function (real) {  // the clock goes 10 ms a frame, however busy the machine is
    now = this.frame.time === 0 ? null : Math.min((now ?? real) + 10, real);
    const moved = glide.call(this, now ?? real);
    fronts.push(this.trains.get("t").body.at(-1));
    return moved;
  };
})(viewer.scene.glide)"""


def painted(tab, place):
    return tab.ask(PIXEL % list(place))[3] > 0


def test_play_moves_the_trains_and_draws_the_diagram(show):
    sim, tab = show("demo")
    start = sim.get_position("express")
    assert tab.page.locator("#trains .id").all_inner_texts() == sim.get_trains()
    assert painted(tab, start)
    tab.page.get_by_label("Faster").click()
    for _ in range(2):
        tab.page.keyboard.press("]")
    tab.sees("#factor", "10×")
    tab.page.get_by_role("button", name="Play").click()
    tab.until("viewer.status.time > 20")
    tab.page.get_by_role("button", name="Pause").click()
    tab.until("!viewer.status.playing")
    status = sim.get_status()
    assert (status["playing"], status["factor"]) == (False, 10)
    assert sim.get_position("express") != start
    tab.until(f"{PIXEL % sim.get_position('express')}[3]")
    tab.until(f"viewer.roster.time === {status['time']}")
    tab.until("viewer.chart.diagram.labels.includes('local')")


def test_a_train_is_its_true_length_and_glides_round_a_bend_between_frames(show):
    sim, tab = show(ELBOW)
    assert [painted(tab, (x, 0)) for x in (740, 760, 880)] == [False, True, True]
    tab.ask("window.fronts = [], viewer.scene.glide = " + RECORDING)
    sim.step(30)
    x, y = sim.get_position("t")
    tab.until(f"Math.abs(fronts.at(-1)?.[0] - {x}) < 1e-6")
    on_the_way = [front for front in tab.ask("fronts") if 901 < front[0] < x - 1]
    assert len(on_the_way) >= 4
    for east, south in on_the_way:
        assert -south == pytest.approx(max(east - 1000, 0), abs=1e-6)
    assert y > 0
    assert painted(tab, sim.get_person("ann")["position"])
    assert painted(tab, (x + 50, y + 50)), "its route"


def test_a_click_throws_a_switch_or_says_why_not(show):
    sim, tab = show(YARD)
    switch = sim.get_network()["switches"][0]
    tab.click(switch["at"])
    tab.until(f"viewer.scene.switches.get('{switch['id']}').position === 'diverging'")
    assert sim.get_switch(switch["id"])["position"] == "diverging"
    sim.add_train({"id": "late", "at": [7, 3], "facing": "east"})
    sim.set_speed("late", 10)
    sim.step(8)
    assert sim.get_switch(switch["id"])["locked_by"] == "late"
    tab.click(switch["at"])
    assert "late" in tab.page.locator("#notice.refusal").inner_text()


def test_a_clicked_train_explains_itself_and_can_be_driven_and_names_are_text(show):
    sim, tab = show(YARD)
    page = tab.page
    sim.step(60)
    tab.until("viewer.status.time === 60")
    tab.until(f"{PIXEL % sim.get_position('follower')}[3]")
    tab.click(sim.get_position("follower"))
    page.locator("#train").wait_for()
    assert page.inner_text("#explanation") == sim.explain("follower")["message"]
    assert MARKUP in page.inner_text("#explanation")
    page.locator("#blockers button").click()
    page.locator("#name", has_text=MARKUP).wait_for()
    assert page.locator("img").count() == 1

    page.fill("#target", "36")
    page.get_by_role("button", name="Set speed").click()
    page.locator("#facts", has_text="Speed set").wait_for()
    assert sim.get_train(MARKUP)["target_speed"] == 10
    page.get_by_role("button", name="Hand back").click()
    page.locator("#hand-back:disabled").wait_for()
    assert sim.get_train(MARKUP)["target_speed"] is None
    sim.remove_train(MARKUP)
    page.locator("#train").wait_for(state="hidden")


def test_a_click_holds_a_signal(show):
    sim, tab = show(YARD)
    tab.until("viewer.scene.signals.size")
    tab.click((20, 3.5))
    tab.until("viewer.scene.signals.get('exit').held")
    assert sim.get_signal("exit")["aspect"] == "red"


def test_a_double_yellow_has_two_lamps_and_a_yellow_one(show):
    sim, tab = show(FOUR_ASPECTS)
    tab.until("viewer.scene.signals.get('s10')?.aspect === 'double_yellow'")
    tab.at_rest(0)
    double, single = (tab.ask(AMBER % x) for x in (10, 15))
    assert double == pytest.approx(2 * single, rel=0.25)
    assert (tab.ask(AMBER % 5), single > 0) == (0, True)
    sim.remove_train("ahead")
    tab.until("viewer.scene.signals.get('s10').aspect === 'green'")


def test_the_map_pans_and_zooms_about_the_pointer(show):
    _, tab = show(ELBOW)
    mouse, (x, y), end = tab.page.mouse, tab.pixel((1000, 0)), tab.pixel((0, 0))
    mouse.move(x, y)
    mouse.wheel(0, -300)
    tab.until("!viewer.fitted")
    assert tab.pixel((1000, 0)) == pytest.approx((x, y), abs=2)
    assert tab.pixel((0, 0))[0] < end[0] - 100
    mouse.down()
    mouse.move(x - 80, y - 30, steps=3)
    mouse.up()
    assert tab.pixel((1000, 0)) == pytest.approx((x - 80, y - 30), abs=2)
    tab.page.get_by_label("Show it all").click()
    assert tab.pixel((0, 0)) == pytest.approx(end)


def test_a_geographic_layout_has_north_up_and_true_proportions_and_another_can_be_loaded(show):
    sim, tab = show(
        '[layout]\ncoordinates = "geographic"\n[[track]]\npoints = [[10, 60], [10.02, 60.01]]'
    )
    (x0, y0), (x1, y1) = tab.pixel((10, 60)), tab.pixel((10.02, 60.01))
    assert x1 - x0 == pytest.approx(y0 - y1, rel=0.01)
    sim.load_state(snapshot(YARD))
    tab.until("viewer.scene.network.drawn && viewer.scene.trains.size === 2")


def test_the_page_says_when_the_server_has_gone_and_finds_it_again(browser):
    with launch("demo") as sim, web(sim.address) as url:
        tab = Tab(browser, url)
        sim.close()
        tab.sees("#alarm", f"Not connected. The server at {sim.address} does not answer. Trying")
        tab.page.wait_for_timeout(1500)  # by then it has tried, and found nothing that listens
        assert "Errno" not in tab.page.inner_text("#alarm")
        with launch("goods", args=[f"--port={sim.address.rpartition(':')[2]}"]) as again:
            tab.until(f"String(viewer.roster.ids) === '{','.join(again.get_trains())}'")
            tab.page.locator("#alarm:empty").wait_for(state="attached")
        tab.page.close()
    assert tab.errors == []


def test_the_page_gives_up_a_token_that_has_died(browser, served):
    address, port = served[0].address, f"--port={free_port()}"
    with web(address, port) as url:
        tab, sockets = Tab(browser, url), []
        tab.page.route(url, lambda route: sockets.append(route))  # its look at the page waits
    with web(address, port):
        eventually(lambda: sockets, "it never looked", lambda: tab.page.wait_for_timeout(25))
        sockets.pop().continue_()
        tab.sees("#alarm", "started again. Open the new URL that it printed.")
        tab.page.on("websocket", sockets.append)
        tab.page.wait_for_timeout(1500)
        assert sockets == []
    tab.page.close()


@pytest.mark.parametrize(
    ("serving", "options"),
    [([], []), (["--viewers-control"], ["--watch"])],
    ids=["launched", "asked"],
)
def test_a_page_that_only_watches_changes_nothing(browser, serving, options):
    with launch("goods", args=serving) as sim, web(sim.address, *options) as url:
        tab, before = Tab(browser, url), sim.save_state()
        assert tab.page.locator("#watching").is_visible()
        assert tab.page.locator("#play").is_disabled()
        tab.page.keyboard.press("Space")
        tab.until("document.getElementById('notice').textContent.includes('--control')")
        refusal = "viewer.relay.call('{}', {}).catch((error) => error.code)".format
        assert tab.ask("await " + refusal("toggleSwitch", "['P1']")) == "forbidden"
        assert tab.ask("await " + refusal("hello", "[], { role: 'controller' }")) == "forbidden"
        assert tab.ask("await " + refusal("liftOrder", "[[5, 1]]")) == "forbidden"
        tab.page.keyboard.press("t")
        tab.sees("#train", "goods")
        assert tab.page.locator(".control:visible").count() == 0
        assert (sim.get_status()["playing"], sim.save_state()) == (False, before)
        tab.page.close()
