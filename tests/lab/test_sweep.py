"""Sweeps in one process: rows, failures, bad input and resuming."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from pytest import approx

from fishplate.client import BadArgument
from fishplate.lab import sweep
from fishplate.scenarios import loads
from support.lab import LINE, rows

CALLS = []
STOP_AT = []


def counting(sim):
    CALLS.append(sim.engine.world.seed)
    if STOP_AT and STOP_AT[0][0] == CALLS[-1]:
        raise STOP_AT.pop()[1]
    return {"half": np.float64(CALLS[-1] / 2)}


@pytest.fixture
def resumable(tmp_path):
    def call(seeds, name="out.csv", **options):
        CALLS.clear()
        options = {"controller": counting, "out": tmp_path / name, "workers": 0, **options}
        return sweep("late_running", seeds, **options)

    return call


def test_each_row_is_what_a_run_gives(cli):
    assert cli("sweep", "late_running", "--seeds=3", "--workers=0", "--out=out.parquet")[0] == 0
    for seed, row in enumerate(pyarrow.parquet.read_table("out.parquet").to_pylist()):
        summary = json.loads(cli("run", "late_running", "--seed", seed, "--json")[1])
        assert summary.pop("waiting") == summary.pop("unmet") == []
        assert row == {"seed": seed, **summary, "unmet": 0, "first_unmet": None, "error": None}
    assert seed == 2


def test_every_combination_is_run_and_a_bad_value_is_a_row(cli):
    Path("line.toml").write_text(LINE)
    vary = ["--vary=train.a.accel=1,-1,0.5 m/s2", "--vary=train.a.at=[200, 0],[300, 0]"]
    status, out, err = cli("sweep", "line.toml", *vary, "--workers=0", "--out=out.csv")
    assert (status, out) == (1, "out.csv: 6 runs, of which 2 failed.\n")
    table = rows("out.csv")
    assert [row["train.a.at"] for row in table] == ["[200, 0]", "[300, 0]"] * 3
    assert [float(row["max_delay"] or -1) for row in table] == approx([10, 5, -1, -1, 30, 25])
    assert "train.a.accel: -1 is negative" in table[2]["error"]
    assert table[2]["error"] in err


def test_a_controller_gets_its_arguments_and_its_faults_are_rows():
    def drive(sim, speed):
        if speed == 1:
            raise SystemExit("=boom")
        sim.set_speed("a", speed)
        return {2: {"left": 0}, 3: 7, 4: {"list": []}}.get(speed)

    vary = {"controller.speed": np.array([10, -5, 1, 2, 3, 4])}
    table = sweep(loads(LINE), None, vary, controller=drive, workers=0)
    assert table["max_delay"][0] == approx(5 * 20 + 4000 / 10 + 30 - 80 - 300)
    causes = ["speed", "SystemExit: =boom", "another column", "not 7", "no number"]
    assert all(cause in error for cause, error in zip(causes, table["error"][1:], strict=True))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--vary train.local.acel=1,2", "did you mean 'accel'"),
        ("--vary train.nobody.accel=1", "unknown item 'nobody'"),
        ("--vary until", "expected KEY=A,B"),
        ("--vary until=[1,2", "not a list of TOML values"),
        ("--vary until=30000,30000", "each only once"),
        ("--vary until=30000 --vary until=40000", "given twice"),
        ("--vary seed=1,2", "give the seeds"),
        ("--vary controller.gain=1", "there is no controller"),
        ("--seeds 1000000000000", "the limit is 1,000,000 runs"),
        ("--controller missing.py:f", "missing.py"),
        ("--controller json:nothing", "has no function"),
        ("--controller os:getcwd", "cannot be called with a client"),
        ("--scheduler 127.0.0.1:1", "not both"),
        ("--out out.txt", "must end in .csv or .parquet"),
        ("--out no/where.csv", "no/where.csv"),
        ("--stops no/where.csv", "no/where.csv"),
        ("--stops calls.txt", "must end in .csv or .parquet"),
        ("--report r.pdf", "must end in .html"),
        ("--punctuality out.csv", "the same file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, options, cause):
    status, _, err = cli("sweep", "late_running", "--workers=0", "--out=out.csv", *options.split())
    assert (status, cause in err, list(Path().iterdir())) == (2, True, []), err


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupted_sweep_does_only_what_is_missing(resumable, tmp_path, name):
    STOP_AT.append((3, KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        resumable(5, name)
    with open(tmp_path / f"{name}.journal", "a") as journal:
        journal.write('{"run": "cut sh')
    resumed = resumable(6, name)
    assert CALLS == [3, 4, 5]
    assert resumed == resumable(6, f"whole_{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"whole_{name}").read_bytes()


def test_failed_runs_are_tried_again(resumable):
    STOP_AT.append((1, OSError("for now")))
    assert resumable(3)["error"] == [None, "OSError: for now", None]
    assert (resumable(3)["half"], CALLS) == ([0, 0.5, 1], [1])


@pytest.mark.parametrize(
    "change", [{"seeds": 2}, {"until": 30_000}, {"controller": None}, {"vary": {"start": [0]}}]
)
def test_rows_of_another_sweep_are_neither_mixed_in_nor_lost(resumable, tmp_path, change):
    resumable(3)
    before = (tmp_path / "out.csv").read_bytes()
    with pytest.raises(BadArgument, match="not of this sweep"):
        resumable(**{"seeds": 3, **change})
    assert (tmp_path / "out.csv").read_bytes() == before
    assert len(resumable(**{"seeds": 3, **change}, overwrite=True)) == len(
        rows(tmp_path / "out.csv")
    )


def test_a_users_table_is_not_replaced_and_a_deleted_one_starts_again(resumable, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("mine")
    with pytest.raises(BadArgument, match="no journal"):
        resumable(2)
    out.unlink()
    resumable(2)
    out.write_bytes(out.read_bytes() + b"a note\n")
    with pytest.raises(BadArgument, match="has been changed"):
        resumable(2)
    out.unlink()
    resumable(2)
    assert CALLS == [0, 1]
