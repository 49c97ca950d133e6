"""The page of a run or a sweep, as a reader has it in Chromium: on a desk, a phone and paper."""

import io
from itertools import pairwise
from unicodedata import normalize

import pytest
from pytest import approx

from fishplate.lab import observe, report_page, sweep
from fishplate.scenarios import load, loads
from support import needs
from support.lab import LINE, NAMED, command
from support.reports import Report

# 101 is held at `advance` from 170 s to 700 s, and 202 behind it at `home` from 650 s for 64 s.
HELD = NAMED + command(0, "setSignal", "advance", "red")
HELD += command(700, "setSignal", "advance", "auto")
PHONE = {"width": 390, "height": 844, "has_touch": True, "is_mobile": True}


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must ask for nothing and complain of nothing."""
    opened = []

    def call(html, **options):
        opened.append(Report(browser, tmp_path, html, **options))
        return opened[-1]

    yield call
    for report in opened:
        report.page.close()
        assert (report.requests, report.errors) == ([report.file.as_uri()], [])


@pytest.fixture(scope="module")
def caltrain():
    """The morning peak, and its stations."""
    scenario = load(needs.shared("data/gtfs/caltrain-2017-07-24.zip"))
    window = {"since": 6.75 * 3600, "until": 8.5 * 3600}
    stations = {row["station_name"] for row in observe(scenario, **window).stops if row["stop"]}
    return report_page(scenario, along=["319"], **window), stations


def test_caltrain_has_its_date_stations_numbers_and_classes(show, caltrain):
    report = show(caltrain[0])
    assert "Monday 17 July 2017, 06:45:00 to 08:30:00" in report.text("header")
    assert "Signalling: fixed block, three aspect, 300 m sighting" in report.text("header")
    assert "Dispatching: least total delay" in report.text("header")
    assert "Palo Alto Caltrain" in report.texts("#plot-0 .station")
    numbers = report.texts("#plot-0 .train")
    assert "319" in numbers and len(set(numbers)) > 20 and all(map(str.isdecimal, numbers))
    assert {"Local", "Limited", "Baby Bullet"} <= set(report.texts("#plot-0 .legendtext"))
    assert "70221" not in report.text("main") and "6512060" not in report.text("#trains")
    names = report.boxes("#plot-0 .station")
    assert all(below["y"] - above["y"] >= 12 for below, above in pairwise(names))
    assert report.text("#shown h3") == "Train 319"


def test_on_a4_every_column_and_station_name_is_there(show, caltrain):
    report = show(caltrain[0])
    pdf = needs.module("pypdf").PdfReader(io.BytesIO(report.page.pdf(format="A4")))
    pages = ["".join(normalize("NFKC", page.extract_text()).split()) for page in pdf.pages]

    def printed(text, where=pages):
        return any("".join(text.split()) in page for page in where)

    diagram = [next(page for page in pages if "alongthewayof319" in page)]
    on_line = report.texts("#plot-0 .station")
    assert len(on_line) > 20 and [name for name in on_line if not printed(name, diagram)] == []
    assert [name for name in caltrain[1] if not printed(name)] == []
    assert len(rows := report.texts("tr")) > 60
    assert [row for row in rows if not printed(row)] == []

    # Text that is cut off can still be in a PDF, so measure the page as it is laid out for print.
    report.page.emulate_media(media="print")
    report.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    (sheet,) = report.boxes("main")
    assert sheet["width"] <= (210 - 2 * 12) / 25.4 * 96
    everything = report.boxes("th, td, .plot .main-svg, .plot text")
    assert max(box["right"] for box in everything) <= sheet["right"] + 1


def test_on_a_phone_every_plot_is_whole_and_a_drag_scrolls(show, caltrain):
    report = show(caltrain[0], **PHONE)
    assert report.page.evaluate("document.documentElement.scrollWidth") == 390
    parts = report.boxes(".plot .main-svg, .station, .legendtext, .table")
    assert min(box["left"] for box in parts) >= 0 and max(box["right"] for box in parts) <= 390
    assert min(box["width"] for box in report.boxes(".nsewdrag")) > 160
    assert report.diagram.evaluate("plot => plot.layout.dragmode") is False
    assert [len(report.boxes(f"#{part} .wide")) for part in ("punctuality", "trains")] == [0, 1]
    report.page.set_viewport_size({"width": 844, "height": 390})
    report.until(lambda: report.boxes("#plot-0 .main-svg")[0]["width"] > 700)


def test_it_leads_with_the_facts_and_says_who_delayed_whom(show):
    report = show(report_page(loads(HELD)))
    facts = report.facts()
    assert facts["On time"] == ("25%", "of 4 timed arrivals")
    assert facts["Worst delay"] == ("8 min 40 s", "101 at [4200, 0]")
    assert facts["Time lost"] == ("11 min 4 s", "by 2 trains, 12.7% as knock-on")
    assert "Counted as on time: up to 15 s late" in report.text("header")
    assert report.table("[aria-label='Who delayed whom']") == [
        {
            "Train in the way": "101",
            "Others lost": "1 min 24 s",
            "Who lost it": "202 (1 min 24 s)",
            "The greatest loss": "202 from 00:10:30 before Old Mill: track occupied",
            "Its root": "101: signal held at red",
        }
    ]
    signal, *booked = report.table("[aria-label='Where delay began']")
    assert list(signal.values())[:4] == [
        "101: signal held at red",
        "00:02:30",
        "9 min 10 s",
        "1 min 24 s",
    ]
    assert [(row["Root"], row["Primary"]) for row in booked] == [
        *[("202: booked time too short", "20 s"), ("101: booked time too short", "10 s")]
    ]
    (mill,) = report.table("[aria-label='Punctuality by station']")
    assert [mill[key] for key in ("Station", "Arrivals", "On time")] == ["Old Mill", "2", "50%"]
    assert [row["Class"] for row in report.table("[aria-label='Punctuality by class']")] == [
        *("Express", "Local")
    ]
    (crosses,) = (trace for trace in report.traces() if trace.get("name") == "stopped by a train")
    assert (crosses["x"][0][11:19], crosses["y"][0]) == ("00:10:50", approx(0.6))
    assert report.page.locator("#plot-0 .point").count() == 1 + 5  # and a ring for each due time


def test_a_train_is_found_by_name_and_has_its_calls(show):
    report = show(report_page(loads(HELD), until=800))
    report.page.get_by_label("Train", exact=True).fill("101")
    _, mill, end = report.table("#shown")
    assert list(mill.values()) == [
        *("Old Mill", "00:01:00", "00:01:10", "+0:10", "00:01:30", "00:01:40", "+0:10"),
        "10 s (booked time too short)",
    ]
    assert (end["Due"], end["Arrived"]) == ("00:05:00", "not made")
    assert end["Time lost"] == "9 min 10 s (signal held at red)"
    report.page.locator("#trains").get_by_role("button", name="202").click()
    assert (report.text("#shown h3"), report.texts("#shown .late")) == ("Train 202", ["+1:44"])
    assert report.table("#shown")[1]["Time lost"].startswith("1 min 24 s for 101, 20 s (booked")
    report.page.get_by_role("button", name="Show in the diagram").click()
    report.until(lambda: "00:09" in report.diagram.evaluate("plot => plot.layout.xaxis.range[0]"))
    report.page.get_by_label("Train", exact=True).fill("999")
    assert report.text("#shown") == "No train is called “999”."


def test_passing_times_and_what_was_made_up_are_among_the_calls(show):
    passes = '{ do = "drive", to = [3200, 0], due = 200, stop = false },\n  '
    text = NAMED.replace(
        '{ do = "drive", to = [4200, 0], due = 300',
        passes + '{ do = "drive", to = [4200, 0], due = 300',
    )
    report = show(report_page(loads(text), along=["101"]))
    *_, passed, end = report.table("#shown")
    assert list(passed.values())[:4] == ["passes [3200, 0]", "00:03:20", "00:03:30", "+0:10"]
    assert end["Made up"] == "0:10"


def test_the_diagram_zooms_hovers_and_picks_a_train(show):
    report = show(report_page(loads(NAMED)))
    assert report.texts(".train") == ["101", "202"]
    report.drag(("00:09:00", 0.2), ("00:14:00", 3.5))
    report.until(lambda: report.texts(".train") == ["202"])
    (station,), (_, mill) = report.boxes(".station"), report.pixel("00:10:00", 1)
    assert station["y"] + station["height"] / 2 == approx(mill, abs=2)
    report.page.mouse.move(*report.pixel("00:12:50", 2.2))
    assert report.until(lambda: report.texts(".hovertext"))[0].startswith("20200:12:5")
    report.page.wait_for_timeout(400)  # or it would make a double click with the drag
    report.page.mouse.click(*report.pixel("00:12:50", 2.2))
    report.until(lambda: report.text(".chosen") == "Train 202. See its calls")
    assert report.texts(".train") == ["202"]
    report.diagram.locator("[data-title='Reset axes']").click()
    report.until(lambda: report.texts(".train") == ["101", "202"])


def test_blocking_times_too_small_to_see_appear_on_zooming_in(show):
    moving = LINE.replace("speed_limit = 20", 'speed_limit = 20\nsignalling = "moving"\ncell = 1')
    report = show(report_page(loads(moving)))

    def boxes():
        return sum(len(t["x"]) // 6 for t in report.traces() if t.get("meta") == "stairways")

    assert boxes() == 0
    report.drag(("00:01:00", 1.5), ("00:05:00", 2.5))
    assert report.until(boxes) == approx(1000, abs=30)


def test_commuters_have_waiting_and_journey_times(show):
    people = observe("commuters").summary["people"]
    report = show(report_page("commuters"))
    minutes, seconds = divmod(round(people["mean_journey"]), 60)
    facts = report.facts("#people")
    assert facts["Mean journey time"][0].startswith(
        f"{minutes} min{f' {seconds} s' * bool(seconds)}"
    )
    assert "the longest" in facts["Mean waiting time"][1]
    assert sum(report.traces("#people .plot")[0]["y"]) == people["arrived"]


def test_the_mountain_has_its_profile_its_braking_energy_and_a_stalled_train(show):
    report = show(report_page("mountain"))
    dry, wet, _ = report.table("#trains")
    assert (dry["At the end"], wet["At the end"]) == ("finished", "stalled")
    braked = observe("mountain").trains["braking_kwh"][0]
    assert float(dry["Braking (kWh)"]) == approx(braked, abs=0.05)
    heights = report.traces("#speed .plot")[-1]["y"]
    assert (max(heights), heights[-1]) == approx((7000 / 50, 2000 / 50), abs=2)
    assert "stalled" in report.texts("#speed .plot text")


def test_it_says_only_what_is_so(show):
    slow = LINE.replace("seconds = 30, until", "seconds = 100, until").replace(
        "due = 60", "due = 70"
    )
    report = show(report_page(loads(slow)))
    assert "1 of 2 trains lost time: 1 min 20 s as primary" in report.text("#hold-ups")
    assert "the most" not in report.text("#hold-ups")
    (bars,) = report.traces("#hold-ups .plot")
    assert (bars["name"], bars["x"]) == ("overlong dwell", [80])
    assert "a ring marks each" in report.text("main")

    nobody = '[[person]]\nid = "p"\nat = "Mill"\ndepart = 5000\nplan = [{do = "stop", seconds = 1}]'
    untimed = LINE.replace(", due = 60", "").replace(", due = 300", "").replace(", until = 90", "")
    said = show(report_page(loads(untimed + nobody), until=900)).text("main")
    assert [w for w in ("a ring", "cross", "eople", "On time", "Worst delay") if w in said] == []
    assert "No train lost any time" in said


def test_two_scenarios_are_compared(show, tmp_path):
    for name, text in (("plan", NAMED), ("fault", HELD)):
        (tmp_path / f"{name}.toml").write_text(text)
    report = show(report_page(tmp_path / "plan.toml", compare=tmp_path / "fault.toml"))
    assert list(report.table("header")[0].values()) == ["On time", "75%", "25%", "−50 points"]
    changes = [(row["Train"], row["Change (min:s)"]) for row in report.table("#what-changed")]
    assert changes == [("101", "+9:10"), ("202", "+1:24")]
    (mill,) = report.table("[aria-label='Punctuality by station']")
    assert (mill["Mean delay"], mill["Mean delay in fault.toml"]) == ("15 s", "57 s")
    assert "fault.toml" in report.texts("#plot-0 .legendtext")


def test_a_sweep_has_its_distributions(show, tmp_path):
    def own(sim):
        return {"<b>mine</b>": sim.engine.world.seed}

    file = tmp_path / "sweep.html"
    runs = sweep("late_running", 5, {"on_time": [10, 600]}, controller=own, workers=0, report=file)
    report = show(file.read_text(encoding="utf-8"), **PHONE)
    assert "10 runs: 5 seeds with each of 2 values of on_time" in report.text("header")
    assert "Counted as on time: varied" in report.text("header")
    assert report.table("header")[1]["On time"].strip() == "100%"
    box = report.traces()[0]
    assert box["median"] == approx([100 * sorted(runs["punctuality"][:5])[2]])
    assert {"On time", "Mean delay", "<b>mine</b>"} <= set(report.texts("figcaption strong"))
    assert report.page.locator("#plot-0 path.box").count() == 2
    stations = [(row["Station"], row["on_time"]) for row in report.table("#punctuality-by-station")]
    assert sorted(stations) == [(s, v) for s in ("Brook", "Castle") for v in ("10", "600")]
    assert report.page.evaluate("document.documentElement.scrollWidth") == 390


def test_names_stay_text(show):
    name, station = "<a href='//x'>$a$&lt;%{x}</script>", "<b>駅</b><br>&"
    text = HELD.replace('"101"', f'"{name}"').replace("Old Mill", station)
    report = show(report_page(loads(text.replace("Local", "<i>L</i>")), title="<i>t</i>"))
    assert report.page.locator("img, b, i, br, svg a, tspan[style]").count() == 0
    assert (report.texts("h1"), report.texts(".station")) == (["<i>t</i>"], [station])
    assert name in report.texts(".train") and "<i>L</i>" in report.texts(".legendtext")
    assert report.table("#trains")[0]["Train"] == name
    assert report.table("#shown")[1]["Stop"] == station
    report.page.mouse.move(*report.pixel("00:02:10", 1.4))
    assert report.until(lambda: report.texts(".hovertext"))[0].startswith(name)


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(browser):
    page = browser.new_page()
    page.set_content(report_page(loads(NAMED))._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("main:not([aria-busy])").wait_for(timeout=120_000)
    assert frame.locator(".train").all_text_contents() == ["101", "202"]
    frame.get_by_role("link", name="Calls").click()
    assert frame.locator("#shown h3").text_content() == "Train 202"
    assert page.evaluate("typeof Plotly") == "undefined"
    page.close()
