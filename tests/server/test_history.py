"""Where the trains have been, as a server remembers it."""

from itertools import pairwise

import pytest

from fishplate.client import BadState, launch
from fishplate.engine import NS, Engine
from fishplate.engine.history import History
from fishplate.lab import embed
from fishplate.protocol import limits
from fishplate.scenarios import load, loads

FIELDS = ["x", "y", "odometer", "speed"]
LATE_START = """
[[track]]
points = [[0, 0], [9000, 0]]

[[train]]
id = "t"
name = "The Sleeper"
at = [300, 0]
facing = "east"
program = [{ do = "wait", until = 3005 }, { do = "drive", to = [2000, 0] }]

[[command]]
time = 5000
do = "setSpeed"
args = ["t", 1]
"""


def whole(history, since=0):
    """All the frames, each with its ids."""
    frames, more = [], True
    while more:
        answer = history(frames[-1]["time"] if frames else since)
        for frame in answer["frames"][bool(frames) :]:
            same = {key: frames[-1][key] for key in ("ids", "names") if frame["ids"] is None}
            frames.append(frame | same)
        more = answer["more"]
    return frames


def remembering(scenario):
    engine = Engine(scenario)
    engine.history = History(engine.world)
    return engine, lambda: whole(lambda since: engine.history.since(since, packed=False))


def test_it_has_the_true_positions_whatever_the_steps_and_changes_nothing():
    with launch("demo") as sim, embed("demo") as alone:
        for seconds in 0.3, 9.7, 10, 4, 576:
            sim.step(seconds)
        frames = whole(sim.get_history)
        assert [frame["time"] for frame in frames] == list(range(0, 601, 10))
        for frame in frames:
            alone.step(frame["time"] - alone.get_time())
            true = dict(alone.get_frame(FIELDS, packed=False))
            assert {key: frame[key] for key in true} == true
        assert sim.get_summary() == alone.get_summary()
        assert [frame["time"] for frame in whole(sim.get_history, 589)] == [580, 590, 600]
        assert len(sim.get_history(590, packed=True)["frames"][0]["x"]) == 8 * len(true["ids"])
        sim.reset()
        assert [frame["time"] for frame in whole(sim.get_history)] == [0]
        with pytest.raises(BadState, match="needs a server"):
            alone.get_history()


def test_only_times_at_which_every_train_stands_are_left_out():
    engine, frames = remembering(loads(LATE_START))
    engine.advance(6000 * NS)
    kept = frames()
    assert kept[0]["names"] == ["The Sleeper"]
    assert [frame["time"] for frame in kept[:3]] == [0, 3000, 3010]
    assert len(kept) < 150
    for before, after in pairwise(kept):
        assert after["time"] - before["time"] == 10 or after["x"] == before["x"]
    assert kept[-1]["x"][0] > 2900


def test_a_step_that_ends_at_an_event_ends_there_and_an_endless_one_is_quick():
    with launch("passing_loop") as sim:
        report = sim.step(500, until="enter", events=True)
        assert sim.step(500, until="enter").time == 60 > report.time
        assert sim.step(10**9, until="horn").time == 10**9 + 60
        assert len(whole(sim.get_history)) < 10


def test_it_is_bounded_in_time_and_in_size_and_comes_in_parts(monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_S", 600)
    monkeypatch.setattr(limits, "HISTORY_ANSWER", 50)
    engine, frames = remembering(load("demo"))
    engine.advance(1000 * NS)
    assert engine.history.since(0, packed=True)["more"]
    assert [frame["time"] for frame in frames()] == list(range(400, 1001, 10))
    monkeypatch.setattr(limits, "HISTORY_POSITIONS", 100)
    engine.advance(1010 * NS)
    assert 90 < sum(len(frame["ids"]) for frame in frames()) <= 100
    assert frames()[-1]["time"] == 1010
