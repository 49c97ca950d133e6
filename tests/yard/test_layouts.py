"""Automatic trains on larger and odder layouts."""

from itertools import pairwise

import pytest
import tomli_w

from fishplate.lab import embed
from fishplate.scenarios import loads
from support.events import pick

AUTO = {"auto_drive": True, "auto_switch": True}


def fan(tracks):
    """A ladder of switches 60 m apart, each with a dead-end track."""
    toes = [[1000 + 60 * n, 10 * n] for n in range(tracks)]
    ladder = [[[0, 0], toes[0]], *pairwise(toes)]
    return [{"points": p} for p in ladder + [[toe, [toe[0] + 600, toe[1]]] for toe in toes]]


@pytest.mark.parametrize("signalling", ["moving", "fixed"])
@pytest.mark.parametrize("tracks", [2, 12])
def test_a_fan_sorts_trains_that_come_nose_to_tail(tracks, signalling):
    text = tomli_w.dumps(
        {
            "layout": {"signalling": signalling},
            "track": fan(tracks),
            "signal": [{"at": [900, 0], "facing": "east", "red_range": 5000}],
            "train": [
                {"id": "t", "at": [100, 0], "facing": "east", "length": 100, "every": 1}
                | {"count": tracks + 1, **AUTO}
            ],
        }
    )
    with embed(loads(text)) as sim:
        sim.step(3600)
        *sorted_, last = (sim.get_position(f"t.{n}") for n in range(tracks + 1))
    ends = [[1000 + 60 * n + 575, 10 * n] for n in range(tracks)]
    assert sorted([round(x), round(y)] for x, y in sorted_) == ends
    assert last == pytest.approx([875, 0])


RING = r"""
  ------
 /      \
|        |
 \      /
  ------
"""


@pytest.mark.parametrize("signalling", ["moving", "fixed"])
@pytest.mark.parametrize("red_range", [0, 100, 5000])
def test_a_train_alone_on_a_ring_never_waits_for_itself(signalling, red_range):
    text = tomli_w.dumps(
        {
            "layout": {"drawing": RING, "signalling": signalling},
            "auto_drive": {"look_ahead": 40},
            "signal": [{"at": [7, 1], "facing": "east", "red_range": red_range}],
            "sign": [{"at": [5, 5], "kind": "horn"}],
            "train": [
                {"id": "a", "at": [5, 1], "facing": "east", "wagons": 2, "max_speed": 9, **AUTO}
            ],
        }
    )
    with embed(loads(text)) as sim:
        events = sim.step(500, events=True).events
    laps = [event["time"] for event in pick(events, "horn")]
    assert laps == pytest.approx([9 + 250 / 9 + 50 * n for n in range(10)])


def test_a_level_crossing_stays_shut_under_wagons_that_are_left_on_it(ground):
    path = {"id": "lane", "points": [[x, y + side] for x, y in [ground.at(9)] for side in (-9, 9)]}
    if not ground.drawn:
        path["points"] = [[x - 12, y] for x, y in path["points"]]
    sim = ground.open("line", train=[ground.train("a", 10)], footpath=[path]).run(1)
    before = len(sim.find("barrier"))
    sim.decouple("a")
    sim.couple("a")
    sim.decouple("a")
    sim.set_speed("a", 10)
    assert sim.run(60).get_frame(["barriers"])["barriers"] == {"lane": True}
    assert len(sim.find("barrier")) == before
