"""Load and run the real railways of the public test data, and hold them to their targets.

    python tests/benchmarks/real_railways.py [NAME ...]

Prints one JSON object a benchmark, with CPU seconds. Exits with 1 if a target is missed.
"""

import math
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.measuring import hold_to_targets, timed
from fishplate.scenarios import load
from support.events import pick
from support.needs import ROOT
from support.railways import run, with_random_trains

DATA = ROOT.parent / "shared" / "data"
COLOGNE = DATA / "osm" / "cologne-railway.osm.pbf"
FEEDS = "caltrain", "trensurb", "thailand", "seattle", "amtrak", "lirr", "njt", "sao-paulo"
MOST_S = {"caltrain": 2}
"""For a feed to be loaded and run."""


def whole_run(scenario):
    """The figures of a run to the end, and whether every train got through."""
    (summary, events), seconds = timed(run, scenario, 7 * 86_400)
    figures = {
        "run_s": seconds,
        "trains": sum(train.count or 1 for train in scenario.trains),
        "left": summary["left"],
        "deadlocks": len(pick(events, "deadlock")),
    }
    if delays := [event["delay"] for event in pick(events, "arrive") if "delay" in event]:
        figures["median_delay_s"] = round(statistics.median(delays), 1)
        figures["within_2_min"] = round(sum(delay <= 120 for delay in delays) / len(delays), 4)
        figures["max_delay_s"] = round(max(delays), 1)
    return figures | {"ok": figures["left"] == figures["trains"] and not figures["deadlocks"]}


def timetable(source, overrides=None):
    scenario, seconds = timed(load, DATA / source, overrides)
    return {"load_s": seconds} | whole_run(scenario)


def feed(name):
    """A benchmark of a feed's busiest day, from the feed alone and under the default rules."""

    def benchmark():
        figures = timetable(next((DATA / "gtfs").glob(f"{name}*.zip")))
        punctual = figures["within_2_min"] >= 0.99 and figures["max_delay_s"] <= 600
        punctual &= abs(figures["median_delay_s"]) < 10
        quick = figures["load_s"] + figures["run_s"] < MOST_S.get(name, math.inf)
        return figures | {"ok": figures["ok"] and punctual and quick}

    benchmark.__name__ = name
    return benchmark


def cologne_load():
    """Under 3 s, the readers' imports included."""
    scenario, seconds = timed(load, COLOGNE)
    return {"load_s": seconds, "tracks": len(scenario.layout.tracks), "ok": seconds < 3}


def cologne_200_trains():
    """All arrive."""
    return whole_run(with_random_trains(load(COLOGNE, {"layout.modes": ["rail"]}), 200, seed=1))


def sao_paulo_on_its_track():
    """A whole weekday on the part of the network that the extract covers."""
    keys = {"timetable.gtfs": str(DATA / "gtfs/sao-paulo.zip"), "timetable.date": "2019-05-15"}
    return timetable("osm/sao-paulo.osm.pbf", keys)


if __name__ == "__main__":
    on_track = cologne_load, cologne_200_trains, sao_paulo_on_its_track
    hold_to_targets(*map(feed, FEEDS), *on_track)
