"""Punctuality, public names and waits, against times worked by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from fishplate.client import BadArgument
from fishplate.lab import check, embed, observe, sweep
from fishplate.lab.output.units import percent_text
from fishplate.protocol.text import duration_text
from fishplate.scenarios import load, loads
from support.lab import LINE, NAMED, command, rows
from support.needs import shared

FIGURES = ("timed_arrivals", "punctuality", "mean_delay")


def figures(row):
    return [row[name] for name in FIGURES]


def test_a_summary_counts_timed_arrivals_and_early_makes_up_for_nothing():
    """`a` is 10 s late and then 30 s early. `b` has no times."""
    with embed(loads(f"on_time = 9\n{LINE}")) as sim:
        assert figures(sim.get_summary()) == [0, None, None]
        sim.step(100)
        assert figures(sim.get_summary()) == approx([1, 0, 10])
        sim.step(1000)
        assert figures(sim.get_summary()) == approx([2, 0.5, 5])
        sim.reset()
        assert figures(sim.get_summary()) == [0, None, None]
    assert observe(loads(f"on_time = 10\n{LINE}")).summary["punctuality"] == 1


def test_a_snapshot_keeps_the_count_and_counts_its_own_instant_once():
    with embed(loads(f"on_time = 9\n{LINE}")) as sim:
        sim.step(100, until=["arrive"])
        saved = sim.engine.save()
        sim.step(1000)
        whole = sim.get_summary()
        sim.load_state(saved)
        assert figures(sim.get_summary()) == approx([1, 0, 10])
        sim.step(1000)
        assert sim.get_summary() == whole


def test_run_says_it_and_a_test_can_ask_for_it(cli):
    expecting = 'summary = { punctuality = { min = 0.7 }, mean_delay = { max = "1 min" } }'
    Path("it.toml").write_text(f"{NAMED}[[expect]]\n{expecting}\n")
    said = "Punctuality: 75% of 4 timed arrivals within 15 s. Mean delay: 7.5 s."
    assert said in cli("run", "it.toml")[1]
    assert figures(json.loads(cli("run", "it.toml", "--json")[1])) == approx([4, 0.75, 7.5])
    assert "Punctuality" not in cli("run", "goods")[1]
    assert check("it.toml")
    assert not check(loads(f"{NAMED}[[expect]]\n{expecting.replace('0.7', '0.8')}\n"))


def test_by_class_and_by_station():
    table = observe(loads(NAMED)).punctuality
    assert [tuple(row.values()) for row in table] == [
        approx(("all", None, None, 4, 0.75, 7.5, 5, 18.5, 20)),
        approx(("class", "Express", "Express", 2, 0.5, 10, 10, 19, 20)),
        approx(("class", "Local", "Local", 2, 1, 5, 5, 9.5, 10)),
        approx(("station", "Mill", "Old Mill", 2, 0.5, 15, 15, 19.5, 20)),
    ]


def test_only_namesakes_that_are_close_are_one_station():
    def stations(x):
        other = f'[[station]]\nid = "N"\nname = "Old Mill"\nplatforms = [[{x}, 0]]\n'
        scenario = loads(NAMED.replace('to = "Mill", due = 650', 'to = "N", due = 650') + other)
        return [row["id"] for row in observe(scenario).punctuality if row["by"] == "station"]

    assert (stations(1300), stations(3000)) == (["Mill+N"], ["Mill", "N"])


def test_a_working_has_the_name_of_each_trip_in_turn():
    second = NAMED.replace("due = 300 }", 'due = 300, name = "103", category = "Empty" }')
    results = observe(loads(second))
    assert results.trains["name"] == ["101", "202"]
    assert results.stops["name"][:3] == ["101", "101", "103"]
    assert results.stops["category"][:3] == ["Local", "Local", "Empty"]
    assert results.stops["station_name"][:3] == [None, "Old Mill", None]
    assert observe(loads(LINE)).stops["name"] == ["a"] * 3 + ["b"] * 3


def test_a_train_that_a_client_sends_elsewhere_keeps_its_name():
    def divert(sim):
        sim.set_program("a", [{"do": "drive", "to": [3000, 0], "due": 100}, {"do": "leave"}])

    results = observe(loads(NAMED), controller=divert)
    assert (results.stops["name"][:2], results.stops["arrival_due"][1]) == (["101"] * 2, 100)


def test_caltrain_has_numbers_and_station_names():
    results = observe(load(shared("data/gtfs/caltrain-2017-07-24.zip")), until=7 * 3600)
    first = next(iter(results.trains))
    assert (first["train"][:7], first["name"], first["category"]) == ("6512083", "101", "Local")
    (palo_alto,) = (row for row in results.punctuality if row["name"] == "Palo Alto Caltrain")
    assert palo_alto["id"] == "70171+70172"
    assert palo_alto["timed_arrivals"] == results.stops["station_name"].count(palo_alto["name"])
    assert figures(next(iter(results.punctuality))) == approx(figures(results.summary))


def test_a_platform_that_is_named_by_where_it_is_has_its_stations_name():
    stops = observe(loads(NAMED.replace('to = "Mill"', "to = [1200, 0]"))).stops
    assert (stops["place"][1], stops["station_name"][1:3]) == ("[1200, 0]", ["Old Mill", None])


def test_calls_that_were_never_made_are_listed_with_their_own_times():
    flow = NAMED.replace('name = "101"', 'name = "101"\nevery = 200\ncount = 2')
    missed = observe(loads(flow + command(0, "setSpeed", "a.0", 0)), until=400).missed
    assert list(zip(missed["train"], missed["arrival_due"], strict=True)) == [
        *[("a.0", 60), ("a.0", 300), ("a.1", 260)]
    ]
    assert (missed["departure_due"][2], missed["station_name"][2]) == (290, "Old Mill")
    assert len(observe(loads(NAMED)).missed) == 0


def test_a_wait_names_the_train_in_the_way():
    """`a` is held at `advance` until 700 s, and so `b` at `home` from 650 s."""
    held = command(0, "setSignal", "advance", "red") + command(700, "setSignal", "advance", "auto")
    waits = [row for row in observe(loads(NAMED + held)).waits if row["cause"] != "dwell"]
    names = ("name", "stop", "place_name", "x", "time", "seconds", "cause", "caused_by_name")
    assert [[row[name] for name in names] for row in waits] == [
        approx(["101", 2, "[4200, 0]", 2200, 170, 530, "signal_held", None]),
        approx(["202", 1, "Old Mill", 800, 650, 50 + 200**0.5, "occupied", "101"]),
    ]


@pytest.mark.parametrize(
    ("wait", "due", "overlong"),
    [
        ("seconds = 30, until = 90", ", due = 60", 0),  # late, but as long as booked
        ("seconds = 100, until = 90", ", due = 60", 70),
        ("seconds = 100, until = 150", ", due = 140", 20),  # early, so planned until 150 s
        ("seconds = 100, until = 90", "", 0),
        ("seconds = 100", ", due = 60", 0),
    ],
)
def test_a_dwell_is_overlong_only_beyond_what_was_booked(wait, due, overlong):
    text = LINE.replace("seconds = 30, until = 90", wait).replace(", due = 60", due)
    results = observe(loads(text))
    assert results.trains["overlong_dwell"] == approx([overlong, 0])
    assert results.stops["overlong_dwell"][1] == approx(overlong)
    assert results.trains["standing_dwell"] == approx(results.trains["standing"])
    assert sum(results.waits["seconds"]) == approx(sum(results.trains["standing"]))


def test_a_sweep_writes_every_call_and_percentiles_across_seeds(cli):
    options = "--seeds 9 --vary on_time=10,60 --workers 0 --out o.csv --stops s.csv"
    status, out, _ = cli("sweep", "late_running", *options.split(), "--punctuality", "p.csv")
    calls, spreads = rows("s.csv"), rows("p.csv")
    assert (status, len(calls), list(calls[0])[:3]) == (0, 18 * 24, ["seed", "on_time", "train"])
    alone = observe("late_running", seed=4).stops
    assert [c["arrival"] for c in calls[96:120]] == [str(t or "") for t in alone["arrival"]]
    for allowed in (10, 60):
        at_brook = [c for c in calls if (c["station"], c["on_time"]) == ("Brook", str(allowed))]
        delays = np.array([float(call["arrival_delay"]) for call in at_brook]).reshape(9, 8)
        (row,) = (r for r in spreads if (r["id"], r["on_time"]) == ("Brook", str(allowed)))
        by_run = {"punctuality": delays <= allowed, "mean_delay": np.maximum(delays, 0)}
        for name, values in by_run.items():
            got = [float(row[f"{name}_p{n}"]) for n in (5, 25, 50, 75, 95)]
            assert got == approx(np.percentile(values.mean(axis=1), [5, 25, 50, 75, 95]))
            assert float(row[name]) == approx(values.mean())
    median = np.median([float(row["punctuality"]) for row in rows("o.csv")[:9]])
    assert f"on_time = 10: median punctuality {percent_text(median)} (5th" in out


def test_details_are_resumed_and_replace_only_what_the_sweep_wrote(tmp_path):
    seeds = []

    def call(count, **files):
        seeds.clear()
        files = {key: tmp_path / name for key, name in {"out": "o.csv", **files}.items()}
        sweep("late_running", count, controller=note, workers=0, **files)
        return list(seeds)

    def note(sim):
        seeds.append(sim.engine.world.seed)

    assert (call(2), call(2, stops="s.csv"), call(3, stops="s.csv")) == ([0, 1], [0, 1], [2])
    assert len(rows(tmp_path / "s.csv")) == 3 * 24
    (tmp_path / "o.csv").unlink()
    assert call(1, stops="s.csv") == [0]
    (tmp_path / "s.csv").write_text("mine")
    with pytest.raises(BadArgument, match="already exists"):
        call(3, stops="s.csv")
    assert (tmp_path / "s.csv").read_text() == "mine"


def test_a_controller_may_measure_delay_in_its_own_way():
    table = sweep(loads(LINE), controller=lambda _: {"mean_delay": -10}, workers=0)
    assert (table["mean_delay"], table["error"]) == ([-10], [None])


def test_figures_in_words():
    shares = [percent_text(share) for share in (0, 1e-5, 0.5, 0.9234, 0.99999, 1)]
    assert shares == ["0%", "0.1%", "50%", "92.3%", "99.9%", "100%"]
    times = [duration_text(seconds) for seconds in (0, 59.6, 359, 3599.7, 7830)]
    assert times == ["0 s", "1 min", "5 min 59 s", "1 h", "2 h 10 min"]
