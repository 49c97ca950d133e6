"""Blocking times, against closed forms and against samples of the same run."""

from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise

import pytest
from pytest import approx

from fishplate.client import LimitExceeded
from fishplate.engine.blocking import BlockLog
from fishplate.lab import observe
from fishplate.lab.results import observing
from fishplate.scenarios import bundled, load, loads
from fishplate.sim import World
from fishplate.sim.core.clock import NS
from support.lab import LINE, NAMED, command, rows

TIMES = ("locked", "entered", "cleared", "released")


def blocks_of(text, train="a", **options):
    blocks = observe(loads(text), blocks=True, **options).blocks
    return [[row[key] for key in ("section", *TIMES)] for row in blocks if row["train"] == train]


def test_a_block_is_locked_at_the_braking_point_and_cleared_by_the_tail(cli):
    """The signals are 600 m and 2,000 m into the run, and braking takes 200 m."""
    assert blocks_of(LINE) == [
        approx(["main@0", 0, 0, 45, 45]),
        approx(["main@800", 30, 40, 165, 165]),
        approx(["main@2200", 150, 160, 270, 270]),
    ]
    with open("it.toml", "w") as file:
        file.write(NAMED)
    assert cli("report", "it.toml", "--blocks", "b.csv")[0] == 0
    second = rows("b.csv")[1]
    assert (second["name"], float(second["start"]), float(second["end"])) == ("101", 600, 2000)


def test_a_train_at_a_signal_enters_the_block_when_it_starts():
    held = command(0, "setSignal", "advance", "red") + command(400, "setSignal", "advance", "auto")
    assert blocks_of(LINE + held)[1:] == [
        approx(["main@800", 30, 40, 400 + 200**0.5, 400 + 200**0.5]),
        approx(["main@2200", 400, 400, 520, 520]),
    ]


def test_taking_back_track_that_a_train_has_yet_to_need_changes_no_lock():
    held = command(35, "setSignal", "advance", "red") + command(36, "setSignal", "advance", "auto")
    fast = "".join(
        line for line in LINE.splitlines(True) if "60 }" not in line and "90 }" not in line
    )
    assert [block[1] for block in blocks_of(fast + held)] == approx([0, 30, 100])


def test_what_has_not_happened_is_empty():
    assert blocks_of(LINE, until=35) == [
        ["main@0", 0, 0, None, None],
        approx(["main@800", 30, None, None, None]),
    ]
    slowed = command(31, "setSpeed", "a", 0) + command(32, "removeTrain", "a")
    assert blocks_of(LINE + slowed)[1] == approx(["main@800", 30, None, None, 32])


def test_a_train_that_turns_holds_its_section_once():
    there_and_back = LINE.replace("one_way = true", "").split("[[signal]]")[0] + (
        '[[train]]\nid = "a"\nat = [200, 0]\nlength = 100\naccel = 1\nprogram = [\n'
        '{do = "drive", to = [600, 0]}, {do = "turn"},\n'
        '{do = "drive", to = [100, 0]}, {do = "leave"}]'
    )
    assert blocks_of(there_and_back) == [approx(["main@0", 0, 0, 80, 80])]


@pytest.mark.parametrize("name", bundled())
def test_blocks_agree_with_samples_and_change_nothing(name):
    scenario = load(name)
    options = {"every": 1, "until": scenario.start + 600}
    results = observe(scenario, blocks=True, **options)
    assert results.trajectories == observe(scenario, **options).trajectories
    samples = defaultdict(list)
    for row in results.trajectories:
        samples[row["train"]].append((row["time"], row["odometer"]))
    crossings = 0
    for block in results.blocks:
        times = [block[key] for key in TIMES if block[key] is not None]
        assert times == sorted(times) and block["start"] < block["end"], block
        its = samples[block["train"]]
        if block["entered"] is None:
            end = block["released"] or options["until"]
            assert all(run <= block["start"] + 1e-3 for t, run in its if t <= end), block
        elif block["entered"] > block["locked"]:
            if 0 < (after := bisect_left(its, (block["entered"],))) < len(its):
                assert its[after - 1][1] - 1e-3 <= block["start"] <= its[after][1] + 1e-3, block
                crossings += 1
    assert crossings or name == "inglenook"  # a puzzle, in which nothing moves by itself


@pytest.mark.parametrize("name", ["passing_loop", "block_signals", "late_running", "commuters"])
def test_no_two_trains_have_a_section_at_once(name):
    by_section = defaultdict(list)
    for block in observe(name, blocks=True).blocks:
        by_section[block["section"]].append(block)
    pairs = [pair for blocks in by_section.values() for pair in pairwise(blocks)]
    assert pairs and all(a["released"] <= b["locked"] + 1e-6 for a, b in pairs)


def test_a_controller_may_save_and_load_while_blocks_are_kept():
    def rewind(sim):
        saved = sim.save_state()
        sim.step(100)
        sim.save_state()
        sim.load_state(saved)

    assert blocks_of(LINE, controller=rewind) == blocks_of(LINE)


def test_too_many_are_refused(monkeypatch):
    monkeypatch.setattr(observing, "MOST_BLOCKS", 2)
    with pytest.raises(LimitExceeded, match="stop sooner"):
        blocks_of(LINE)


@pytest.mark.parametrize("name", ["demo", "fan_yard", "split_and_join", "mountain"])
@pytest.mark.parametrize("since", [0, 100])
def test_those_that_are_worked_out_afterwards_are_the_same(name, since):
    def kept(lazy):
        world = World(load(name))
        log = BlockLog(world, world.time + since, lazy=lazy)
        world.advance(world.now + 600 * NS, bool)
        return log

    blocks, later = kept(False).blocks(), kept(True)
    last = blocks[-1].train
    assert later.blocks(last) == [block for block in blocks if block.train == last]
    assert later.blocks() == blocks
