"""Finding trains, reading their times, and dispatching them from the map."""

import re

import pytest

from support.named_line import DOWN, NAMED_LINE, SEVEN, UP
from support.waiting import eventually

HALT = """
[layout]
cell = 25
drawing = '''
          ------------
         /            \\
----------------------------------------------------------------------------------------------
'''

[[station]]
id = "Halt"
platforms = [[7, 3]]

[[switch]]
id = "west"
at = [9, 3]

[[signal]]
id = "home"
at = [40, 3]
facing = "east"

[[train]]
id = "t"
at = [30, 3]
facing = "east"
accel = 1
program = [{ do = "drive", to = [90, 3] }]
"""
RING = """
[layout]
generate_signals = false

[[track]]
points = [[0, 0], [900, 0], [900, 500], [-900, 500], [-900, 0], [0, 0]]
"""


def facts(tab):
    names, values = (tab.page.locator(f"#facts {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def find(tab, text):
    tab.page.keyboard.press("/")
    tab.page.keyboard.type(text)


def until(tab, condition):
    return eventually(condition, lambda: tab.errors, lambda: tab.page.wait_for_timeout(25))


def order_of_leaving(sim):
    events = sim.step(3000, events=True).events
    return [event["train"] for event in events if event["kind"] == "leave"]


def test_find_takes_numbers_and_stations_and_says_when_nothing_matches(show):
    _, tab = show(NAMED_LINE, SEVEN + 30)
    page = tab.page
    find(tab, "Timbuktu")
    tab.sees("#unmatched", "No train, station, signal or switch matches “Timbuktu”.")
    page.keyboard.press("Escape")
    find(tab, "319")
    page.keyboard.press("Enter")
    tab.sees("#name", "319")
    find(tab, "421")
    tab.sees("#matches", "due 11:30")
    page.keyboard.press("Enter")
    tab.sees("#explanation", "421 is due to enter at 11:30")
    find(tab, "koln")
    tab.sees("#matches", "Kölnberg")
    page.fill("#filter", "palo")
    page.locator("#matches button").click()
    tab.sees("#title", "Palo Alto")
    assert page.locator("#due button").all_inner_texts() == ["319\n07:03", "322\n07:06"]
    assert tab.ask("viewer.camera.centre[0]") == 3400


def test_the_panel_and_the_list_give_names_times_and_delays_in_one_system_of_units(show):
    sim, tab = show(NAMED_LINE, SEVEN + 30)
    page = tab.page
    assert page.locator("#trains button").all_inner_texts() == ["319\n72 km/h", "322\ndue 07:01"]
    page.keyboard.press("t")
    tab.sees("#explanation", "319 is running at 72 km/h")
    shown = facts(tab)
    assert [shown[key] for key in ("Next stop", "Due", "Delay")] == [
        "Palo Alto",
        "07:03",
        "on time",
    ]
    assert shown["Expected"].startswith("07:0")
    tab.sees("#calls .wait", "for 322, near Palo Alto")

    sim.set_speed(DOWN, 0)
    sim.add_train({"id": "blocked", "at": sim.get_position(DOWN), "facing": "east"})
    sim.step(330)
    tab.sees("#facts", "3 min late")
    tab.sees("#trains li:has-text('319') .late", "+3 min")
    tab.sees("#trains li:has-text('blocked')", "waits to enter")
    assert page.inner_text("#trains li:has-text('322') .late") == ""
    for unwanted in "6512", "70221", "m/s":
        assert unwanted not in page.inner_text("body")


def test_a_click_on_a_station_never_throws_the_switch_beside_it(show):
    sim, tab = show(HALT, size=(390, 844))
    tab.at_rest(0)
    (x, y), (switch, _) = tab.pixel((7, 3)), tab.pixel((9, 3))
    assert switch - x < 10
    west, north, east, south = tab.ask("viewer.traffic.labels.written[0].box")
    for place in (x, y), (x + 5, y), ((west + east) / 2, 44 + (north + south) / 2):
        tab.page.mouse.click(*place)
        tab.sees("#title", "Halt")
        tab.page.keyboard.press("Escape")
    assert sim.get_switch("west")["position"] == "straight"


def test_a_signal_that_is_held_too_late_says_so_and_keys_work_it(show):
    sim, tab = show(HALT, 19)
    keyboard = tab.page.keyboard
    assert sim.get_braking_distance("t") > 25 * (40 - sim.get_position("t")[0])
    until(tab, lambda: keyboard.press("s") or tab.ask("viewer.chosen.id") == "home")
    tab.sees("#title", "Signal home")
    keyboard.press("Enter")
    tab.sees("#notice", "Too late for t, which cannot stop")
    tab.sees("#particulars", "once t has passed")
    assert "held at red" not in tab.page.inner_text("body").lower()
    sim.step(30)
    tab.sees("#particulars", "at red")
    keyboard.press("Enter")
    tab.sees("#notice", "automatic")
    keyboard.press("Enter")
    tab.sees("#notice", "Signal home is held at red.")

    keyboard.press("w")
    tab.sees("#title", "Switch west")
    keyboard.press("Enter")
    tab.sees("#particulars", "diverging")
    assert sim.get_switch("west")["position"] == "diverging"


def test_keys_work_whatever_has_the_focus_and_space_only_pauses(show, open_tab):
    sim, tab = show(NAMED_LINE, SEVEN + 30)
    page, other = tab.page, open_tab()
    page.locator("#trains button").first.click()
    page.check("#follow")
    page.keyboard.press("]")
    other.sees("#factor", "2×")
    assert not sim.get_status()["playing"]
    page.keyboard.press("Space")
    other.sees("#play", "Pause")
    assert page.is_checked("#follow")
    page.get_by_label("Faster").click()
    other.sees("#factor", "5×")
    page.keyboard.press("Space")
    other.sees("#play", "Play")
    page.focus("#span")
    page.keyboard.press("Space")
    other.sees("#play", "Pause")
    assert sim.get_status()["factor"] == 5


def test_track_is_closed_and_opened(show):
    sim, tab = show(NAMED_LINE)
    page = tab.page
    tab.ask("viewer.fitted = false, viewer.camera.look([3400, 0], 1)")
    sim.remove_train(UP)
    planned = sim.get_plan(DOWN)["calls"][0]["at"][1]
    tab.click((3250, planned))
    page.get_by_role("button", name="Close it").click()
    tab.sees("#notice", "The track is closed.")
    closed = [point for line in sim.get_frame(["closures"])["closures"] for point in line]
    assert all(3000 < x < 3800 for x, _ in closed)
    assert sim.get_plan(DOWN)["calls"][0]["at"] == [3400, 20 - planned]

    sim.close_track([5000, 0], [5200, 0])
    page.get_by_role("button", name="Dispatch").click()
    tab.sees("#closures", "200 m of track near Palo Alto")
    tab.click((3250, planned))
    page.get_by_role("button", name="Open it").click()
    until(tab, lambda: page.locator("#closures li").count() == 1)
    page.get_by_role("button", name="Open", exact=True).click()
    tab.sees("#dispatch", "None.")
    until(tab, lambda: sim.get_frame(["closures"])["closures"] == [])


@pytest.mark.parametrize(
    ("scenario", "place", "metres"),
    [(HALT, [16, 1], 350), (RING, [0, 500], 4600)],
    ids=["loop", "ring"],
)
def test_keys_close_the_track_in_the_middle_of_the_map_and_open_all_of_it(
    show, scenario, place, metres
):
    sim, tab = show(scenario)
    tab.ask(f"viewer.fitted = false, viewer.camera.look(viewer.scene.network.place({place}))")
    for deed in "Close it", "Open it":
        tab.page.keyboard.press("c")
        tab.sees("#work", deed)
        tab.page.keyboard.press("Enter")
        tab.sees("#notice", deed[:4].lower())
        if deed == "Close it":
            lines = tab.until(
                "viewer.scene.closures[0]?.lines.length >= 2 && viewer.scene.closures"
            )
            length = tab.ask(
                "viewer.scene.closures[0].lines.map((await import('/static/polyline.js')).lengthOf)"
            )
            assert (len(lines), sum(length)) == (1, pytest.approx(metres, rel=0.15))
    assert sim.get_frame(["closures"])["closures"] == []


def test_a_train_breaks_down_and_is_repaired(show):
    sim, tab = show(NAMED_LINE, SEVEN + 30)
    tab.page.keyboard.press("t")
    tab.page.get_by_role("button", name="Break down").click()
    tab.sees("#explanation", "319 has broken down")
    (halt,) = (
        e for e in sim.step(900, events=True).events if e["kind"] == "halt" and e["train"] == DOWN
    )
    assert (halt["reason"], sim.get_position(DOWN)[0] < 1500) == ("breakdown", True)
    tab.sees("#state", "broken down")
    assert set(tab.page.locator("#calls .expected").all_inner_texts()) == {""}
    tab.page.get_by_role("button", name="Repair").click()
    tab.sees("#notice", "319 is repaired")
    assert order_of_leaving(sim).count(DOWN) == 1


def test_who_goes_first_at_a_meet_is_changed_changed_back_and_left_to_the_dispatcher(
    show, open_tab
):
    sim, tab = show(NAMED_LINE, SEVEN + 30)
    page, start = tab.page, sim.save_state()
    page.keyboard.press("m")
    tab.sees("#meets", re.compile(r"07:03.* 319 waits 1 min \d+ s for 322 near Palo Alto"))
    page.locator("#meets .control").click()
    tab.sees("#meets", "for 319")
    other = open_tab()
    other.page.keyboard.press("m")
    other.sees("#orders", "319 goes before 322")
    changed = sim.save_state()

    page.locator("#meets .words").click()
    page.locator("#calls").get_by_role("button", name="Go first").click()
    tab.sees("#meets", "for 322")
    assert page.locator("#orders .words").all_inner_texts()[0].startswith("322 goes before 319")
    page.get_by_role("button", name="Lift").click()
    page.locator("#orders").wait_for(state="hidden")

    for state, order in (start, [UP, DOWN]), (changed, [DOWN, UP]):
        sim.load_state(state)
        assert order_of_leaving(sim) == order
