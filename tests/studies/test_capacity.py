"""Least headways against the textbook and against runs, and compressions worked by hand."""

import json
from itertools import pairwise

import pytest
from msgspec.structs import replace
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.lab import Timetable
from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import loads
from fishplate.scenarios.presets import PRESETS
from support import single_lines
from support.lines import LEAVE, plain, train
from support.timetables import delays, random_timetable, through

V, BRAKING, LENGTH, BLOCK = 25, 25**2 / (2 * 0.5), 200, 1000
SIGNALS = range(1000, 30_000, BLOCK)
TEXTBOOK = {
    "ideal": (BRAKING + BLOCK, 0),
    "three_aspect": (300 + 2 * BLOCK + 180, 9),
    "four_aspect": (300 + 3 * BLOCK + 180, 9),
    "etcs2": (BRAKING + BLOCK + 50, 12),
    "metro": (BRAKING + BLOCK + 50, 5),
    "line_of_sight": (BRAKING + 25 + 10, 0),
}
"""By preset: the approach, block and overlap in metres, and the seconds to set and release."""

# A train at 40 m/s brakes in 1,600 m, and one at 20 m/s in 400 m. With its front at 200 m at 0 s:
#   fast blocks the block from x at (x - 1600 - 200) / 40 until (x + 1000 + 200 - 200) / 40,
#   slow blocks it from (x - 400 - 200) / 20 until (x + 1000) / 20, but none before it enters.
# The last block, from 9,000 m, is free when a train runs off at 10,000 m: at 245 s, and at 490 s.
MIXED = plain(10_000, signals=range(1000, 10_000, 1000))
FAST_FAST, SLOW_SLOW = 70, 80
FAST_SLOW = 2000 / 40 - 400 / 20  # in the second block
SLOW_FAST = 490 - 7200 / 40  # in the last


def mixed(*departures):
    speeds = {"f": 40, "s": 20}
    return loads(
        MIXED + "".join(through(name, speeds[name[0]], 10_000, at) for name, at in departures)
    )


def headways(capacity):
    return {(row["first"], row["second"]): row["seconds"] for row in capacity.headways}


@pytest.mark.parametrize("preset", PRESETS)
def test_the_headway_is_the_textbooks(preset):
    line = plain(30_000, signals=() if preset == "line_of_sight" else SIGNALS, speed_limit=V)
    flow = through("t", V, 30_000, 0, every=600, count=6)
    scenario = loads(f'[signalling]\npreset = "{preset}"\n{line}{flow}')
    capacity = Timetable(scenario).capacity("t", since=0, until=3600)
    metres, seconds = TEXTBOOK[preset]
    headway = (metres + LENGTH) / V + seconds
    assert headways(capacity) == {("t", "t"): approx(headway, abs=0.01)}
    assert capacity.occupancy == approx(6 * headway / 3600, abs=1e-4)


def test_headways_of_fast_and_slow_trains_and_where_they_bind():
    capacity = Timetable(mixed(("f", 0), ("s", 600), ("f2", 1200))).capacity("f")
    expected = {
        ("f", "f"): FAST_FAST,
        ("f", "s"): FAST_SLOW,
        ("s", "f"): SLOW_FAST,
        ("s", "s"): SLOW_SLOW,
    }
    assert headways(capacity) == approx(expected)
    assert capacity.kinds == {"f": ["f", "f2"], "s": ["s"]}
    binds = {
        (row["first"], row["second"]): (row["section"], row["at"]) for row in capacity.headways
    }
    assert binds["f", "s"] == ("main@1000", [1500, 0])
    assert binds["s", "f"] == ("main@9000", [9500, 0])


@pytest.mark.parametrize(
    ("order", "seconds"),
    [
        ("fsfsfs", 3 * FAST_SLOW + 3 * SLOW_FAST),
        ("fffsss", 2 * FAST_FAST + FAST_SLOW + 2 * SLOW_SLOW + SLOW_FAST),
        ("s", SLOW_SLOW),
    ],
)
def test_a_compression_worked_by_hand(order, seconds):
    """Each train follows at its least headway, and the first follows the last."""
    hour = [(f"{kind}{n}", 3600 + 600 * n) for n, kind in enumerate(order)]
    timetable = Timetable(mixed(("s_before", 3000), *hour, ("f_after", 7200)))
    capacity = timetable.capacity("f_after", since=3600, until=7200)
    assert capacity.occupancy == approx(seconds / 3600)
    assert [len(stretch.shifts) for stretch in capacity.stretches] == [len(order)]


def test_a_timetable_that_cannot_work_keeps_its_order_and_is_over_full():
    capacity = Timetable(mixed(("s", 0), ("f", 100))).capacity("f", since=0, until=300)
    assert capacity.occupancy == approx((SLOW_FAST + FAST_SLOW) / 300)
    assert "Some of these trains conflict" in capacity.notes[0]


def test_trains_on_different_parts_of_a_line_do_not_add_up():
    short = through("near", 20, 3000, 0) + through("far", 20, 10_000, 10, at=6200)
    capacity = Timetable(loads(MIXED + short + through("f", 40, 10_000, 900))).capacity(
        "f", since=0, until=800
    )
    assert capacity.occupancy == approx(SLOW_SLOW / 800)
    assert set(headways(capacity)) == {("near", "near"), ("far", "far")}


def test_a_single_line_is_compressed_between_the_places_where_trains_meet():
    line = single_lines.scenario(single_lines.chain("T2 - L - - T2"))
    keys = {"length": 150, "accel": 0.5, "every": 1200, "count": 3}
    stand = {"do": "wait", "until": 400}
    for name, start, end, facing in (("down", "b0", "b5", "east"), ("up", "b5", "b0", "west")):
        program = [drive("b2"), stand, drive(end), LEAVE]
        line += table(
            "train", id=name, at=on(f"{start}.0", 500), facing=facing, program=program, **keys
        )
    timetable = Timetable(loads(line))
    assert not timetable.conflicts()
    capacity = timetable.capacity("down", since=0, until=3600)
    west, east = capacity.stretches
    # Six trains each have the eastern section for 5 km at 30 m/s, and to start or to stop.
    assert capacity.fullest is east
    assert 6 * 4000 / 30 < east.seconds < 6 * (5000 / 30 + 60) and west.seconds < east.seconds
    assert capacity.occupancy == east.seconds / 3600


@pytest.mark.parametrize("seed", range(12))
def test_a_run_is_delayed_just_below_the_headway_and_not_above(seed):
    """With stops, junctions and any preset. A train that can take another track may do better."""
    scenario = random_timetable(seed, 1, 100, layouts=("T1 - h - T1", "T1 = h = T1"), timed=False)
    (first,) = scenario.trains
    (headway,) = Timetable(scenario).capacity("t0").headways["seconds"]

    def with_another(seconds):
        return replace(
            scenario, trains=(first, replace(first, id="t1", depart=first.depart + seconds))
        )

    assert max(delays(with_another(headway + 0.05)).values()) == approx(0, abs=1e-6)
    assert not Timetable(with_another(headway + 0.05)).conflicts()
    too_close = with_another(headway - 1)
    held = [row["seconds"] for row in Timetable(too_close).conflicts()]
    if scenario.rules.sighting and not held:  # a caution costs nothing while it gathers speed
        assert max(delays(too_close).values()) == approx(0, abs=1e-4)
    else:
        assert held == [approx(1)]
        assert max(delays(too_close).values()) > 1e-5


@pytest.mark.parametrize("seed", range(12))
def test_compressed_trains_touch_and_do_not_overlap(seed):
    scenario = random_timetable(seed, 6, 9000)
    capacity = Timetable(scenario).capacity("t0")
    for stretch in capacity.stretches:
        gaps = []
        for section in stretch.sections:
            moved = ((leg.locks.get(section, ()), shift) for leg, shift in stretch.shifts.items())
            boxes = sorted((a + shift, b + shift) for locks, shift in moved for a, b in locks)
            again = [(a + stretch.seconds, b + stretch.seconds) for a, b in boxes[:1]]
            gaps += (b[0] - a[1] for a, b in pairwise(boxes + again))
        assert -scenario.rules.switch_time - 1e-6 <= min(gaps) <= 1e-6


def test_a_train_that_goes_there_and_back_is_two_kinds():
    shuttle = train("s", 200, 9000, {"do": "turn"}, 200, {"do": "turn"}, repeat=True)
    capacity = Timetable(loads(MIXED + shuttle), until=7200).capacity("s")
    assert list(capacity.kinds)[:2] == ["s", "s (2)"]
    assert 0.9 < capacity.occupancy < 1.1


def test_shuttles_that_pass_at_a_loop_cut_the_line_there():
    capacity = Timetable("commuters").capacity("red")
    assert len(capacity.stretches) == 2
    assert 0.5 < capacity.occupancy < 1


def test_the_command(cli, tmp_path):
    (tmp_path / "s.toml").write_text(
        MIXED + through("f", 40, 10_000, 0) + through("s", 20, 10_000, 600)
    )
    status, out, _ = cli(
        "capacity", "s.toml", "--along", "f", "--from", "0", "--until", "01:00", "--json"
    )
    answer = json.loads(out)
    assert (status, answer["occupancy"]) == (0, approx((FAST_SLOW + SLOW_FAST) / 3600))
    assert {
        "first": "s",
        "second": "f",
        "seconds": approx(SLOW_FAST),
        "at": [9500, 0],
    }.items() <= answer["headways"][2].items()
    status, out, _ = cli(
        "capacity", "s.toml", "--along", "f", "--from", "02:00", "--until", "03:00"
    )
    assert (status, out) == (0, "No train comes on to the way of f from 02:00:00 to 03:00:00.\n")


@pytest.mark.parametrize(
    ("along", "window", "message"),
    [
        ("fast", {}, "unknown train in the timetable 'fast'"),
        ("parked", {}, "parked goes nowhere"),
        ("auto", {}, "auto is left out: it is on auto-drive"),
        ("f", {"since": 600, "until": 600}, "from, 00:10:00, must be before until"),
        ("f", {"until": float("nan")}, "until: must be a finite number"),
        ("f", {"since": "9:99"}, "from: '9:99' is not a clock time"),
    ],
)
def test_bad_questions(along, window, message):
    others = train("parked", 9000) + train("auto", 9500, auto_drive=True)
    scenario = loads(MIXED + through("f", 40, 5000, 0) + others)
    with pytest.raises(BadArgument, match=message):
        Timetable(scenario).capacity(along, **window)
