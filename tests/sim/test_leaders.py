"""The frame fields ``leader``, ``gap`` and ``leader_speed``."""

import math

import pytest

from benchmarks.workloads import drive, on, table
from fishplate.lab import embed
from support.lines import plain, train, world

FIELDS = ["leader", "gap", "leader_speed"]


def rows(sim, **options):
    frame = sim.get_frame(FIELDS, **options)
    return {
        name: tuple(frame[field][row] for field in FIELDS) for row, name in enumerate(frame.ids)
    }


def none(row):
    return row[0] is None and math.isnan(row[1]) and math.isnan(row[2])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("signalling", ["fixed", "moving"])
def test_the_gap_runs_to_the_tail_of_the_next_train_within_10_km(signalling, packed):
    line = plain(40_000, signalling=signalling)
    sim = world(line, train("a", 500), train("b", 6000, 15_000), train("c", 25_000))
    sim.step(20)
    seen = rows(sim, packed=packed)
    assert seen["a"] == ("b", pytest.approx(6000 + 0.25 * 20**2 - 200 - 500), pytest.approx(10))
    assert none(seen["b"]) and none(seen["c"])
    sim.step(1000)
    assert rows(sim, packed=packed)["b"] == ("c", pytest.approx(9800), 0)


def test_a_train_that_faces_this_way_is_met_at_its_front_and_may_be_outside_the_region():
    sim = world(plain(), train("a", 500), train("b", 7000, facing="west"))
    assert rows(sim) == {"a": ("b", 6500, 0), "b": ("a", 6500, 0)}
    assert rows(sim, region=[0, -1, 1000, 1]) == {"a": ("b", 6500, 0)}


def test_the_leader_is_on_the_planned_path_round_a_curve_however_the_switch_lies():
    sim = world(
        table("track", id="main", points=[[0, 0], [6000, 0]]),
        table("track", id="straight", points=[[6000, 0], [9000, 0]]),
        table("track", id="curve", points=[[6000, 0], [6400, 30], [7000, 480], [7000, 2480]]),
        table("train", id="a", at=on("main", 300), length=200, program=[drive(on("curve", 900))]),
        table("train", id="near", at=on("straight", 500), facing="forward", length=100),
        table("train", id="far", at=[7000, 2000], facing="north", length=100),
    )
    sim.step(0)
    round_the_curve = math.hypot(400, 30) + 750 + 1520 - 100
    assert sim.get_switch([6000, 0])["position"] == "straight"
    assert rows(sim)["a"] == ("far", pytest.approx(5700 + round_the_curve), 0)
    sim.set_program("a", [])
    assert rows(sim)["a"] == ("near", pytest.approx(5700 + 400), 0)


def test_on_a_ring_each_of_two_trains_leads_the_other_and_one_alone_has_no_leader():
    ring = table("track", id="ring", points=[[0, 0], [500, 0], *_arc(), [-500, 0], [0, 0]])
    trains = (
        table("train", id=name, at=on("ring", at), facing="forward", length=100)
        for name, at in (("a", 300), ("b", 1500))
    )
    sim = world(ring, *trains)
    length = sim.get_network()["tracks"][0]["length"]
    assert rows(sim) == {"a": ("b", 1100, 0), "b": ("a", pytest.approx(length - 1300), 0)}
    sim.remove_train("a")
    assert none(rows(sim)["b"])


def _arc():
    turns = (math.radians(degrees) for degrees in range(15, 360, 15) if degrees != 180)
    return [
        [math.copysign(500, math.sin(a)) + 400 * math.sin(a), 400 - 400 * math.cos(a)]
        for a in turns
    ]


def test_reading_them_changes_nothing_and_no_gap_is_less_than_a_straight_line():
    with embed("demo") as read, embed("demo") as unread:
        gaps = 0
        for _ in range(150):
            assert read.step(4, events=True).events == unread.step(4, events=True).events
            frame, cell = read.get_frame([*FIELDS, "body"]), read.get_network()["cell"]
            for row, leader in enumerate(frame.leader):
                if leader:
                    ends = frame.body[frame.ids.index(leader)]
                    crow = min(math.dist(frame.body[row][0], point) for point in ends)
                    assert (
                        frame.gap[row] >= (crow - 0.5) * cell * 0.7
                    )  # a diagonal cell is no longer
                    gaps += 1
        assert gaps > 100
