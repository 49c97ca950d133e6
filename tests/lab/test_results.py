"""The tables of a run, against closed forms."""

from itertools import pairwise
from pathlib import Path

import pyarrow.parquet
import pytest
from pytest import approx

from fishplate.client import BadArgument, LimitExceeded
from fishplate.engine import Engine, run
from fishplate.lab import Table, embed, observe
from fishplate.lab.results import observing
from fishplate.scenarios import bundled, load, loads
from support.lab import LINE, command, rows
from support.timetables import random_timetable

HEAVY = """
[stock.unit]
mass = "100 t"
length = 50
power = "9 MW"
tractive_effort = "100 kN"
brake = 1
"""


def cells(row, names):
    return [row[name] for name in names.split()]


def test_planned_and_actual_times():
    results = observe(loads(LINE))
    a, b = results.trains
    assert cells(a, "outcome entered left distance delay max_delay standing") == approx(
        ["left", 0, 270, 4000, -30, 10, 30]
    )
    assert cells(b, "entry_due entry_delay stops delay") == [600, 0, 2, None]
    origin, mill, end, *_ = results.stops
    assert cells(origin, "stop x arrival departure") == [0, 200, None, 0]
    times = "arrival_due arrival arrival_delay departure_due departure departure_delay"
    assert cells(mill, f"station distance {times}") == approx(
        ["Mill", 1000, 60, 70, 10, 90, 100, 10]
    )
    assert cells(end, times) == approx([300, 270, -30, None, None, None])


def test_standing_time_is_split_by_cause():
    """`a` is at the signal at 170 s, 1,000 m after Mill. `b` is behind it at `home` at 650 s."""
    faults = command(0, "setSignal", "advance", "red") + command(500, "setSpeed", "a", 0)
    faults += command(700, "setSignal", "advance", "auto") + command(800, "setSpeed", "a")
    results = observe(loads(LINE + faults))
    a, b = results.trains
    causes = "standing standing_dwell standing_signal_held standing_held standing_occupied"
    assert cells(a, causes) == approx([660, 30, 330, 300, 0])
    assert cells(b, causes) == approx([30 + 150 + 200**0.5, 30, 0, 0, 150 + 200**0.5])
    assert results.stops["standing_signal_held"][:3] == approx([0, 0, 330])


def test_energy_by_stop_is_the_kinetic_energy_of_each_start():
    results = observe(loads(LINE.replace("length = 100\naccel = 1", 'consist = ["unit"]') + HEAVY))
    kwh = 100_000 * 20**2 / 2 / 3.6e6
    assert results.stops["traction_kwh"] == approx([0, kwh, kwh] * 2)
    assert results.trains["braking_kwh"] == approx([2 * kwh] * 2)


def test_trains_that_are_overdue_are_counted():
    held = LINE + command(0, "setSpeed", "a", 0)
    a, b = observe(loads(held), until=700).trains
    assert cells(a, "outcome stuck delay standing_held") == ["running", "held", 640, 700]
    assert cells(b, "outcome stuck entered entry_delay") == ["not_entered", "occupied", None, 100]
    assert observe(loads(held), until=500).trains["train"] == ["a"]


def test_samples_keep_their_beat_across_a_time_with_no_train():
    samples = observe(loads(LINE), every=7).trajectories
    assert samples["time"] == [*range(0, 270, 7), *range(602, 870, 7)]
    assert samples["speed"][:5] == approx([0, 7, 14, 20, 20])
    assert samples["x"][:3] == approx([200, 224.5, 298])


def test_a_controller_is_observed_whatever_its_steps():
    def slow(step):
        def controller(sim):
            sim.set_speed("a", 10)
            for _ in range(600 // step):
                sim.step(step)

        return observe(loads(LINE), every=5, controller=controller)

    assert slow(600).stops["arrival"][1] == approx(110)
    assert (slow(600).stops, slow(600).trajectories) == (slow(1).stops, slow(1).trajectories)


@pytest.mark.parametrize("name", bundled())
def test_observing_changes_nothing_and_accounts_for_all_standing(name):
    scenario = load(name)
    results = observe(scenario, every=1, until=scenario.start + 600)
    assert run(Engine(scenario), scenario.start + 600).summary.items() <= results.summary.items()
    assert "standing_" not in results.trains.columns
    samples = results.trajectories
    by_train = sorted(zip(samples["train"], samples["time"], samples["speed"], strict=True))
    speeds = [speed for *_, speed in by_train]
    halts = sum(a > 0 and b == 0 for a, b in pairwise(speeds))
    standing = sum(filter(None, results.trains["standing"]))
    assert standing == approx(speeds.count(0), abs=halts + len(results.stops) + 5)


def test_too_many_samples_are_refused(monkeypatch):
    monkeypatch.setattr(observing, "MOST_SAMPLES", 100)
    with pytest.raises(LimitExceeded, match="less often"):
        observe(loads(LINE), every=1)
    with pytest.raises(BadArgument):
        observe(loads(LINE), every=0)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "1E10", "007", "1.10"]
    plain = ["local.0", "101", 'a,"b"\n=c', "Köln"]
    table = Table({"=name": risky + plain, "n": [-1.5, *[None] * 12, [1, "x"]]})
    table.write(tmp_path / "t.csv")
    written = rows(tmp_path / "t.csv")
    assert [row["'=name"] for row in written] == [f"'{text}" for text in risky] + plain
    assert [written[0]["n"], written[1]["n"], written[-1]["n"]] == ["-1.5", "", '[1, "x"]']
    table.write(tmp_path / "t.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet")["=name"].to_pylist() == risky + plain
    Table({"huge": [10**30, 1]}).write(tmp_path / "huge.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "huge.parquet")["huge"][1].as_py() == "1"
    with pytest.raises(BadArgument, match="already exists"):
        table.write(tmp_path / "t.csv")


def test_the_command_writes_the_tables(cli):
    Path("line.toml").write_text(LINE)
    outputs = "--trains t.csv --stops s.csv --trajectories j.parquet --every 1min --until 300"
    assert cli("report", "line.toml", *outputs.split())[0] == 0
    assert [row["left"] for row in rows("t.csv")] == ["270.0"]
    assert [row["station"] for row in rows("s.csv")] == ["", "Mill", ""]
    assert pyarrow.parquet.read_table("j.parquet")["time"].to_pylist() == [0, 60, 120, 180, 240]


@pytest.mark.parametrize("name", ["commuters", 0, 1, 8])
def test_each_wait_has_the_cause_that_explain_gives_throughout(name):
    scenario = load(name) if isinstance(name, str) else random_timetable(name, 8, 2000)
    waits = observe(scenario, until=scenario.start + 2400).waits
    ends = [(row["time"] + share * row["seconds"], row) for row in waits for share in (0.01, 0.99)]
    assert len(set(waits["cause"])) > 1
    with embed(scenario) as sim:
        for time, row in sorted(ends, key=lambda end: end[0]):
            sim.step(time - sim.get_time())
            assert sim.explain(row["train"])["reason"] == row["cause"].removeprefix("overlong_"), (
                row
            )
