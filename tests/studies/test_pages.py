"""The pages that draw the answers, and the conflicts on a run's report, in Chromium."""

from datetime import datetime

import pytest
from pytest import approx

from fishplate.lab import Timetable, observe, report_page
from fishplate.scenarios import loads
from support.lines import plain
from support.reports import Report
from support.timetables import through

NAME = "<img src=x>"
LINE = plain(10_000, signals=range(1000, 10_000, 1000))
TOO_CLOSE = loads(LINE + through("a", 20, 10_000, 0, name=NAME) + through("b", 20, 10_000, 73))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must ask for nothing and complain of nothing."""

    def call(html):
        report = Report(browser, tmp_path, html)
        assert (report.requests, report.errors) == ([report.file.as_uri()], [])
        return report, {trace.get("name"): trace for trace in report.traces()}

    return call


def test_conflicts(show):
    report, traces = show(Timetable(TOO_CLOSE).conflicts().page())
    row = {"Time": "00:01:33", "First": NAME, "Second": "b", "Section": "main@1000"}
    assert report.table("main") == [row | {"Overlap for": "7 s"}]
    assert traces["conflict"]["y"][0] == 1.5
    assert {"overlap", "blocking times"} <= traces.keys()


def test_a_report_marks_booked_conflicts_even_if_chance_avoids_them(show):
    late = {"distribution": "uniform", "min": 300, "max": 400}
    trains = through("a", 20, 10_000, 0) + through("b", 20, 10_000, 73, depart_delay=late)
    _, traces = show(report_page(loads(LINE + trains)))
    marks = traces["booked conflict"]
    assert marks["text"][0] == "As booked, at 00:01:33 a and b both need main@1000, for 7 s"
    assert marks["y"][0] == approx(1.3, abs=0.01)  # from where the fronts start
    entered = observe(loads(LINE + trains)).trains["entered"][1]
    since_midnight = datetime.fromisoformat(marks["x"][0]) - datetime(1970, 1, 1)
    assert since_midnight.total_seconds() == approx(entered + 1300 / 20, abs=0.01)  # as b passes
    assert "stopped by a train" not in traces
    _, traces = show(report_page(loads(LINE + through("a", 20, 10_000, 0))))
    assert "booked conflict" not in traces


def test_capacity(show):
    report, _ = show(Timetable(TOO_CLOSE).capacity("a", since=0, until=1600).page())
    (stretch,) = report.table("main")
    assert (stretch["Trains"], stretch["Occupancy"]) == ("2", "10%")
    assert report.page.locator(".plot").count() == 3


def test_a_path_and_none(show):
    timetable = Timetable(TOO_CLOSE)
    report, traces = show(timetable.path("b", 0, 600).page())
    assert (report.table("main")[0]["Arrives"], "b" in traces) == ("00:09:30", True)
    report, traces = show(timetable.path("b", 0, 30).page())
    assert ("There is no path for b" in report.text("header"), "b" in traces) == (True, False)
